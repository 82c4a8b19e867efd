"""Moving memory whole: a scope as an export, and a story's layers in and out of a tree."""

from collections.abc import Collection, Iterable, Iterator
from sqlite3 import Connection

from tavkit.base import jsonio, shapes
from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.recall.items import Item, Scope
from tavkit.recall.records import Reader, exported
from tavkit.store import memory_writes
from tavkit.store.database import transaction
from tavkit.store.memory import Memory, Shelf
from tavkit.workflows.memory import reader_for


def export(memory: Memory) -> Iterator[Json]:
    """Every item as a record. The ids of what was forgotten ride on the first."""
    user, agent, workspace, _ = memory.scope
    place = {"workspace": workspace, "_user": user, "_agent": agent}
    place = {name: value for name, value in place.items() if value}
    with memory.reading() as shelf:
        barred = [f"{key:016x}" for key in sorted(shelf.forgotten())]
        for item in shelf.each(shelf.visible):
            yield exported(item) | place | ({"_forgotten": barred} if barred else {})
            barred = []


def dump(db: Connection, tree: str, layers: Collection[int]) -> Iterator[Json]:
    """The items of some layers of a story, hidden ones too, for `load`."""
    for item in Shelf(Memory(db, Scope(story=tree))).of_layers(layers):
        hides = jsonio.loads_fast(item.hides or b"[]")
        own = {"_key": item.id, "layer": item.layer, "_position": item.position, "_hides": hides}
        yield exported(item) | own


def load(db: Connection, tree: str, records: Iterable[Json], config: Config | None = None) -> None:
    """Write records into a story, each in the layer that it names. With `config`, mask them."""
    memory = Memory(db, Scope(story=tree))
    reader = reader_for(memory, config) if config else Reader(str)
    with transaction(db):
        start = Shelf(memory).size
        items: list[Item] = []
        moved: dict[int, int] = {}
        for record in records:
            shapes.check(record, {"layer": int, "_position": int, "_hides": [int]})
            record = dict(record)
            hides = [moved[old] for old in record.pop("_hides", None) or () if old in moved]
            moved[record.pop("_position", -1)] = start + len(items)
            if (layer := record.pop("layer", None)) is None:
                raise TavError("a story's memory has no `layer`")
            item = reader.item(record, layer)
            items.append(item._replace(hides=jsonio.dumps(hides)) if hides else item)
        memory_writes.append(memory, items)


def drop_layers(db: Connection, tree: str, layers: Collection[int]) -> None:
    with transaction(db):
        shelf = Shelf(Memory(db, Scope(story=tree)))
        memory_writes.erase(shelf, shelf.of_layers(layers))
