"""The tests that one entry must pass in one step, in SillyTavern's order. Each gives a verdict."""

from collections.abc import Collection
from typing import Any

from tavkit.base import javascript
from tavkit.lore.entries import ACTIVATE, AND_ALL, AND_ANY, DONT_ACTIVATE, NOT_ALL, NOT_ANY, Entry
from tavkit.lore.generation import Generation
from tavkit.lore.matching import Haystack, Lens, Piece
from tavkit.lore.timers import COOLDOWN, STICKY, Timers
from tavkit.lore.verdicts import Verdict

# Logic: (the outcome of one key that settles it, whether the entry then passes, why it failed).
_LOGICS = {
    AND_ANY: (True, True, "none of its secondary keys is there (AND ANY)"),
    NOT_ALL: (False, True, "all of its secondary keys are there (NOT ALL)"),
    NOT_ANY: (True, False, 'its secondary key "{}" is there (NOT ANY)'),
    AND_ALL: (False, False, 'its secondary key "{}" is missing (AND ALL)'),
}


class Judge:
    def __init__(
        self, generation: Generation, haystack: Haystack, timers: Timers, forced: Collection[Entry]
    ) -> None:
        self.scene, self.macros = generation.scene, generation.macros
        self.haystack, self.timers, self.forced = haystack, timers, forced
        self.spelled: dict[str, str] = {}  # Keys as they last read, with macros expanded.

    def barred(self, entry: Entry) -> Verdict | None:
        """What shuts an entry out of the whole scan."""
        triggers = entry.data.get("triggers")
        if entry.disabled:
            return Verdict("disabled")
        if entry in self.haystack.library.replaced:
            return Verdict("replaced")
        if triggers and isinstance(triggers, list) and self.scene.type not in triggers:
            return Verdict("trigger", self.scene.type)
        if self._filtered_out(entry.data.get("characterFilter")):
            return Verdict("character-filter", self.scene.card["data"]["name"])
        if self.timers.length < entry.number("delay"):
            return Verdict("delay", entry.number("delay"))
        if entry in self.timers.cooling and entry not in self.timers.sticky:
            return Verdict("cooldown", self.timers.end_of(COOLDOWN, entry))
        if DONT_ACTIVATE in entry.decorators and ACTIVATE not in entry.decorators:
            return Verdict("dont-activate")
        return None

    def waiting(self, entry: Entry, level: float | None) -> Verdict | None:
        """What keeps an entry out of one step. `level` is None unless the step is a recursion."""
        if entry in self.timers.sticky:
            return None
        wanted = entry.number("delayUntilRecursion")
        if entry.data.get("delayUntilRecursion") and (level is None or wanted > level):
            return Verdict("delayed-until-recursion", wanted)
        recursing = level is not None and self.haystack.library.settings.recursive
        if recursing and entry.data.get("excludeRecursion"):
            return Verdict("excluded-from-recursion")
        return None

    def unconditional(self, entry: Entry) -> Verdict | None:
        """What fires an entry whatever its keys."""
        if ACTIVATE in entry.decorators:
            return Verdict("decorator")
        if entry in self.forced:
            return Verdict("forced")
        if entry.data.get("constant"):
            return Verdict("constant")
        if entry in self.timers.sticky:
            return Verdict("sticky", self.timers.end_of(STICKY, entry))
        return None

    def by_keys(self, entry: Entry) -> Verdict | None:
        """None if no primary key matches."""
        lens = self.haystack.lens(entry)
        for key in entry.keys:
            if piece := self._find(key, entry, lens):
                fault = self._secondary_fault(entry, lens)
                return Verdict("secondary" if fault else "key", fault, key, piece)
        return None

    def _secondary_fault(self, entry: Entry, lens: Lens) -> str:
        if not entry.secondary_keys:
            return ""
        if entry.logic not in (AND_ANY, NOT_ALL, NOT_ANY, AND_ALL):
            return f"its selectiveLogic {entry.logic!r} is unknown"
        settling, passes, fault = _LOGICS[entry.logic]
        for key in entry.secondary_keys:
            if bool(self._find(key, entry, lens)) == settling:
                return "" if passes else fault.format(key)
        return fault if passes else ""

    def _find(self, key: str, entry: Entry, lens: Lens) -> Piece | None:
        text = self.spelled[key] = self.macros.expand(key, label=entry.label)
        return self.haystack.find(javascript.trim(text), entry, lens) if text else None

    def _filtered_out(self, wanted: Any) -> bool:
        if not isinstance(wanted, dict):
            return False
        own = {"names": [self.scene.card["data"]["name"]], "tags": self.scene.character_tags}
        return any(
            any(item in wanted[field] for item in items) == bool(wanted.get("isExclude"))
            for field, items in own.items()
            if wanted.get(field) and isinstance(wanted[field], (list, str))
        )
