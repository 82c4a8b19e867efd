"""Taking records into memory. Taking in what is already there, or was forgotten, changes nothing.

Items are written a batch at a time, so a run that is cut short is finished by running it again.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import Any

from tavkit.base import limits
from tavkit.base.errors import Report, TavError
from tavkit.base.jsonio import Json
from tavkit.config import Config, workspace_of
from tavkit.recall.items import Item, Scope
from tavkit.recall.records import keys_of
from tavkit.store import memory_writes, postings
from tavkit.store.database import transaction
from tavkit.store.memory import Memory, Shelf
from tavkit.workflows.memory import reader_for, storable

OUTCOMES = ("added", "updated", "unchanged", "forgotten", "blank")

# Larger batches are quicker, and lock for longer. A full one fills a chunk of the index.
_BATCH_ITEMS, _BATCH_CHARACTERS = postings.CHUNK, 16 * limits.MB

Rows = Iterable[tuple[str, Any]]  # Records, each with its place.


class Intake:
    """Gathers items for their scopes. `counts` is complete after the last `flush`."""

    def __init__(self, memory: Memory, config: Config, report: Report) -> None:
        self.memory, self.config, self.report = memory, config, report
        self.counts: Counter[str] = Counter(dict.fromkeys(OUTCOMES, 0))
        self._waiting: dict[Scope, dict[int, Item]] = defaultdict(dict)
        self._items = self._characters = 0
        self._is_export = False  # Its records have a `kind`, and keep their order.
        self._scope = cache(self._scope_for)

    def take(self, rows: Rows, file: str = "") -> None:
        """Take the records of one input, going on past a bad one."""
        read, layer = reader_for(self.memory, self.config).item, self.memory.layer
        for place, record in rows:
            try:
                item, get = read(record, layer), record.get
                barred = keys_of(record["_forgotten"]) if get("_forgotten") else None
            except TavError as error:
                pointer = ": ".join(filter(None, (place, error.place)))
                self.report(error.finding()._replace(file=file, pointer=pointer))
                continue
            scope = self._scope(get("_user"), get("_agent"), get("workspace"))
            if "kind" in record:
                self._is_export = True
            if barred:
                self._bar(self._memory_of(scope), barred)
            key, text, waiting = item.key, item.text, self._waiting[scope]
            if not text or text.isspace():
                self.counts["blank"] += 1
            elif key not in waiting or self._repeat(waiting[key], item):
                waiting[key] = item
                self._items += 1
                self._characters += len(text)
                if self._items >= _BATCH_ITEMS or self._characters >= _BATCH_CHARACTERS:
                    self.flush()

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, defaultdict(dict)
        self._items = self._characters = 0
        for scope, items in waiting.items():
            with transaction(self.memory.db):
                self._write(self._memory_of(scope), items)

    def _write(self, memory: Memory, items: dict[int, Item]) -> None:
        shelf = Shelf(memory)
        sources = (key for item in items.values() if item.kind != "turn" for key in item.sources)
        barred = shelf.forgotten([*items, *sources])
        known = shelf.with_keys(items) if shelf.size else {}
        new, changes = [], []
        for key, item in items.items():
            if barred and (key in barred or not barred.isdisjoint(item.sources)):
                self.counts["forgotten"] += 1
                barred.add(key)  # It may be the source of a later summary.
            elif key not in known:
                new.append(item)
            elif self._repeat(known[key], item):
                changes.append((known[key], item))
        if changes:
            memory_writes.replace(memory, changes)
        memory_writes.append(memory, new if self._is_export else _by_session(new))
        self.counts["added"] += len(new)

    def _repeat(self, old: Item, new: Item) -> bool:
        """Count an item that came before, and say whether it changed. An older note does not."""
        differs = (old.text, old.speaker, old.time) != (new.text, new.speaker, new.time)
        differs = differs or (old.extra != new.extra and old.fields != new.fields)
        changed = differs and (old.kind == "turn" or (new.time or 0) >= (old.time or 0))
        self.counts["updated" if changed else "unchanged"] += 1
        return changed

    def _bar(self, memory: Memory, keys: list[int]) -> None:
        """What another store forgot is kept out, but nothing that is here is deleted for it."""
        with transaction(memory.db):
            here = {item.key for item in Shelf(memory).versions(keys)}
            memory_writes.bar(memory, set(keys) - here)

    def _scope_for(self, user: str | None, agent: str | None, workspace: str | None) -> Scope:
        """A record keeps its own workspace, and its user and agent unless we were given one."""
        ours = self.memory.scope
        if ours.story:
            return ours
        try:
            place = storable(workspace_of(workspace)) if workspace else ours.workspace
        except ValueError:  # No path can be spelled so.
            place = storable(workspace or "")
        return Scope(ours.user or storable(user or ""), ours.agent or storable(agent or ""), place)

    def _memory_of(self, scope: Scope) -> Memory:
        return self.memory if scope == self.memory.scope else Memory(self.memory.db, scope)


def ingest_records(
    memory: Memory, config: Config, records: Iterable[Json], report: Report
) -> Counter[str]:
    intake = Intake(memory, config, report)
    intake.take(("", record) for record in records)
    intake.flush()
    return intake.counts


def _by_session(items: list[Item]) -> list[Item]:
    """Each session's items side by side, where the ranker's first pass looks for context."""
    sessions: dict[object, list[Item]] = defaultdict(list)
    for item in items:
        sessions[item.session if item.kind == "turn" else item.key].append(item)
    return list(chain.from_iterable(sessions.values()))
