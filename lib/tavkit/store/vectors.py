"""Items' vectors. Every read names its model, so those of different models never meet."""

from collections.abc import Iterable, Iterator
from sqlite3 import Connection

from tavkit.recall import bits
from tavkit.store.memory import IN_SCOPE, POSITION, Shelf

_BLOCK_ROWS = 4096
_OF_MODEL = f"FROM vectors WHERE {IN_SCOPE} AND model = :model"


def missing(shelf: Shelf, model: str) -> int:
    """The visible items that have no vector of a model."""
    embedded = shelf.as_set(shelf.run(f"SELECT {POSITION} {_OF_MODEL}", model=model))
    return bits.without(shelf.visible, embedded)


def width(shelf: Shelf, model: str) -> int:
    """The bytes in each of a model's vectors, or 0 when the scope has none."""
    row = shelf.run(f"SELECT length(data) {_OF_MODEL} LIMIT 1", model=model).fetchone()
    return int(row[0]) if row else 0


def blocks(shelf: Shelf, model: str) -> Iterator[tuple[list[int], bytes]]:
    """Positions and their vectors end to end, a few thousand at a time."""
    cursor = shelf.run(f"SELECT {POSITION}, data {_OF_MODEL}", model=model)
    while rows := cursor.fetchmany(_BLOCK_ROWS):
        yield [position for position, _ in rows], b"".join([data for _, data in rows])


def put(shelf: Shelf, model: str, vectors: Iterable[tuple[int, bytes]]) -> None:
    rows = ((model, shelf.first + position, data) for position, data in vectors)
    shelf.db.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows)


def clear(db: Connection) -> None:
    db.execute("DELETE FROM vectors")
