"""Floors and their messages. A floor never changes, so it may be read outside a transaction."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from sqlite3 import Connection
from typing import Any, overload

from tavkit.base import jsonio
from tavkit.base.jsonio import Json
from tavkit.store.story import Story, View, new_layer
from tavkit.story.floors import Floor

_SELECT = "SELECT id, parent, number, message FROM story_floors JOIN story_messages ON floor = id"
_PAGE = 32


def add(db: Connection, story: Story, parent: Floor | None, message: Json) -> Floor:
    number = parent.number + 1 if parent else 0
    floor = Floor(new_layer(db), parent.id if parent else None, number, message)
    insert(db, story, floor)
    return floor


def insert(db: Connection, story: Story, floor: Floor) -> None:
    place = (floor.id, story.tree, floor.parent, floor.number, story.serial)
    db.execute("INSERT INTO story_floors VALUES (?, ?, ?, ?, ?, ?)", (*place, floor.is_hidden))
    db.execute("INSERT INTO story_messages VALUES (?, ?)", (floor.id, jsonio.dumps(floor.message)))


def find(db: Connection, story: Story, floor: int) -> Floor | None:
    query = "SELECT writer FROM story_floors WHERE id = ? AND tree = ?"
    row = db.execute(query, (floor, story.tree)).fetchone()
    return get(db, floor) if row and story.sees(row[0], floor) else None


def get(db: Connection, floor: int) -> Floor:
    return _floor(db.execute(f"{_SELECT} WHERE id = ?", (floor,)).fetchone())


def each(db: Connection, floors: Sequence[int]) -> Iterator[Floor]:
    query = f"{_SELECT} WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"
    return map(_floor, db.execute(query, (jsonio.dumps(floors).decode(),)))


def parents(db: Connection, story: Story) -> dict[int, int | None]:
    """Every floor of a story, oldest first, with its parent."""
    query = "SELECT id, parent, writer FROM story_floors WHERE tree = ? ORDER BY id"
    rows = db.execute(query, (story.tree,))
    return {floor: parent for floor, parent, writer in rows if story.sees(writer, floor)}


def children(db: Connection, story: Story, parent: int | None) -> list[int]:
    query = "SELECT id, writer FROM story_floors WHERE tree = ? AND parent IS ? ORDER BY id"
    rows = db.execute(query, (story.tree, parent))
    return [floor for floor, writer in rows if story.sees(writer, floor)]


class Chat(Sequence[Json]):
    """A line's messages, then some that are not stored yet. A prompt reads only the last few."""

    def __init__(
        self,
        db: Connection,
        view: View,
        pending: Iterable[Json],
        message_variables: Callable[[int], Json],
    ) -> None:
        self._db, self._floors = db, view.floors
        self.message_variables = message_variables  # For templates, by a message's index.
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
