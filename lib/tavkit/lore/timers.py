"""Sticky and cooldown timers, as the data that SillyTavern keeps in `timedWorldInfo`.

A timer counts messages, not turns: it runs from `start` until the chat has `end` messages. It is
dropped if the chat has not grown since it started, so a swipe or a rewind takes it back. It holds
a hash of its entry, and no longer applies once the entry is edited.
"""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from tavkit.base import javascript, shapes
from tavkit.base.jsonio import Json
from tavkit.lore.entries import Entry
from tavkit.lore.library import Library

STICKY, COOLDOWN = "sticky", "cooldown"


class Timers:
    def __init__(self, given: Any, library: Library, length: int) -> None:
        """Bring timers up to a chat of `length` messages."""
        shapes.check(given, {STICKY: dict, COOLDOWN: dict}, "timers")
        self.library, self.length = library, length
        self.state: Json = {
            kind: {name: t for name, t in (given.get(kind) or {}).items() if isinstance(t, dict)}
            for kind in (STICKY, COOLDOWN)
        }
        self.sticky: set[Entry] = set()
        self.cooling: set[Entry] = set()
        for entry, running in self._advance(STICKY):
            if running:
                self.sticky.add(entry)
            elif entry.data.get(COOLDOWN):
                # Protected, since it starts on this very turn and must outlast the next check.
                self.state[COOLDOWN][entry.id] = self._timer(COOLDOWN, entry, protected=True)
                self.cooling.add(entry)
        self.cooling.update(entry for entry, running in self._advance(COOLDOWN) if running)

    def start(self, fired: Iterable[Entry]) -> None:
        for entry in fired:
            for kind, timers in self.state.items():
                if entry.data.get(kind) and entry.id not in timers:
                    timers[entry.id] = self._timer(kind, entry, protected=False)

    def end_of(self, kind: str, entry: Entry) -> str:
        return javascript.string(self.state[kind].get(entry.id, {}).get("end", self.length))

    def _advance(self, kind: str) -> Iterator[tuple[Entry, bool]]:
        """Drop the timers that are over or void. Yield (entry, still running) for all but void."""
        for name, timer in list(self.state[kind].items()):
            start, end = (javascript.number(timer.get(field)) for field in ("start", "end"))
            entry = next((e for e in self.library.named(name) if _is_for(timer, e)), None)
            taken_back = self.length <= start and not timer.get("protected")
            void = taken_back or (entry is not None and not entry.data.get(kind))
            if void or self.length >= end:
                del self.state[kind][name]
            if entry and not void:
                yield entry, name in self.state[kind]

    def _timer(self, kind: str, entry: Entry, *, protected: bool) -> Json:
        span = entry.number(kind)  # The chat reaches an end of 2.5 when it has 3 messages.
        end = self.length + (math.ceil(span) if math.isfinite(span) else 0)
        return {"hash": entry.fingerprint, "start": self.length, "end": end, "protected": protected}


def _is_for(timer: Json, entry: Entry) -> bool:
    """A timer written by hand needs no hash."""
    return "hash" not in timer or str(timer["hash"]) == str(entry.fingerprint)
