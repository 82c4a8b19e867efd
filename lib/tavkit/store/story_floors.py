"""Floors and their messages. A floor never changes, so it may be read outside a transaction."""

from collections.abc import Iterable, Iterator, Sequence
from sqlite3 import Connection
from typing import Any, overload

from tavkit.base import jsonio
from tavkit.base.jsonio import Json
from tavkit.store.story import Story, View, new_layer
from tavkit.story.floors import Floor

_SELECT = "SELECT id, parent, number, message FROM story_floors JOIN story_messages ON floor = id"
_PAGE = 128


def add(db: Connection, story: Story, parent: Floor | None, message: Json) -> Floor:
    place = (parent.id, parent.number + 1) if parent else (None, 0)
    floor = Floor(new_layer(db), *place, message)
    row = (floor.id, story.tree, *place, story.serial, bool(message.get("is_system")))
    db.execute("INSERT INTO story_floors VALUES (?, ?, ?, ?, ?, ?)", row)
    db.execute("INSERT INTO story_messages VALUES (?, ?)", (floor.id, jsonio.dumps(message)))
    return floor


def find(db: Connection, tree: str, floor: int) -> Floor | None:
    row = db.execute(f"{_SELECT} WHERE id = ? AND tree = ?", (floor, tree)).fetchone()
    return _floor(row) if row else None


def get(db: Connection, floor: int) -> Floor:
    return _floor(db.execute(f"{_SELECT} WHERE id = ?", (floor,)).fetchone())


def each(db: Connection, floors: Sequence[int]) -> Iterator[Floor]:
    query = f"{_SELECT} WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"
    return map(_floor, db.execute(query, (jsonio.dumps(floors).decode(),)))


def of_tree(db: Connection, tree: str) -> list[Floor]:
    return list(map(_floor, db.execute(f"{_SELECT} WHERE tree = ? ORDER BY id", (tree,))))


def children(db: Connection, tree: str, parent: int | None) -> list[int]:
    query = "SELECT id FROM story_floors WHERE tree = ? AND parent IS ? ORDER BY id"
    return [floor for (floor,) in db.execute(query, (tree, parent))]


def newest_above(db: Connection, tree: str, floor: int) -> int:
    """The floor that was written last on any branch that passes through `floor`."""
    query = """WITH RECURSIVE above(id) AS (
        VALUES (?) UNION ALL
        SELECT child.id FROM above CROSS JOIN story_floors AS child
        WHERE child.tree = ? AND child.parent = above.id
    ) SELECT max(id) FROM above"""
    return int(db.execute(query, (floor, tree)).fetchone()[0])


class Chat(Sequence[Json]):
    """A line's messages, then some that are not stored yet. A prompt reads only the last few."""

    def __init__(self, db: Connection, view: View, pending: Iterable[Json] = ()) -> None:
        self._db, self._floors = db, view.floors
        self._read = dict(enumerate(pending, len(view.floors)))
        self._length = len(view.floors) + len(self._read)
        query = "SELECT number, id FROM story_floors WHERE tree = ? AND hidden ORDER BY number"
        self.hidden = [
            number
            for number, floor in db.execute(query, (view.tree,))
            if view.floors[number : number + 1] == [floor]
        ]

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Json: ...
    @overload
    def __getitem__(self, index: slice) -> list[Json]: ...
    def __getitem__(self, index: int | slice) -> Json | list[Json]:
        numbers = range(self._length)[index]
        if isinstance(numbers, range):
            return [self[number] for number in numbers]
        if numbers not in self._read:
            start = numbers - numbers % _PAGE
            page = each(self._db, self._floors[start : start + _PAGE])
            self._read.update((floor.number, floor.message) for floor in page)
        return self._read[numbers]


def _floor(row: Sequence[Any]) -> Floor:
    return Floor(row[0], row[1], row[2], jsonio.loads(row[3]))
