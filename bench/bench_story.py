"""Stories of 100 and of 10,000 floors, with a note on every other floor."""

import json
import random
import sys
from contextlib import ExitStack
from datetime import UTC, datetime
from itertools import accumulate
from types import SimpleNamespace

from harness import ROOT, TAV, race, under, within
from tavkit.config import Config
from tavkit.store import story as stories
from tavkit.store.database import store_path, transaction
from tavkit.workflows.stories import memories, turns
from tavkit.workflows.stories.session import opened

sys.path.append(str(ROOT / "tests"))
from mock_model import MockModel

CARD = ROOT / "examples" / "mira.png"
SHORT, MIDDLE, LONG = 100, 1000, 10_000
CONTEXT = 4096  # The shortest story overflows it too, so every turn sends as much.
SYLLABLES = [first + second for first in "bdfgklmnprstv" for second in ("a", "en", "il", "o", "ur")]
WORDS = [first + second + "x" for first in SYLLABLES for second in SYLLABLES]
ODDS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))  # Zipf's law.


def prose(dice, length):
    return " ".join(dice.choices(WORDS, cum_weights=ODDS, k=length)) + "."


def make_story(bench, floors, stack):
    """An open story. Each reply changes a variable, and each note is a write of its own."""
    dice, name = random.Random(floors), f"s{floors}"
    chat = [
        {"name": "Sam", "is_user": True, "mes": prose(dice, 15)}
        if number % 2 == 0
        else {"name": "Mira", "mes": prose(dice, 60), "variables": [{"turn": number}]}
        for number in range(floors)
    ]
    path = bench.folder / f"{name}.jsonl"
    path.write_text("".join(json.dumps(message) + "\n" for message in chat))
    bench.run([TAV, "story", "import", path, "--card", CARD, "--name", name, "--context", CONTEXT])
    session = stack.enter_context(opened(name, Config(bench.env), print, write=True))
    with transaction(session.db):
        view, time = session.view(), datetime.now(UTC).isoformat()
        notes = [
            {"kind": "note", "text": prose(dice, 12), "time": time}
            | {"layer": stories.add_layer(session.db, view._replace(head=floor), by_hand=False)}
            for floor in view.floors[1::2]
        ]
        memories.load(session, notes)
    return session


def growth_kb(session, job):
    def size():
        session.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return store_path(session.config).stat().st_size

    before = size()
    job()
    return (size() - before) / 1024


def rows(bench):
    with MockModel() as mock, ExitStack() as stack:
        (bench.folder / "dsh").mkdir(exist_ok=True)
        mock.configure(SimpleNamespace(dsh=bench.folder / "dsh", env=bench.env))
        dice = random.Random(0)
        mock.default = lambda body: prose(dice, 60)
        short, middle, long = (make_story(bench, size, stack) for size in (SHORT, MIDDLE, LONG))
        yield from moves(bench, long)
        yield from turn_overhead(bench, short, long, dice)
        yield from tenfold(bench, middle, long)


def command(bench, session, *words):
    return bench.job(TAV, "story", *words, "--story", session.id)


def moves(bench, long):
    head, fork = long.story.head, command(bench, long, "fork")
    back = command(bench, long, "rollback", "--to", LONG // 2)

    def rollback():
        stories.set_head(long.db, long.id, head)
        back()

    for name, job in (("fork", fork), ("rollback", rollback)):
        yield under(f"story {name} at 10,000 floors, bytes added", growth_kb(long, job), 16, "KB")
        yield bench.over_floor(f"story {name} at 10,000 floors", job, 2)
    stories.set_head(long.db, long.id, head)


def turn_overhead(bench, short, long, dice):
    """The model answers at once, so all of the time is ours."""

    def by_command(session):
        return lambda: command(bench, session, "say", prose(dice, 15))()

    def by_library(session):
        return lambda: turns.say(session, prose(dice, 15))

    for name, turn in (("story say", by_command), ("turns.say in a running process", by_library)):
        times = race(turn(long), turn(short), runs=11)
        yield within(f"{name} at 10,000 floors", *times, "at 100 floors", 2)
    yield bench.over_floor(
        "story add at 100 floors", command(bench, short, "add", "Hello"), None, 9
    )


def tenfold(bench, middle, long):
    def jobs(session):
        archive = f"{session.id}.zst"
        return {
            "show": command(bench, session, "show"),
            "tree": command(bench, session, "tree"),
            "export, chat": command(bench, session, "export", "--to", "chat"),
            "export, archive": command(bench, session, "export", "-o", archive, "--force"),
            "import, archive": bench.job(TAV, "story", "import", archive),
            "import, chat": bench.job(
                TAV, "story", "import", f"{session.id}.jsonl", "--card", CARD
            ),
        }

    for (name, large), small in zip(jobs(long).items(), jobs(middle).values(), strict=True):
        times = race(large, small, runs=3)
        yield within(f"story {name} at 10,000 floors", *times, "at 1,000 floors", 10)
