"""Inclusion groups: of the entries of a group that match in one step, one is let through.

In turn: sticky members beat the rest, the best score beats lower ones, a group that has fired is
closed, an override wins by order, and last a weighted draw decides.
"""

import itertools
from collections.abc import Callable, Collection, Iterable

from tavkit.base import javascript
from tavkit.lore.entries import AND_ALL, AND_ANY, Entry, by_order
from tavkit.lore.matching import Haystack
from tavkit.lore.timers import Timers

_WEIGHT = 100


class Contest:
    """The groups of one step. `left` keeps the order of the entries; `lost` says why not."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.left = dict.fromkeys(entries)
        self.lost: dict[Entry, str] = {}
        groups: dict[str, list[Entry]] = {}
        for entry in self.left:
            for name in entry.groups:
                groups.setdefault(name, []).append(entry)
        self._groups = {name: groups[name] for name in javascript.ordered_keys(groups)}

    def decide(
        self, timers: Timers, haystack: Haystack, closed: Collection[str], roll: Callable[[], float]
    ) -> None:
        """`closed` holds the `group` field, unsplit, of each entry that has fired."""
        held = {name for name in self._groups if self._by_timers(name, timers)}
        contested = {name: group for name, group in self._groups.items() if name not in held}
        for name, members in contested.items():
            self._by_score(name, members, haystack)
        for name, members in contested.items():
            if name in closed:
                self._drop(members, f"its group {name!r} has already fired")
            elif len(members) > 1 and (winner := _winner(members, roll)):
                how = "by priority" if winner.data.get("groupOverride") else "in the draw"
                losers = [entry for entry in members if entry is not winner]
                self._drop(losers, f"lost group {name!r} to {winner.name} {how}")

    def _by_timers(self, name: str, timers: Timers) -> bool:
        members = self._groups[name]
        sticky = next(filter(timers.sticky.__contains__, members), None)
        if sticky:
            losers = [entry for entry in members if entry not in timers.sticky]
            self._drop(losers, f"lost group {name!r} to {sticky.name}, which is sticky")
        cooling = [entry for entry in members if entry in timers.cooling]
        self._drop(cooling, f"is sticky, but in group {name!r} its cooldown counts")
        return sticky is not None

    def _by_score(self, name: str, members: list[Entry], haystack: Haystack) -> None:
        everywhere = haystack.library.settings.use_group_scoring
        scored = [entry for entry in members if entry.get("useGroupScoring", everywhere)]
        if not scored:
            return
        scores = {entry: _score(entry, haystack) for entry in members}
        best = max(scores.values())
        losers = [entry for entry in scored if scores[entry] < best]
        for entry in losers:
            self._drop([entry], f"lost group {name!r} with a score of {scores[entry]} to {best}")
        members[:] = itertools.filterfalse(set(losers).__contains__, members)

    def _drop(self, losers: Iterable[Entry], why: str) -> None:
        for loser in losers:
            if loser in self.left:
                del self.left[loser]
                self.lost[loser] = why
            elif self.left:
                bystander, _ = self.left.popitem()
                self.lost[bystander] = (
                    f"{loser.name} lost in two groups, "
                    "and then SillyTavern drops the step's last entry as well"
                )


def _score(entry: Entry, haystack: Haystack) -> int:
    """How many of its keys match. They are taken as written: not trimmed, macros not expanded."""
    lens = haystack.lens(entry)

    def hits(keys: list[str]) -> int:
        return sum(haystack.find(key, entry, lens) is not None for key in keys)

    secondary = entry.data.get("keysecondary") or []
    extra, logic = hits(secondary), entry.data.get("selectiveLogic")
    counts = logic == AND_ANY or (logic == AND_ALL and extra == len(secondary))
    return hits(entry.keys) + extra * counts if entry.keys else 0


def _winner(members: list[Entry], roll: Callable[[], float]) -> Entry | None:
    if overriding := by_order(entry for entry in members if entry.data.get("groupOverride")):
        return overriding[0]
    marks = list(itertools.accumulate(entry.number("groupWeight", _WEIGHT) for entry in members))
    drawn = roll() * marks[-1]
    return next((entry for entry, mark in zip(members, marks, strict=True) if drawn <= mark), None)
