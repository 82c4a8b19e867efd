"""Stories, and the one rule of what they know: the layers of the head's ancestors, in order.

The caller holds the transaction.
"""

from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

from tavkit.base import jsonio
from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.base.text import well_formed

Pin = tuple[int, bool]  # A layer, and whether it was written by hand.


class Story(NamedTuple):
    id: str
    serial: int
    tree: str
    head: int
    base: int | None
    draft: int | None
    created: str
    forebears: dict[int, int]
    setup: Json

    def sees(self, writer: int, layer: int) -> bool:
        """A story has its own floors and pins, and those that were there when it was forked."""
        return writer == self.serial or layer <= self.forebears.get(writer, 0)


class View(NamedTuple):
    """What is visible from one floor. `layers` are the floors, then their pins in order."""

    story: str
    tree: str
    head: int
    floors: list[int]
    layers: list[int]


def find(db: Connection, story_id: str) -> Story | None:
    row = db.execute("SELECT * FROM stories WHERE id = ?", (well_formed(story_id),)).fetchone()
    return _story(row) if row else None


def get(db: Connection, story_id: str) -> Story:
    if story := find(db, story_id):
        return story
    raise TavError(f"there is no story {story_id!r}", hint="See 'tav story list'")


def stories(db: Connection, tree: str | None = None) -> list[Story]:
    query = "SELECT * FROM stories WHERE tree = coalesce(?, tree) ORDER BY serial"
    return [_story(row) for row in db.execute(query, (tree,))]


def story_ids(db: Connection) -> list[str]:
    return [story.id for story in stories(db)]


def save(db: Connection, story: Story) -> None:
    row = (*story[:-2], jsonio.dumps(list(story.forebears.items())), jsonio.dumps(story.setup))
    db.execute("INSERT OR REPLACE INTO stories VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)


def set_head(db: Connection, story_id: str, head: int) -> None:
    db.execute("UPDATE stories SET head = ? WHERE id = ?", (head, story_id))


def set_draft(db: Connection, story_id: str, layer: int | None) -> None:
    db.execute("UPDATE stories SET draft = ? WHERE id = ?", (layer, story_id))


def ancestors(db: Connection, floor: int) -> list[int]:
    """A floor's line, from floor 0 to itself."""
    query = """SELECT json_group_array(id), json_group_array(parent) FROM story_floors
        WHERE tree = (SELECT tree FROM story_floors WHERE id = :floor) AND +id <= :floor"""
    # Twice as fast as a recursive query, which looks each floor up.
    parents = dict(zip(*_columns(db, query, {"floor": floor}), strict=True))
    line = [floor]
    while floor := parents.get(floor, 0):
        line.append(floor)
    return line[::-1]


def view(db: Connection, story_id: str, at: int | None = None) -> View:
    """What a story knows at its head, or would know at another floor."""
    story = get(db, story_id)
    floors = ancestors(db, at or story.head)
    query = """SELECT json_group_array(floor), json_group_array(layer), json_group_array(writer)
        FROM (SELECT * FROM story_pins WHERE tree = :tree ORDER BY floor, layer)"""
    line, own = set(floors), story.serial
    pinned = [
        layer
        for floor, layer, writer in zip(*_columns(db, query, {"tree": story.tree}), strict=True)
        if floor in line and (writer == own or story.sees(writer, layer))
    ]
    return View(story.id, story.tree, floors[-1], floors, floors + pinned)


def new_layer(db: Connection) -> int:
    """A number that was never used. Nothing sees the layer until it is pinned."""
    db.execute("UPDATE story_counter SET last_layer = last_layer + 1")
    return int(db.execute("SELECT last_layer FROM story_counter").fetchone()[0])


def add_layer(db: Connection, view: View, *, by_hand: bool) -> int:
    """A new layer on the head of a view. One made by hand outlives a regen or an edit."""
    layer = new_layer(db)
    pin(db, get(db, view.story), view.head, [(layer, by_hand)])
    return layer


def pin(db: Connection, story: Story, floor: int, pins: Iterable[Pin]) -> None:
    rows = ((story.tree, floor, layer, by_hand, story.serial) for layer, by_hand in pins)
    db.executemany("INSERT OR IGNORE INTO story_pins VALUES (?, ?, ?, ?, ?)", rows)


def pins(db: Connection, story: Story, floor: int) -> list[Pin]:
    """The pins that a story sees on one floor."""
    query = "SELECT layer, by_hand, writer FROM story_pins WHERE tree = ? AND floor = ? ORDER BY 1"
    rows = db.execute(query, (story.tree, floor))
    return [(layer, bool(by_hand)) for layer, by_hand, writer in rows if story.sees(writer, layer)]


def all_pins(db: Connection, story: Story) -> dict[int, list[Pin]]:
    """The pins that a story sees, by floor."""
    query = "SELECT floor, layer, by_hand, writer FROM story_pins WHERE tree = ? ORDER BY 1, 2"
    pinned: dict[int, list[Pin]] = {}
    for floor, layer, by_hand, writer in db.execute(query, (story.tree,)):
        if story.sees(writer, layer):
            pinned.setdefault(floor, []).append((layer, bool(by_hand)))
    return pinned


def _columns(db: Connection, query: str, values: Json) -> list[list[int]]:
    """Every turn reads whole tables, and arrays come several times faster than rows."""
    return [jsonio.loads_fast(array) for array in db.execute(query, values).fetchone()]


def _story(row: Sequence[Any]) -> Story:
    *plain, forebears, setup = row
    return Story._make([*plain, dict(jsonio.loads_fast(forebears)), jsonio.loads(setup)])
