"""The store's versions, in order. A released step never changes; a new one goes at the end.

The steps that are due run in one transaction, and a backup stays until their result is verified.
"""

import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from sqlite3 import Connection

from tavkit.base.errors import TavError, naming
from tavkit.store import story_schema
from tavkit.store.database import file_of, first_fault, transaction, version_of

Migration = Callable[[Connection], None]

_MEMORY = (
    # `size` counts the positions given out. One is never given again.
    """CREATE TABLE scopes (
        id INTEGER PRIMARY KEY, user TEXT NOT NULL, agent TEXT NOT NULL, workspace TEXT NOT NULL,
        story TEXT NOT NULL, size INTEGER NOT NULL, UNIQUE (user, agent, workspace, story)
    )""",
    # `row` is the scope's id times 2^32 plus the item's position, so a scope is a range of rows.
    # `ref` and `session` have no type, so that a number comes back as a number.
    """CREATE TABLE items (
        row INTEGER PRIMARY KEY, key INTEGER NOT NULL, kind TEXT NOT NULL, ref, session,
        speaker TEXT, time INTEGER, layer INTEGER, hides BLOB, extra BLOB, text TEXT NOT NULL
    )""",
    "CREATE INDEX items_by_key ON items (key)",
    "CREATE INDEX turns_by_session ON items (session) WHERE kind = 'turn'",
    "CREATE INDEX items_in_layers ON items (row, layer, hides) WHERE layer IS NOT NULL",
    # The keys that each summary was written from.
    """CREATE TABLE sources (
        summary INTEGER, source INTEGER, PRIMARY KEY (summary, source)
    ) WITHOUT ROWID""",
    "CREATE INDEX sources_by_key ON sources (source)",
    """CREATE TABLE postings (
        scope INTEGER NOT NULL, term TEXT NOT NULL, chunk INTEGER NOT NULL, count INTEGER NOT NULL,
        data BLOB NOT NULL
    )""",
    "CREATE INDEX postings_by_term ON postings (scope, term, chunk, count)",
    "CREATE TABLE forgotten (scope INTEGER, key INTEGER, PRIMARY KEY (scope, key)) WITHOUT ROWID",
    """CREATE TABLE vectors (
        model TEXT NOT NULL, row INTEGER NOT NULL, data BLOB NOT NULL, UNIQUE (row, model)
    )""",
    # What upkeep remembers between runs: how far logs were read, and the last failures.
    "CREATE TABLE marks (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID",
)


def _create(db: Connection) -> None:
    for statement in (*_MEMORY, *story_schema.SCHEMA):
        db.execute(statement)


MIGRATIONS: Sequence[Migration] = (_create,)


def migrate(db: Connection, migrations: Sequence[Migration] = MIGRATIONS) -> None:
    """Bring a store to the last version, or leave it as it was."""
    path = file_of(db)
    backup = f"{path}.backup"
    _refuse_newer(db, len(migrations))
    with transaction(db):
        version = _refuse_newer(db, len(migrations))  # Again, now that no one else can change it.
        if due := migrations[version:]:
            if version:
                _copy(path, backup)
            for migration in due:
                migration(db)
            db.execute(f"PRAGMA user_version = {len(migrations)}")
            if fault := first_fault(db):
                cause = f"is damaged, and was not upgraded: {fault}"
                raise TavError(cause, file=path, hint=f"A copy is in {backup}")
    if path:
        _remove(backup)  # It would keep what is forgotten later.


def _refuse_newer(db: Connection, known: int) -> int:
    if (version := version_of(db)) > known:
        cause = f"is of version {version}, newer than this tav's {known}"
        raise TavError(cause, file=file_of(db), hint="Upgrade tavkit")
    return version


def _copy(path: str, backup: str) -> None:
    _remove(backup)
    with naming(backup):
        os.close(os.open(backup, os.O_CREAT | os.O_WRONLY, 0o600))
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(backup)) as target:
        source.backup(target)


def _remove(backup: str) -> None:
    with naming(backup), suppress(FileNotFoundError):
        os.unlink(backup)
