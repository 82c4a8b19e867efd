"""What a prompt waits for: the hook over 100,000 stored turns. And the other mounted parts."""

import itertools
import json
import random
import subprocess
import sys

from harness import ROOT, TAV, race, within

sys.path.append(str(ROOT / "tests"))
from dsh_logs import SessionLog

SESSIONS, TURNS = 1000, 100
FACT = "The greenhouse pump is called Bartholomew."
QUESTION = "What did we call the greenhouse pump?"
IMPORT_SDK = "import mcp.server.lowlevel, mcp.server.stdio"


class Talk:
    """Invented words, as frequent as a language's: the nth by 1/n."""

    def __init__(self):
        self.random = random.Random(11)
        syllables = [c + v for c in "bdfgklmnprstv" for v in "aeiou"]
        self.words = ["".join(self.random.choices(syllables, k=3)) for _ in range(30_000)]
        self.weights = list(itertools.accumulate(1 / n for n in range(1, len(self.words) + 1)))

    def __call__(self, count):
        return " ".join(self.random.choices(self.words, cum_weights=self.weights, k=count))


def rows(bench):
    talk, home = Talk(), bench.folder / "dsh"
    for number in range(SESSIONS):
        log = SessionLog(home, f"session-{number}", bench.folder)
        pairs = ((log.user(talk(15)), log.assistant(talk(45))) for _ in range(TURNS // 2))
        log.write(*itertools.chain.from_iterable(pairs))
    log.turn(FACT, "Noted.")
    assert json.loads(bench.run([TAV, "memory", "ingest", "--dsh"], keep=True))["added"] > 100_000

    def hook(session="session-new", **env):
        event = {"session_id": session, "cwd": str(bench.folder), "prompt": f"{QUESTION} {talk(4)}"}
        given = {"input": json.dumps(event).encode(), "env": bench.env | env}
        done = subprocess.run([TAV, "hook"], capture_output=True, check=True, **given)
        assert FACT.encode() in done.stdout, done

    def live(name, turns, result_words):
        """A session that gains a turn before every call. Writing that turn is timed too."""
        log, result = SessionLog(home, name, bench.folder), talk(result_words)
        for _ in range(turns):
            log.turn(talk(15), talk(45), tools=["bash", "read"], result=result)

        def prompt():
            log.turn(talk(15), talk(45))
            hook(name)

        return prompt

    no_logs = str(bench.folder / "empty")
    yield bench.over_floor("hook, 100,000 turns, no logs", lambda: hook(DSH_HOME=no_logs), 3)
    yield bench.over_floor("hook, 100,000 turns in 1,000 logs", hook, 3)
    yield bench.over_floor("the same, with a new turn in a 2 MB log", live("usual", 50, 3000), 3)
    yield bench.over_floor("the same, in a 20 MB log", live("tenfold", 500, 3000), None, runs=10)

    search = bench.job(TAV, "tool", "call", "memory_search", json.dumps({"query": QUESTION}))
    yield bench.over_floor("tool call memory_search, 100,000 turns", search, None, runs=10)
    idle = bench.job(TAV, "upkeep", "--skip", "compress", "--skip", "dream")
    yield bench.over_floor("upkeep's look at 1,000 unchanged logs", idle, None, runs=10)
    times = race(bench.job(TAV, "mcp"), bench.job(sys.executable, "-c", IMPORT_SDK))
    yield within("mcp, start and end", *times, "importing the SDK", None)
