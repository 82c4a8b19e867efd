"""One scope of memory, as seen from one head. Nothing read through it is from another.

In a story an item is visible when its layer is, unless a visible item hides it.
"""

from collections.abc import Collection, Container, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from sqlite3 import Connection
from typing import Any

from tavkit.base import jsonio
from tavkit.recall import bits
from tavkit.recall.items import KIND, KINDS, Item, Scope
from tavkit.store import postings
from tavkit.store.database import snapshot
from tavkit.store.postings import as_list

SPAN = 1 << 32  # The rows of one scope.
POSITION = f"row & {SPAN - 1}"
IN_SCOPE = "row BETWEEN :first AND :last"
LISTED = "(SELECT value FROM json_each(:list))"
ROWS_LISTED = "(SELECT :first + value FROM json_each(:list))"

_COLUMNS = ", ".join((*Item._fields[:-1], POSITION))


class Memory:
    """Where to read and write. A story has the `layers` that it sees, and a `layer` to write."""

    def __init__(
        self,
        db: Connection,
        scope: Scope,
        layers: Collection[int] | None = None,
        layer: int | None = None,
    ) -> None:
        self.db, self.scope, self.layers, self.layer = db, scope, layers, layer

    @contextmanager
    def reading(self) -> Iterator["Shelf"]:
        with snapshot(self.db):
            yield Shelf(self)


def scopes(db: Connection) -> list[Scope]:
    rows = db.execute("SELECT user, agent, workspace, story FROM scopes ORDER BY 1, 2, 3, 4")
    return [Scope(*row) for row in rows]


class Shelf:
    """A memory as it is now, and the ranker's `Index`. After a write, take a new one."""

    def __init__(self, memory: Memory) -> None:
        self.memory, self.db = memory, memory.db
        query = "SELECT id, size FROM scopes WHERE (user, agent, workspace, story) = (?, ?, ?, ?)"
        row = self.db.execute(query, memory.scope).fetchone() or (0, 0)  # No scope has the id 0.
        self.id: int = row[0]
        self.size: int = row[1]
        self.first = self.id * SPAN

    def run(self, statement: str, values: Iterable[object] = (), **named: object) -> Any:
        """Run a statement that may use :scope, its rows :first to :last, and `values` as :list."""
        scope = {"scope": self.id, "first": self.first, "last": self.first + SPAN - 1}
        return self.db.execute(statement, scope | named | {"list": as_list(values)})

    @cached_property
    def visible(self) -> int:
        if self.memory.layers is None:
            return self.holding(*(KIND + kind for kind in KINDS))
        return bits.from_positions(self._layer_of, self.size)

    def holding(self, *terms: str) -> int:
        found = postings.holding(self.db, self.id, terms, self.size) if terms else 0
        return found if self.memory.layers is None else found & self.visible

    def counts(self, terms: Collection[str]) -> dict[str, int]:
        counts = postings.counts(self.db, self.id, terms)
        if self.memory.layers is None:
            return counts
        return {term: count for term in counts if (count := self.holding(term).bit_count())}

    def labels(self, prefix: str) -> list[str]:
        return postings.labels(self.db, self.id, prefix)

    def items(self, positions: Iterable[int]) -> list[Item]:
        """The visible items at some positions, oldest first."""
        seen = [p for p in positions if 0 <= p < self.size and self.sees(p)]
        return self.select(f"row IN {ROWS_LISTED}", seen)

    def each(self, some: int) -> Iterator[Item]:
        """A set of items of any size, oldest first."""
        positions = bits.oldest_first(some)
        for start in range(0, len(positions), 1000):
            yield from self.items(positions[start : start + 1000])

    def versions(self, keys: Iterable[int]) -> list[Item]:
        """The items with these keys, on every branch."""
        rows = f"""SELECT row FROM json_each(:list) CROSS JOIN items INDEXED BY items_by_key
            ON items.key = value AND {IN_SCOPE}"""
        return self.select(f"row IN ({rows})", sorted(keys))  # In order, they share pages.

    def with_keys(self, keys: Iterable[int]) -> dict[int, Item]:
        return {item.key: item for item in self.versions(keys) if self.sees(item.position)}

    def with_ref(self, ref: str) -> list[Item]:
        found = self.select(f"CAST(ref AS TEXT) = :ref AND {IN_SCOPE}", ref=ref)
        return [item for item in found if self.sees(item.position)]

    def of_layers(self, layers: Iterable[int]) -> list[Item]:
        condition = f"layer IS NOT NULL AND layer IN {LISTED} AND {IN_SCOPE}"
        return self.select(condition, layers, using="items_in_layers")

    def select(
        self, condition: str, values: Iterable[object] = (), using: str = "", **named: object
    ) -> list[Item]:
        table = f"items INDEXED BY {using}" if using else "items"
        query = f"SELECT {_COLUMNS} FROM {table} WHERE {condition} ORDER BY row"
        return list(map(Item._make, self.run(query, values, **named)))

    def neighbours(self, turn: Item, step: int, count: int) -> list[int]:
        row = self.first + turn.position
        ends = (row + 1, self.first + SPAN - 1) if step > 0 else (self.first, row - 1)
        query = f"""SELECT {POSITION} FROM items INDEXED BY turns_by_session
            WHERE kind = 'turn' AND session IS ? AND row BETWEEN ? AND ?
            ORDER BY row {"ASC" if step > 0 else "DESC"}"""
        rows = self.db.execute(query, (turn.session, *ends))
        return list(islice((position for (position,) in rows if self.sees(position)), count))

    def latest_turns(self, like: Item | None, count: int = 50) -> list[Item]:
        """The last turns of another's session, or of the scope, newest first."""
        if like:
            return self.items(self.neighbours(like._replace(position=self.size), -1, count))[::-1]
        return self.items(islice(bits.newest_first(self.holding(KIND + "turn")), count))[::-1]

    def in_session(self, session: str, since: int) -> int:
        query = f"""SELECT {POSITION} FROM items INDEXED BY turns_by_session WHERE kind = 'turn'
            AND session = :session AND {IN_SCOPE} AND coalesce(time, :since) >= :since"""
        return self.as_set(self.run(query, session=session, since=since))

    def with_refs(self, session: object, refs: Container[object]) -> int:
        query = f"""SELECT {POSITION}, ref FROM items INDEXED BY turns_by_session
            WHERE kind = 'turn' AND session IS :session AND {IN_SCOPE}"""
        rows = self.run(query, session=session)
        return self.as_set((position,) for position, ref in rows if ref in refs)

    def in_layers(self, layers: Container[int]) -> int:
        inside = [position for position, layer in self._layer_of.items() if layer in layers]
        return bits.from_positions(inside, self.size)

    def unsummarised(self, kind: str) -> int:
        """The turns that are in no episode, or the notes that were not merged into another."""
        summaries = bits.newest_first(self.holding(KIND + ("episode" if kind == "turn" else kind)))
        query = f"""SELECT {POSITION} FROM sources CROSS JOIN items INDEXED BY items_by_key
            ON key = source AND {IN_SCOPE} WHERE summary IN {ROWS_LISTED}"""
        return bits.without(self.holding(KIND + kind), self.as_set(self.run(query, summaries)))

    def derived(self, keys: Collection[int]) -> list[Item]:
        """The summaries of these keys, and the summaries of those, on every branch."""
        found: dict[int, Item] = {}
        condition = f"""row IN (SELECT summary FROM sources INDEXED BY sources_by_key
            WHERE source IN {LISTED} AND summary BETWEEN :first AND :last)"""
        while new := [s for s in self.select(condition, keys) if s.position not in found]:
            found.update((summary.position, summary) for summary in new)
            keys = [summary.key for summary in new]
        return list(found.values())

    def forgotten(self, among: Iterable[int] | None = None) -> set[int]:
        query = "SELECT key FROM forgotten WHERE scope = :scope"
        if among is not None and self.run(query).fetchone():  # Mostly there is none to look for.
            return {key for (key,) in self.run(f"{query} AND key IN {LISTED}", among)}
        return {key for (key,) in self.run(query)}

    def is_indexed(self) -> bool:
        """Whether the index knows of every stored item, and of no other."""
        return (
            self.as_set(self.run(f"SELECT {POSITION} FROM items WHERE {IN_SCOPE}")) == self.visible
        )

    def sees(self, position: int) -> bool:
        return self.memory.layers is None or position in self._layer_of

    @cached_property
    def _layer_of(self) -> dict[int, int]:
        """The layer of each item that is visible in a story."""
        query = f"""SELECT json_group_array({POSITION}), json_group_array(layer),
            json_group_array(json_array(layer, json(CAST(hides AS TEXT))))
                FILTER (WHERE hides IS NOT NULL)
            FROM items INDEXED BY items_in_layers WHERE layer IS NOT NULL AND {IN_SCOPE}"""
        positions, layers, hiding = map(jsonio.loads_fast, self.run(query).fetchone())
        seen = {*(self.memory.layers or ()), self.memory.layer}
        found = {p: layer for p, layer in zip(positions, layers, strict=True) if layer in seen}
        for layer, hidden in hiding:
            for position in hidden if layer in seen else ():
                found.pop(position, None)
        return found

    def as_set(self, rows: Iterable[tuple[int]]) -> int:
        return bits.from_positions([position for (position,) in rows], self.size)
