"""The SQLite file: its versions, and what other processes and bad luck can do to it."""

import ctypes
import os
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memory_talks import filler, refs, talk, texts
from tavkit.base.errors import TavError
from tavkit.config import Config
from tavkit.store.database import VERSION, open_store, transaction, version_of
from tavkit.store.migrations import MIGRATIONS, migrate
from tavkit.workflows.memory_status import check_store

PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1


@pytest.fixture
def db(tav, memory):
    memory("add", "A heron")
    with closing(sqlite3.connect(tav.home / "store.db", isolation_level=None)) as connection:
        yield connection


def heed_permissions():
    """Run in the child: root would write whatever a file's mode says."""
    if os.geteuid() == 0:
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE)


def test_the_store_is_private_and_at_the_last_version(tav, db):
    assert version_of(db) == VERSION == len(MIGRATIONS)
    assert tav.home.stat().st_mode & 0o777 == 0o700
    assert (tav.home / "store.db").stat().st_mode & 0o777 == 0o600


def test_migrations_run_in_order_beside_a_backup_that_then_goes(tav, db):
    backup, seen = tav.home / "store.db.backup", []

    def widen(db):
        with closing(sqlite3.connect(backup)) as copy:
            seen.append((version_of(copy), copy.execute("SELECT text FROM items").fetchall()))
        db.execute("ALTER TABLE items ADD COLUMN loud TEXT")

    steps = [*MIGRATIONS, widen, lambda db: db.execute("UPDATE items SET loud = upper(text)")]
    migrate(db, steps)
    migrate(db, steps)
    assert seen == [(VERSION, [("A heron",)])] and not backup.exists()
    assert db.execute("SELECT loud FROM items").fetchall() == [("A HERON",)]
    assert version_of(db) == VERSION + 2


def break_a_rule(db):
    db.execute("CREATE TABLE odd (n CHECK (n > 0))")
    db.execute("PRAGMA ignore_check_constraints = ON")
    db.execute("INSERT INTO odd VALUES (0)")
    db.execute("PRAGMA ignore_check_constraints = OFF")


@pytest.mark.parametrize("step", [lambda db: db.execute("DROP TABLE nothing"), break_a_rule])
def test_a_migration_that_fails_or_is_not_verified_changes_nothing(tav, memory, db, step):
    with pytest.raises(TavError):
        migrate(db, [*MIGRATIONS, lambda db: db.execute("DELETE FROM items"), step])
    assert version_of(db) == VERSION and texts(memory("list")) == ["A heron"]
    assert [finding.code for finding in check_store(Config(tav.env))] == ["backup-left"]
    memory("forget", "--all")
    assert not (tav.home / "store.db.backup").exists()


def test_a_newer_store_is_refused_and_left_alone(tav, db):
    db.execute(f"PRAGMA user_version = {VERSION + 1}")
    before = list(db.iterdump())
    for command in (["search", "heron"], ["add", "more"], ["forget", "--all"]):
        assert "newer than this tav's" in tav.fails("memory", *command)
    assert list(db.iterdump()) == before


def test_damage_is_named(tav, db):
    config = Config(tav.env)
    assert check_store(config) == []
    db.execute("DELETE FROM postings")
    assert "index does not match" in check_store(config)[0].message
    db.close()
    (tav.home / "store.db").write_bytes(b"not a database " * 999)
    assert "store.db: file is not a database. Restore" in tav.fails("memory", "search", "heron")
    assert [finding.severity for finding in check_store(config)] == ["error"]


@pytest.mark.parametrize("kept", [[], ["-wal", "-shm"], ["-wal"]], ids=str)
@pytest.mark.parametrize("mode", [0o444, 0o644], ids=oct)
def test_search_works_on_a_read_only_store(tav, memory, db, tmp_path, kept, mode):
    version_of(db)
    memory("add", "Another bird, also a heron")  # It stays in the log while `db` is open.
    if not kept:
        db.close()
    home = tmp_path / "read only?#%"
    home.mkdir()
    for name in ("store.db" + suffix for suffix in ("", *kept)):
        shutil.copy(tav.home / name, home)
        (home / name).chmod(mode)
    home.chmod(0o555)
    there = {"env": {"TAV_HOME": str(home)}, "preexec_fn": heed_permissions}
    names = sorted(os.listdir(home))
    assert len(memory("search", "heron", **there)) == memory("status", **there)[0]["notes"] == 2
    if mode == 0o444:
        assert "can be written" in tav.fails("memory", "add", "more", **there)
    assert sorted(os.listdir(home)) == names
    home.chmod(0o755)


def test_search_works_during_a_write_and_sees_none_of_it(memory, library):
    library.add("A heron")
    with transaction(library.memory.db):
        library.memory.db.execute("PRAGMA cache_size = 1")  # The write spills into the file's log.
        library.ingest(talk(*["Ann: heron"] * 3000))
        assert texts(memory("search", "heron")) == ["A heron"]
    assert len(memory("search", "heron")) == 10


def test_a_writer_waits_no_longer_than_it_was_told(library):
    with (
        transaction(library.memory.db),
        pytest.raises(TavError, match="Another tav process is writing"),
        open_store(library.config, write=True, wait=0.05) as second,
        transaction(second),
    ):
        pass


def test_eight_writers_at_once_lose_nothing(tav, memory):
    def write(n):
        for step in range(2):
            memory("ingest", stdin=filler(150, f"w{n}-{step}-") + filler(50, "shared"))
            memory("add", f"Writer w{n} made step s{step}")
            assert len(memory("search", f"w{n}", "--kind", "note")) == step + 1
        if n == 0:
            memory("forget", "--session", "w0-0-")
        return memory("add", "The one fact that all know")[0]["status"]

    with ThreadPoolExecutor(8) as pool:  # They also race to make the store.
        statuses = list(pool.map(write, range(8)))
    assert sorted(statuses) == ["added"] + ["duplicate"] * 7
    found = refs(memory("search", "chatter", "-k", 9999))
    assert len(found) == len(set(found)) == 15 * 150 + 50
    assert len(memory("list", "--kind", "note")) == 17
    assert check_store(Config(tav.env)) == []


def test_an_ingest_that_is_killed_in_mid_write_is_finished_by_the_next(tav, memory):
    memory("add", "A heron")
    path, log = tav.write("turns.jsonl", filler(20_000)), tav.home / "store.db-wal"
    with tav.start("memory", "ingest", path) as process:
        while process.poll() is None and not (log.exists() and os.path.getsize(log)):
            time.sleep(0.001)
        process.kill()
    assert check_store(Config(tav.env)) == []
    memory("ingest", path)
    [status] = memory("status")
    assert (status["turns"], status["notes"]) == (20_000, 1)
