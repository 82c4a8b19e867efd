"""Whatever stops a command that writes, each file is whole, and a rerun finishes the job.

$FAULT_POINTS asks for more kills and interrupts than the usual few.
"""

import os
import random
import re
import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from everyday import READERS, WRITERS, call
from running import heed_permissions
from tavkit.config import Config
from tavkit.workflows.memory_status import check_store

POINTS = int(os.environ.get("FAULT_POINTS", "2"))
# Scratch files, locks, drafts of typed text and notes of progress. The store is read apart.
PASSING = r"\.tav-|\.lock|^tav/(drafts/|stories/|prefs-seen|store\.db)"
each_writer = pytest.mark.parametrize("name", WRITERS)


def state(tav):
    """Each file's size and each table's rows. Ids and times differ between runs; these do not."""
    folder, found = tav.cwd.parent, {}
    for path in folder.rglob("*"):
        name = str(path.relative_to(folder))
        if path.is_file() and not re.search(PASSING, name):
            data = path.read_bytes()
            found[name] = len(data) if path.suffix != ".zst" else data[:4]
    assert [str(f) for f in check_store(Config(tav.env), deep=True) if f.severity == "error"] == []
    with closing(sqlite3.connect(tav.home / "store.db")) as db:
        tables = db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        counts = {name: db.execute(f"SELECT count(*) FROM {name}").fetchone() for (name,) in tables}
    del counts["marks"]  # Notes of progress, not users' data.
    return found | {"store": counts}


def struck(tav, name, signal_number, point):
    args, stdin = call(tav, WRITERS[name])
    script = Path(__file__).with_name("struck.py")
    command = [sys.executable, script, str(int(signal_number)), str(point), *args]
    return subprocess.run(command, input=stdin, cwd=tav.cwd, env=tav.env, capture_output=True)


def run(tav, name, **options):
    args, stdin = call(tav, (READERS | WRITERS)[name])
    return tav.run(*args, stdin=stdin, **options)


@pytest.fixture
def outcome(new_home, name):
    """The state before the command, the state after it, and how often it wrote."""
    tav = new_home()
    before, done = state(tav), struck(tav, name, 0, 0)
    assert done.returncode == 0, done.stderr.decode()
    return before, state(tav), int(done.stderr.split()[-1])


def assert_recovers(tav, name, before, after):
    now = state(tav)
    for path in (before.keys() | now.keys()) - {"store"}:
        assert now.get(path) in (before.get(path), after.get(path)), path
    if name not in ("upkeep", "hook", "memory ingest"):  # These commit piece by piece.
        assert now["store"] in (before["store"], after["store"])
    if now != after:
        done = run(tav, name)
        assert done.returncode == 0, done.stderr.decode()
        assert state(tav) == after
        assert not list(tav.cwd.parent.rglob(".tav-*.tmp"))


@each_writer
def test_kills_and_interrupts(new_home, name, outcome):
    before, after, writes = outcome
    points = random.Random(name).sample(range(1, writes + 1), min(POINTS, writes))
    for sign, point in [*((signal.SIGKILL, point) for point in points), (signal.SIGINT, points[0])]:
        tav = new_home()
        done = struck(tav, name, sign, point)
        assert b"Traceback" not in done.stderr, done.stderr.decode()
        assert done.returncode in ((-sign,) if sign == signal.SIGKILL else (0, 130)), point
        assert_recovers(tav, name, before, after)


def fill_the_disk(room):
    """No file can grow past `room`. Python ignores the signal, so the write fails."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))


def lock_up(tav, mode):
    for path in (tav.cwd.parent, *tav.cwd.parent.rglob("*")):
        path.chmod(mode if path.is_dir() else mode & 0o666)


@each_writer
def test_a_full_disk_and_a_read_only_home(new_home, name, outcome):
    before, after, _ = outcome
    for limit in (fill_the_disk(64), fill_the_disk(40_000), heed_permissions):
        tav = new_home()
        lock_up(tav, 0o500 if limit is heed_permissions else 0o700)
        done = run(tav, name, preexec_fn=limit, env={"PYTHONDONTWRITEBYTECODE": "1"})
        lock_up(tav, 0o700)
        if done.returncode:
            assert (done.returncode, done.stderr[:5]) == (2, b"tav: ")
        elif name != "hook":  # It never fails, so that it cannot block a prompt.
            assert state(tav) == after, done.stderr.decode()
        assert_recovers(tav, name, before, after)


@pytest.mark.parametrize("name", READERS)
def test_reading_needs_no_right_to_write(home, name):
    lock_up(home, 0o500)
    done = run(home, name, preexec_fn=heed_permissions)
    lock_up(home, 0o700)
    finding = name in ("card diff", "doctor", "dream health")
    assert done.returncode == finding, done.stderr.decode()


def test_output_to_a_full_disk_is_trouble(home):
    with open("/dev/full", "wb") as full:
        done = home.run("card", "import", "mira.png", stdout=full)
    assert (done.returncode, done.stderr) == (2, b"tav: No space left on device\n")
