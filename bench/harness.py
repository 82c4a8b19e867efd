"""Timing for the benchmarks. Ours and the peer take turns in one run, and the result is a ratio."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
TAV = str(Path(sys.executable).with_name("tav"))
FLOOR = [sys.executable, "-c", "import click, orjson"]

Job = Callable[[], object]


class Row(NamedTuple):
    """A line of the table. `met` is None where there is no target."""

    name: str
    ours: str
    peer: str
    result: str
    target: str = ""
    met: bool | None = None


class Bench:
    """A scratch folder that is also the working folder and home of every command."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("TAV_")}
        self.env |= {"TAV_HOME": str(folder / "tav"), "DSH_HOME": str(folder / "dsh")}

    def run(self, command: Sequence[object], *, keep: bool = False, **env: str) -> bytes:
        """Run a command that must succeed. Its output is thrown away unless kept."""
        return subprocess.run(
            [str(part) for part in command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE if keep else subprocess.DEVNULL,
            cwd=self.folder,
            env=self.env | env,
            check=True,
        ).stdout

    def job(self, *command: object, **env: str) -> Job:
        return lambda: self.run(command, **env)

    def peak_mb(self, *command: object, **env: str) -> float:
        return peak_mb(command, input=b"", cwd=self.folder, env=self.env | env)

    def over_floor(self, name: str, ours: Job, most: float | None, runs: int = 30) -> Row:
        return within(name, *race(ours, self.job(*FLOOR), runs=runs), "start-up floor", most)


def peak_mb(command: Sequence[object], **options: Any) -> float:
    """The most memory that any one process of a command held. A check may find something."""
    probe = (
        "import resource, subprocess, sys;"
        "assert subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode in (0, 1);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    probing = [sys.executable, "-c", probe, *map(str, command)]
    done = subprocess.run(probing, capture_output=True, **options)
    assert not done.returncode, done.stderr.decode()
    return int(done.stdout) / (1024**2 if sys.platform == "darwin" else 1024)


def race(*jobs: Job, runs: int = 5) -> list[float]:
    """The median seconds of each job, over runs taken in turn after one to warm up."""
    rounds = [[seconds(job) for job in jobs] for _ in range(runs + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def seconds(job: Job) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def faster(name: str, ours: float, theirs: float, peer: str, least: float | None) -> Row:
    ratio = theirs / ours
    target, met = (f"≥ {least:g}x", ratio >= least) if least else ("", None)
    return Row(name, span(ours), f"{peer}: {span(theirs)}", f"{ratio:.1f}x faster", target, met)


def within(name: str, ours: float, theirs: float, peer: str, most: float | None) -> Row:
    ratio = ours / theirs
    target, met = (f"≤ {most:g}x", ratio <= most) if most else ("", None)
    return Row(name, span(ours), f"{peer}: {span(theirs)}", f"{ratio:.2f}x the time", target, met)


def under(name: str, amount: float, most: float, unit: str) -> Row:
    return Row(name, "", "", f"{amount:.0f} {unit}", f"< {most:g} {unit}", amount < most)


def span(time_s: float) -> str:
    return f"{time_s:.2f} s" if time_s >= 1 else f"{time_s * 1000:.3g} ms"
