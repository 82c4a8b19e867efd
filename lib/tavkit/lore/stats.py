"""Whole chats replayed: one scan before each reply, as it was made when the reply was written."""

import copy
import functools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from tavkit.base.jsonio import Json
from tavkit.lore.entries import Entry
from tavkit.lore.library import Library
from tavkit.lore.scan import Activation, replay
from tavkit.scene import Scene


def turns_of(chat: Sequence[Json]) -> list[int]:
    """The chat's length at each scan: before each reply but the greeting, and at an open end."""
    visible = [at for at, message in enumerate(chat) if not message.get("is_system")]
    replies = [at for at in visible if at and not chat[at].get("is_user")]
    return replies + [len(chat)] * bool(visible and chat[visible[-1]].get("is_user"))


def from_the_start(scene: Scene) -> Scene:
    """The scene without the timers that its chat ended with."""
    fresh = copy.copy(scene)
    fresh.record = scene.record | {"timers": {}}
    return fresh


class Stats:
    """Counts over any number of chats. An entry is known by its book and uid."""

    def __init__(self) -> None:
        self.turns = 0
        self._entries: dict[str, Entry] = {}
        self._fires: Counter[str] = Counter()
        self._tokens: Counter[str] = Counter()
        self._cut: Counter[str] = Counter()
        self._over_budget: list[Json] = []

    def replay(
        self, scene: Scene, name: str, progress: Callable[[list[int]], Iterable[int]] = iter
    ) -> None:
        """Count the turns of a scene's chat."""
        library, turns = Library(scene), turns_of(scene.chat)
        self._entries |= {entry.id: entry for entry in library.entries if not entry.fact}
        count = functools.cache(scene.tokenizer.count)
        scans = replay(from_the_start(scene), turns, library=library)
        for length, activation in zip(progress(turns), scans, strict=True):
            self.turns += 1
            self._fires.update(entry.id for entry in activation.contents)
            for item in activation.placed:
                self._tokens[item.entry.id] += count(item.text)
            if activation.overflowed:
                self._note_overflow(activation, {"chat": name, "messages": length})

    def to_json(self) -> Json:
        entries = sorted(self._entries.values(), key=lambda entry: -self._tokens[entry.id])
        return {
            "turns": self.turns,
            "tokens": self._tokens.total(),
            "entries": [self._row(entry) for entry in entries if not entry.disabled],
            "dead": [e.reference() for e in entries if not (e.disabled or self._fires[e.id])],
            "over_budget": self._over_budget,
        }

    def _note_overflow(self, activation: Activation, turn: Json) -> None:
        cut = [e for e, verdict in activation.verdicts.items() if verdict.reason == "budget"]
        self._cut.update(entry.id for entry in cut)
        names = [{"book": entry.book, "uid": entry.uid} for entry in cut]
        self._over_budget.append(turn | {"budget": int(activation.budget), "cut": names})

    def _row(self, entry: Entry) -> Json:
        fires = self._fires[entry.id]
        return entry.reference() | {
            "fires": fires,
            "share": round(fires / self.turns, 4) if self.turns else 0,
            "tokens": self._tokens[entry.id],
            "cut": self._cut[entry.id],
        }
