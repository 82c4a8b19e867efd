"""What the ranker asks of a store. An index shows one scope as seen from one head, and no more.

Sets of positions are integers, as in `bits`.
"""

from collections.abc import Collection, Container, Iterable
from typing import Protocol

from tavkit.base.times import to_millis
from tavkit.recall import bits
from tavkit.recall.items import DAY, KIND, ON_DAY, SPEAKER, TAG, Filters, Item


class Index(Protocol):
    size: int  # Every position is below it.

    @property
    def visible(self) -> int: ...

    def holding(self, *terms: str) -> int:
        """The items with any of these terms or labels."""

    def counts(self, terms: Collection[str]) -> dict[str, int]:
        """How many items hold each term. Terms that none holds are left out."""

    def labels(self, prefix: str) -> list[str]:
        """The values of one kind of label. Some may be on no visible item."""

    def items(self, positions: Iterable[int]) -> list[Item]: ...

    def neighbours(self, turn: Item, step: int, count: int) -> list[int]:
        """The next turns of a turn's session, going back (-1) or on (1)."""

    def in_session(self, session: str, since: int) -> int: ...

    def with_refs(self, session: object, refs: Container[object]) -> int:
        """The turns of a session that came in with these ids."""

    def in_layers(self, layers: Container[int]) -> int: ...


def passing(index: Index, filters: Filters, within: int) -> int:
    """Those of a set that pass the filters."""
    for prefix, values in ((KIND, filters.kinds), (SPEAKER, filters.speakers)):
        if values:
            within &= index.holding(*(prefix + value.casefold() for value in values))
    for tag in filters.tags:
        within &= index.holding(TAG + tag.casefold())
    if filters.skip_layers:
        skipped = index.in_layers(filters.skip_layers) & index.holding(KIND + "turn")
        within = bits.without(within, skipped)
    if filters.skip_session:
        within = bits.without(within, index.in_session(*filters.skip_session))
    if filters.since or filters.until:
        first = to_millis(filters.since) if filters.since else -(2**62)
        last = to_millis(filters.until) if filters.until else 2**62
        within = _between(index, first, last, within)
    return within


def on_days(index: Index, days: Iterable[int]) -> int:
    return index.holding(*(f"{ON_DAY}{day}" for day in days))


def _between(index: Index, first: int, last: int, within: int) -> int:
    """Labels settle the whole days, so only the two days at the ends are read."""
    ends = first // DAY, last // DAY
    whole = on_days(index, (d for d in map(int, index.labels(ON_DAY)) if ends[0] < d < ends[1]))
    doubtful = index.items(bits.newest_first(within & on_days(index, ends)))
    inside = [item.position for item in doubtful if first <= (item.time or 0) <= last]
    return within & whole | bits.from_positions(inside, index.size)
