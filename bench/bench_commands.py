"""Every command and API function, on input of a usual size and of ten times that.

The table has the worst of each group, and standard error a line for each.
"""

import contextlib
import itertools
import statistics
import sys
import warnings
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

from growing import grow
from harness import FLOOR, ROOT, TAV, Row, peak_mb, race, seconds, span
from tavkit import api

sys.path.append(str(ROOT / "tests"))

from everyday import READERS, WRITERS, call, furnish
from mock_model import MockModel

RUNS = 3
BY_WORDS = {"TAV_EMBED_MODEL": ""}  # As by default.


class Timing(NamedTuple):
    name: str
    usual: float
    growth: float
    memory_growth: float = 0


def rows(bench):
    with MockModel() as mock:
        homes = []
        for times in (1, 10):
            (folder := bench.folder / str(times)).mkdir()
            homes.append(furnish(folder, mock, partial(grow, times=times)))
        lines = sorted((READERS | WRITERS).items())
        for group, members in itertools.groupby(lines, lambda item: item[0].split()[0]):
            timings = [by_command(homes, *member) for member in members]
            yield summary(f"tav {group}", timings, *race(bench.job(*FLOOR), runs=9))
        timings = list(by_library(homes))
        yield summary("tavkit.api, in a running process", timings, *race(bench.job(*FLOOR), runs=9))


def by_command(homes, name, line):
    def measured(new_home):
        args, stdin = call(tav := new_home(), line)
        env = {} if "embed" in args else BY_WORDS
        peak = peak_mb([TAV, *args], input=stdin, cwd=tav.cwd, env=tav.env | env)
        runs = (partial(new_home().run, *args, stdin=stdin, env=env) for _ in range(RUNS))
        return statistics.median(map(seconds, runs)), peak

    (usual, peak), (large, large_peak) = map(measured, homes)
    return Timing(name, usual, large / usual, large_peak / peak)


def by_library(homes):
    small, large = (library_jobs(new_home()) for new_home in homes)
    for name in small:
        usual, tenfold = race(small[name], large[name], runs=9)
        yield Timing(name, usual, tenfold / usual)


@contextlib.contextmanager
def inside(tav):
    with (
        patch("os.environ", tav.env | BY_WORDS),
        contextlib.chdir(tav.cwd),
        warnings.catch_warnings(action="ignore"),
    ):
        yield


def library_jobs(tav):
    with inside(tav):
        card, chat = api.read_card("mira.png"), api.read_chat("chat.jsonl")
        script = {"findRegex": "/a(\\w)/g", "replaceString": "$1", "placement": [2]}
        scene, text = {"card": card, "chat": chat}, " {{char}} ".join(m["mes"] for m in chat)
        turns, scopes = [{"text": message["mes"]} for message in chat], itertools.count()
        jobs = {
            "read_card": lambda: api.read_card("mira.png"),
            "write_card": lambda: api.write_card(card, "out.charx", replace=True),
            "lint_card": lambda: api.lint_card("mira.png"),
            "read_book": lambda: api.read_book("book.json"),
            "read_chat": lambda: api.read_chat("chat.jsonl"),
            "trigger_lore": lambda: api.trigger_lore(scene),
            "expand_macros": lambda: api.expand_macros(text, scene),
            "apply_scripts": lambda: api.apply_scripts(text, {"scripts": [script]}),
            "render_template": lambda: api.render_template(text + "<%= 1 %>", scene),
            "build_prompt": lambda: api.build_prompt(scene),
            "count_tokens": lambda: api.count_tokens(text),
            "mask": lambda: api.mask(text),
            "digests": lambda: list(api.digests()),
            "Memory.ingest": lambda: api.Memory(f"w{next(scopes)}").ingest(turns),
            "Memory.search": lambda: api.Memory().search(chat[-1]["mes"]),
        }
        return {name: inside(tav)(job) for name, job in jobs.items()}


def summary(name, timings, floor):
    for one in timings:
        memory = f", {one.memory_growth:.1f}x the memory" * bool(one.memory_growth)
        print(
            f"  {one.name}: {span(one.usual)}; {one.growth:.1f}x the time{memory}", file=sys.stderr
        )
    times = sorted(one.usual for one in timings)
    worst = max(timings, key=lambda one: one.growth)
    memory = max(one.memory_growth for one in timings)
    return Row(
        name,
        " to ".join(dict.fromkeys(map(span, (times[0], times[-1])))),
        f"start-up floor: {span(floor)}",
        f"{worst.growth:.1f}x the time ({worst.name})"
        + f", {memory:.1f}x the memory" * bool(memory),
        "≤ 10x",
        max(worst.growth, memory) <= 10,
    )
