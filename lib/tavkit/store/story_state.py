"""What layers wrote besides memory, and the copies of files that a story keeps."""

from collections.abc import Iterator
from itertools import count
from sqlite3 import Connection
from typing import Any

from tavkit.base import jsonio
from tavkit.store.story import View
from tavkit.story.state import REMOVED, WORLD, Key, State


def write(db: Connection, tree: str, layer: int, writes: State) -> None:
    rows = (
        (tree, kind, jsonio.dumps(key), layer, None if value is REMOVED else jsonio.dumps(value))
        for (kind, key), value in writes.items()
    )
    db.executemany("INSERT INTO story_writes VALUES (NULL, ?, ?, ?, ?, ?)", rows)


def read(db: Connection, view: View, kind: str = "*") -> State:
    """The last visible write of each key, oldest first. Earlier values are never loaded."""
    ranks = dict(zip(view.layers, count()))
    keys = """SELECT kind, key, json_group_array(layer) FROM story_writes
        WHERE tree = ? AND kind GLOB ? GROUP BY kind, key"""
    last = """SELECT max(id), kind, key, value FROM story_writes
        WHERE tree = ? AND kind = ? AND key = ? AND layer = ?"""
    winners: list[tuple[Any, ...]] = []  # The rank, then the row.
    for *key, layers in db.execute(keys, (view.tree, kind)):
        if visible := ranks.keys() & jsonio.loads_fast(layers):
            layer = max(visible, key=ranks.__getitem__)
            winners.append((ranks[layer], *db.execute(last, (view.tree, *key, layer)).fetchone()))
    return {
        (kind, jsonio.loads(key)): jsonio.loads(value)
        for _, _, kind, key, value in sorted(winners)
        if value
    }


def by_layer(db: Connection, tree: str) -> Iterator[tuple[int, Key, Any]]:
    """Every write of a tree, as (layer, key, value)."""
    query = "SELECT layer, kind, key, value FROM story_writes WHERE tree = ? ORDER BY id"
    for layer, kind, key, value in db.execute(query, (tree,)):
        yield layer, (kind, jsonio.loads(key)), jsonio.loads(value) if value else REMOVED


def new_fact_id(db: Connection, tree: str) -> str:
    """w1, w2 and so on, counted over every branch."""
    query = """SELECT max(CAST(substr(CAST(key AS TEXT), 3) AS INTEGER)) FROM story_writes
        WHERE tree = ? AND kind = ? AND CAST(key AS TEXT) GLOB '"w[0-9]*' """
    return f"w{(db.execute(query, (tree, WORLD)).fetchone()[0] or 0) + 1}"


def keep_copy(db: Connection, tree: str, value: Any) -> str:
    """Store a value once for a story and its forks, and return its digest."""
    import hashlib

    data = jsonio.dumps(value)
    digest = hashlib.sha256(data).hexdigest()[:32]
    db.execute("INSERT OR IGNORE INTO story_copies VALUES (?, ?, ?)", (tree, digest, data))
    return digest


def copy(db: Connection, tree: str, digest: str) -> Any:
    query = "SELECT value FROM story_copies WHERE tree = ? AND digest = ?"
    return jsonio.loads(db.execute(query, (tree, digest)).fetchone()[0])
