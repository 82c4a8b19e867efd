"""Entries that pull in a large part of their book. A tangle is told once, by its busiest entry."""

import math
from collections.abc import Collection, Iterable
from typing import NamedTuple

from tavkit.lore.entries import Entry
from tavkit.lore.links import Link

# An avalanche is of half the book, but no fewer and no more than so many entries are asked for.
_FEWEST, _MOST = 10, 20
_TOLD = 10  # Each takes a walk over the whole book.


class Avalanche(NamedTuple):
    direct: int
    in_all: int


def avalanches(links: Iterable[Link], size: int, max_steps: float) -> dict[Entry, Avalanche]:
    """Only links that are sure to fire count. `size` is the number of entries in the book."""
    pulls: dict[Entry, list[Entry]] = {}
    for link in links:
        if not link.conditional:
            pulls.setdefault(link.source, []).append(link.target)

    def reached(start: Entry, but: Collection[Entry] = (), enough: float = math.inf) -> set[Entry]:
        seen, front, steps = {start}, {start}, max_steps or math.inf
        while front and len(seen) <= enough and (steps := steps - 1) > 0:
            front = {to for entry in front for to in pulls.get(entry, ()) if to not in but} - seen
            seen |= front
        return seen - {start}

    least = min(max(size // 2, _FEWEST), _MOST)
    found: dict[Entry, Avalanche] = {}
    buried: set[Entry] = set()
    for hub in sorted(pulls, key=lambda entry: -len(pulls[entry])):
        if len(found) < _TOLD and len(reached(hub, buried, least)) >= least:
            pulled = reached(hub)
            found[hub] = Avalanche(len(pulls[hub]), len(pulled))
            buried |= pulled | {hub}
    return found
