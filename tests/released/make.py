"""Write this release's store and story archive: PYTHONPATH=tests python tests/released/make.py

Run it once, at a release, and add the version to test_released.py. The files of a release that
is out never change.
"""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from card_making import book, card, entry
from mock_model import MockModel, reply
from running import Tav
from tavkit import __version__

NOW = ("--now", "2026-03-01T12:00:00Z")
LAMP = entry("lamp", id=2, content="The lamp burns whale oil.")
MIRA = card(alternate_greetings=["Tea first."], character_book=book(LAMP) | {"name": "coast"})
TALK = [
    ("Ada", "The east valve leaks."),
    ("Ben", "I will fit a gasket."),
    ("Ada", "水泵在黎明启动。"),
]


def fill_memory(tav, mock):
    orchard = ("--workspace", "orchard")
    turns = [
        {"id": f"t{n}", "session": "s1", "speaker": who, "text": text, "time": 1767261600 + 60 * n}
        for n, (who, text) in enumerate([*TALK, ("Ben", "A passing remark.")], 1)
    ]
    tav("memory", "ingest", "-", *orchard, stdin=turns)
    tav("memory", "forget", "--containing", "passing", *orchard)
    tav("memory", "add", "Pears ripen late.", "--tag", "crop", "--key", "harvest", *orchard, *NOW)
    mock.script("Ada and Ben planned a repair.")
    tav("memory", "compress", "--flush", *NOW)


def play(tav, mock):
    def run(*words, clock=NOW):
        return tav(*words, "--story", "harbour", *clock)[0]

    mira = tav.write("mira.json", MIRA)
    tav("world", "add", "It is winter.", "--initial", mira, *NOW)
    tav("story", "new", "--card", mira, "--name", "harbour", "--note", "Keep it tense.", *NOW)
    run("story", "set", "--var", "gold=10", clock=())
    note = run("memory", "add", "Mira fears deep water.")

    mock.script(reply(tool_calls=[("memory_write", {"text": "Sam hates gulls."})]), "Noted.")
    run("story", "say", "I hate gulls.{{setvar::mood::sour}}")
    run("world", "update", "coast.2", "The lamp is dark.")
    run("story", "fork", "--name", "what-if")

    run("story", "rollback", "--to", "0", clock=())
    run("story", "add", "I pay the ferryman.{{setvar::gold::7}}")
    run("memory", "update", note["id"], "Mira has learnt to swim.")
    run("world", "invalidate", "w1")
    run("world", "add", "The ferry is sunk.", "--key", "ferry")


def main():
    folder = Path(__file__).parent / __version__
    with tempfile.TemporaryDirectory() as scratch, MockModel() as mock:
        mock.configure(tav := Tav(Path(scratch)))
        fill_memory(tav, mock)
        play(tav, mock)
        tav("story", "export", "--story", "harbour", "-o", "harbour.story.zst")
        folder.mkdir()
        shutil.copy(tav.cwd / "harbour.story.zst", folder)
        with closing(sqlite3.connect(tav.home / "store.db")) as db:
            db.execute("VACUUM INTO ?", (str(folder / "store.db"),))


if __name__ == "__main__":
    main()
