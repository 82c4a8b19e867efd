"""The one SQLite file. Readers never wait for a writer, and SQLite's errors become ours."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from sqlite3 import Connection

from tavkit.base import limits
from tavkit.base.errors import TavError, naming
from tavkit.config import Config

VERSION = 1  # The number of migrations.

RESTORE = "Restore it from a backup, or move it away to start afresh"

_CACHE_KB = 64 * 1024
# Reads a log that has no shared index, as in a backup. Had it a writer, it would have the index.
_ALONE = "mode=ro&vfs=unix-none"
_HINTS = {
    sqlite3.SQLITE_BUSY: "Another tav process is writing; try again later",
    sqlite3.SQLITE_CANTOPEN: "Check that its folder can be written",
    sqlite3.SQLITE_CORRUPT: RESTORE,
    sqlite3.SQLITE_FULL: "Free some space and run the command again",
    sqlite3.SQLITE_IOERR: "Check that the disk has space, and run the command again",
    sqlite3.SQLITE_NOTADB: RESTORE,
    sqlite3.SQLITE_READONLY: "Check that it and its folder can be written",
}


class StoreError(TavError):
    """SQLite could not do it, as on a full disk."""


def store_path(config: Config) -> Path:
    return config.home / "store.db"


@contextmanager
def open_store(
    config: Config, write: bool = False, *, wait: float = limits.LOCK_SECONDS
) -> Iterator[Connection]:
    """Open the store at the current version. To a reader, a missing store is an empty one.

    `wait` is how many seconds a write waits for another process to end its own.
    """
    path = store_path(config)
    with _explained(path), closing(_writer(config, wait) if write else _reader(path)) as db:
        db.execute(f"PRAGMA busy_timeout = {int(wait * 1000)}")
        db.execute(f"PRAGMA cache_size = -{_CACHE_KB}")
        db.execute("PRAGMA secure_delete = ON")
        if version_of(db) != VERSION or (write and os.path.exists(f"{path}.backup")):
            from tavkit.store.migrations import migrate

            migrate(db)
        yield db


@contextmanager
def transaction(db: Connection) -> Iterator[None]:
    """Write all or nothing. Inside another transaction, a failure undoes only this block."""
    nested = db.in_transaction
    with _explained(file_of(db)):
        db.execute("SAVEPOINT inner" if nested else "BEGIN IMMEDIATE")
        try:
            yield
            db.execute("RELEASE inner" if nested else "COMMIT")
        except BaseException:
            if db.in_transaction:  # After some errors SQLite has rolled back by itself.
                for statement in ("ROLLBACK TO inner", "RELEASE inner") if nested else ["ROLLBACK"]:
                    db.execute(statement)
            raise


@contextmanager
def snapshot(db: Connection) -> Iterator[None]:
    """Read one state of the store, whatever other processes write meanwhile."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN")
    try:
        yield
    finally:
        db.rollback()


def scrub(db: Connection) -> None:
    """Leave no trace of deleted rows: SQLite keeps some in its pages' gaps and in its log."""
    db.execute("VACUUM")
    if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        cause = "deleted text stays on the disk while another process reads it"
        raise TavError(cause, file=file_of(db), hint="Run the command again when that has ended")


def first_fault(db: Connection) -> str:
    """What SQLite's own check finds first, which is nothing in a sound store."""
    verdict = str(db.execute("PRAGMA integrity_check(1)").fetchone()[0])
    return "" if verdict == "ok" else verdict.splitlines()[-1]


def version_of(db: Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def file_of(db: Connection) -> str:
    """The store's path, which is empty for the stand-in of a missing store."""
    query = "SELECT CAST(file AS BLOB) FROM pragma_database_list"
    return os.fsdecode(db.execute(query).fetchone()[0])


def _writer(config: Config, wait: float) -> Connection:
    config.folder()
    path = store_path(config)
    if not os.path.exists(path):
        with naming(path):
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
    db = _connect(path, "mode=rw")
    # While two processes switch a new file to WAL, SQLite fails one at once in place of waiting.
    deadline = time.monotonic() + wait
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return db
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _reader(path: Path) -> Connection:
    """The store as it can be read: with the writers' locks, else alone, else not yet there."""
    try:
        os.stat(path)
    except FileNotFoundError:
        return sqlite3.connect(":memory:", isolation_level=None)
    # A log that is there may hold writes. With none, the file is whole and needs no locks.
    has_log = os.path.exists(f"{path}-wal") and os.path.getsize(f"{path}-wal") > 0
    read_only = "mode=ro" if has_log else "immutable=1"
    try:
        db = _connect(path, "mode=rw" if os.access(path, os.W_OK) else read_only)
    except sqlite3.OperationalError:
        db = _connect(path, _ALONE if has_log else read_only)
    if version_of(db):
        return db
    db.close()  # Its first writer has not committed yet.
    return sqlite3.connect(":memory:", isolation_level=None)


def _connect(path: Path, mode: str) -> Connection:
    quoted = str(path).replace("%", "%25").replace("?", "%3F").replace("#", "%23")
    db = sqlite3.connect(
        f"file://{quoted}?{mode}", timeout=limits.LOCK_SECONDS, isolation_level=None, uri=True
    )
    try:
        if mode == _ALONE:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
        version_of(db)  # SQLite opens its files at the first read.
    except sqlite3.Error:
        db.close()
        raise
    return db


@contextmanager
def _explained(path: object) -> Iterator[None]:
    try:
        yield
    except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
        raise  # Our fault, not the user's.
    except sqlite3.DatabaseError as error:
        hint = _HINTS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, "")
        raise StoreError(str(error), file=path, hint=hint) from error
