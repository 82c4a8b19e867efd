"""Opening a memory, and the work on single items: add, update, list and expand."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from sqlite3 import Connection
from typing import TYPE_CHECKING, TypeVar

from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.base.text import well_formed
from tavkit.base.times import iso
from tavkit.config import (
    AGENT,
    MASK,
    MEMORY_DUPLICATE,
    MEMORY_MAX_NOTES,
    MEMORY_MAX_TOKENS,
    USER,
    Config,
)
from tavkit.recall import bits
from tavkit.recall.index import passing
from tavkit.recall.items import KIND, NO_FILTERS, Filters, Item, Scope, key_of
from tavkit.store.database import open_store, transaction
from tavkit.store.memory import Memory, Shelf, scopes

if TYPE_CHECKING:
    from tavkit.recall.records import Reader

T = TypeVar("T")


def scope_of(
    config: Config, user: str | None = None, agent: str | None = None, workspace: str | None = None
) -> Scope:
    names = config.get(USER, user), config.get(AGENT, agent), config.workspace(workspace)
    return Scope(*map(storable, names))


def storable(name: str) -> str:
    """A name that SQLite can hold. Folders whose names are not UTF-8 stay distinct."""
    return name.encode("utf-8", "backslashreplace").decode()


@contextmanager
def open_memory(
    config: Config, scope: Scope, story: str = "", *, write: bool = False
) -> Iterator[Memory]:
    """A scope's memory or a story's. What is written to a story is one write, made by hand."""
    with open_store(config, write) as db:
        if not story:
            yield Memory(db, scope)
        elif not write:
            yield story_memory(db, story)
        else:
            from tavkit.store import story as stories

            with transaction(db):
                view = stories.view(db, story)
                layer = stories.add_layer(db, view, by_hand=True)
                yield Memory(db, Scope(story=view.tree), view.layers, layer)


def story_memory(db: Connection, story: str) -> Memory:
    """What a story knows at its head, for reading."""
    from tavkit.store import story as stories

    view = stories.view(db, story)
    return Memory(db, Scope(story=view.tree), view.layers)


def in_all_workspaces(memory: Memory) -> list[Memory]:
    """The memories of the same user and agent. A story has only its own."""
    if memory.scope.story:
        return [memory]
    same = (s for s in scopes(memory.db) if s[:2] == memory.scope[:2] and not s.story)
    return [Memory(memory.db, scope) for scope in same]


def taking_turns(works: Iterable[Iterator[T]]) -> Iterator[T]:
    """One step of each scope's work, and so on round, so that a large one holds up no other."""
    queue = deque(works)
    while queue:
        work = queue.popleft()
        for step in islice(work, 1):
            yield step
            queue.append(work)


def reader_for(memory: Memory, config: Config) -> "Reader":
    from tavkit.masking import masker
    from tavkit.recall.records import Reader

    return Reader(masker(config.get(MASK), story=bool(memory.scope.story)))


def add_note(
    memory: Memory,
    config: Config,
    text: str,
    *,
    now: datetime,
    tags: Sequence[str] = (),
    keys: Sequence[str] = (),
    force: bool = False,
) -> Json:
    """Store a note, unless it repeats one. `status` says which, and the rest is that note."""
    from tavkit.recall.notes import duplicate_of
    from tavkit.recall.records import key_for
    from tavkit.store import memory_writes

    record: Json = {"kind": "note", "text": _required(text), "time": iso(now)}
    record |= {"tags": list(tags), "keys": list(keys)}
    note = reader_for(memory, config).item(record, memory.layer)
    least = 0 if force else config.get(MEMORY_DUPLICATE)
    with transaction(memory.db):
        shelf = Shelf(memory)
        if least and (same := duplicate_of(shelf, shelf.unsummarised("note"), note.text, least)):
            return {"status": "duplicate", **same[0].to_json(), "similarity": round(same[1], 2)}
        note = note._replace(key=key_for(note.key, shelf.size))
        memory_writes.append(memory, [note])
    return {"status": "added", **note.to_json()}


def update_note(
    memory: Memory,
    config: Config,
    id: str,
    *,
    now: datetime,
    text: str | None = None,
    tags: Sequence[str] = (),
    keys: Sequence[str] = (),
    replace: bool = False,
) -> Json:
    """Change a note or an episode. Tags and keys are added to its own, or `replace` them."""
    from tavkit.store import memory_writes

    with transaction(memory.db):
        old = find(Shelf(memory), id)
        if old.kind == "turn":
            raise TavError(f"{id} is a turn, and what was said stays", hint="Add a note instead")
        record: Json = old.fields
        record |= {"kind": old.kind, "session": old.session, "speaker": old.speaker}
        record |= {"text": old.text if text is None else _required(text), "time": iso(now)}
        for name, given in (("tags", tags), ("keys", keys)):
            record[name] = [*(() if replace else record.get(name, ())), *given]
        new = reader_for(memory, config).item(record, memory.layer)
        new = new._replace(key=old.key, ref=old.ref)
        memory_writes.replace(memory, [(old, new)])
    return {"status": "updated", **new.to_json()}


def list_items(
    memory: Memory, filters: Filters = NO_FILTERS, *, merged: bool = False
) -> Iterator[Json]:
    """Items in order of writing. Notes that were merged into another are left out unless asked."""
    with memory.reading() as shelf:
        some = shelf.visible
        if not merged:
            some = bits.without(some, shelf.holding(KIND + "note")) | shelf.unsummarised("note")
        for item in shelf.each(passing(shelf, filters, some)):
            yield item.to_json()


def expand(memory: Memory, id: str, around: int = 2) -> list[Json]:
    """A summary's sources, or a turn between its neighbours, or else the item alone."""
    with memory.reading() as shelf:
        item = find(shelf, id)
        if item.kind == "turn":
            sides = (p for step in (-1, 1) for p in shelf.neighbours(item, step, around))
            items = shelf.items([item.position, *sides])
        else:
            sources = shelf.with_keys(item.sources)
            items = [sources[key] for key in item.sources if key in sources] or [item]
    return [item.to_json() for item in items]


def find(shelf: Shelf, id: str) -> Item:
    """The item with an id, or the only one that came in with it."""
    keys = [] if (key := key_of(id)) is None else [key]
    found = list(shelf.with_keys(keys).values()) or shelf.with_ref(well_formed(id))
    if len(found) > 1:
        hint = f"Name one by its id: {', '.join(item.id for item in found[:3])}"
        raise TavError(f"{len(found)} memories have the ref {id!r}", hint=hint)
    if not found:
        raise TavError(f"this scope has no memory {id!r:.60}", hint="See 'tav memory list'")
    return found[0]


def notes_to_merge(memory: Memory, config: Config) -> list[Item]:
    """The notes to merge next, which are none while the scope is within its capacity."""
    from tavkit.recall.episodes import to_merge

    with memory.reading() as shelf:
        active = shelf.unsummarised("note")
        return to_merge(
            shelf.each(active), config.get(MEMORY_MAX_NOTES), config.get(MEMORY_MAX_TOKENS)
        )


def over_capacity(memory: Memory, config: Config) -> bool:
    return bool(notes_to_merge(memory, config))


def _required(text: str) -> str:
    if not text.strip():
        raise TavError("a note needs some text")
    return text.strip()
