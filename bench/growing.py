"""Fills the lived-in home of the tests to a usual size, or to a multiple of it."""

import random
import sys

from harness import ROOT
from tavkit.config import Config
from tavkit.workflows.stories import stage
from tavkit.workflows.stories.session import opened

sys.path.append(str(ROOT / "tests"))

from dsh_logs import SessionLog
from everyday import WORKSPACE
from made_up_secrets import WORDS

# The usual size of each kind of input.
ENTRIES, MESSAGES, TURNS, SESSIONS, DREAMS, FLOORS, MODELS = 100, 200, 2000, 20, 50, 100, 10
VOCABULARY = [first + second[:3] for first in WORDS for second in WORDS]


def grow(tav, times):
    dice = random.Random(times)

    def prose(words):
        return " ".join(dice.choices(VOCABULARY, k=words)) + "."

    for part in (_card, _talk, _dsh, _story):
        part(tav, times, prose)


def _card(tav, times, prose):
    [card] = tav("card", "import", "mira.png")
    entries = card["data"]["character_book"]["entries"]
    entries += [
        entries[1]
        | {"id": 100 + n, "comment": prose(2), "content": prose(60)}
        | {"keys": [f"k{n}x"]}
        for n in range(ENTRIES * times)
    ]
    tav("card", "export", "-o", "mira.png", "--force", stdin=card)
    card["data"]["name"] = "Vera"
    tav("card", "export", "-o", "plain.json", "--force", "--no-assets", stdin=card)
    tav("card", "unpack", "mira.png", "unpacked", "--force")
    tav("lore", "export", "mira.png", "-o", "book.json", "--force")
    tav("asset", "add", "card", "mira.png", "--force")


def _talk(tav, times, prose):
    chat = [
        {"name": ("Sam", "Mira")[n % 2], "is_user": n % 2 == 0, "mes": f"{prose(40)} k{n % 90}x"}
        for n in range(MESSAGES * times)
    ]
    tav.write("chat.jsonl", tav("chat", "import", "chat.jsonl") + chat)
    said = [{"session": f"s{n // 40}", "text": prose(20)} for n in range(TURNS * times)]
    tav("memory", "ingest", "-", stdin=said)


def _dsh(tav, times, prose):
    for number in range(SESSIONS * times):
        log = SessionLog(tav.dsh, f"session-{number}", WORKSPACE)
        for _ in range(10):
            log.turn(prose(20), prose(80), tools=["bash"], result=prose(300))
    tav.write("digests.jsonl", tav("dream", "digest", "--all"))
    dreams = [{"reflection": prose(60), "lessons": [prose(9)]} for _ in range(DREAMS * times)]
    tav("dream", "save", "-", stdin=dreams)
    settings, line = tav.dsh / "settings.yaml", "        - id: small\n"
    more = "".join(f"        - id: m{n}\n" for n in range(MODELS * times))
    settings.write_text(settings.read_text().replace(line, line + more))


def _story(tav, times, prose):
    tav("story", "set", "--story", "tale", "--card", "mira.png")
    with opened("tale", Config(tav.env), print, write=True) as session:
        for number in range(FLOORS * times):
            stage.add(session, ("user", "assistant")[number % 2], prose(40))
    tav("story", "regen", "--story", "tale")
    tav("story", "export", "--story", "tale", "-o", "tale.zst", "--force")
