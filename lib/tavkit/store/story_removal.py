"""Deleting for good. Whatever another story's head reaches, or has reached, stays."""

from collections.abc import Collection
from sqlite3 import Connection

from tavkit.base import jsonio
from tavkit.store import story as stories
from tavkit.store.story import Story
from tavkit.story.floors import with_ancestors

_AMONG = "IN (SELECT value FROM json_each(?))"


def remove(db: Connection, story: Story) -> tuple[set[int], set[int]]:
    """Delete a story. Returns the floors that went, and the layers for memory to drop."""
    db.execute("DELETE FROM stories WHERE id = ?", (story.id,))
    others = stories.stories(db, story.tree)
    floors = _unreached(db, story.tree, others)
    for table, column in (("floors", "id"), ("messages", "floor"), ("requests", "floor")):
        db.execute(f"DELETE FROM story_{table} WHERE {column} {_AMONG}", (_array(floors),))
    layers = floors | _unpinned(db, story.tree, others, floors) | {story.draft or 0}
    drop_writes(db, story.tree, layers)
    copies = [ref.get("copy", "") for other in others for ref in other.setup["assets"]]
    query = f"DELETE FROM story_copies WHERE tree = ? AND digest NOT {_AMONG}"
    db.execute(query, (story.tree, _array(copies)))
    return floors, layers


def drop_writes(db: Connection, tree: str, layers: Collection[int]) -> None:
    query = f"DELETE FROM story_writes WHERE tree = ? AND layer {_AMONG}"
    db.execute(query, (tree, _array(layers)))


def _unreached(db: Connection, tree: str, others: list[Story]) -> set[int]:
    query = "SELECT id, parent, writer FROM story_floors WHERE tree = ? ORDER BY id"
    rows = db.execute(query, (tree,)).fetchall()
    serials = {other.serial for other in others}
    tips = [floor for floor, _, writer in rows if writer in serials]
    pins = db.execute("SELECT floor, writer FROM story_pins WHERE tree = ?", (tree,))
    tips += [floor for floor, writer in pins if writer in serials]
    tips += [floor for other in others for floor in (other.head, other.base) if floor]
    parents = {floor: parent for floor, parent, _ in rows}
    return parents.keys() - with_ancestors(parents, tips)


def _unpinned(db: Connection, tree: str, others: list[Story], gone: set[int]) -> set[int]:
    """Delete the pins that no story sees any more, and return the layers left with none."""
    query = "SELECT floor, layer, writer FROM story_pins WHERE tree = ?"
    lost, kept = [], set()
    for floor, layer, writer in db.execute(query, (tree,)).fetchall():
        if floor not in gone and any(other.sees(writer, layer) for other in others):
            kept.add(layer)
        else:
            lost.append((tree, floor, layer))
    db.executemany("DELETE FROM story_pins WHERE tree = ? AND floor = ? AND layer = ?", lost)
    return {layer for _, _, layer in lost} - kept


def _array(values: Collection[object]) -> str:
    return jsonio.dumps(list(values)).decode()
