"""The scan: steps over the entries until nothing more can fire.

The first step reads the chat. A recursion step also reads what has fired, and a deepening step,
made while too few entries have fired, reads one more message. A step judges only the entries
that the key index has woken, so its time does not depend on the size of the book.
"""

import copy
from collections.abc import Collection, Iterable, Iterator
from operator import attrgetter
from typing import Any

from tavkit.base import shapes
from tavkit.base.jsonio import Json
from tavkit.lore import placement
from tavkit.lore.budget import Budget
from tavkit.lore.entries import Entry, entry_id
from tavkit.lore.generation import Generation
from tavkit.lore.history import Chat
from tavkit.lore.judging import Judge
from tavkit.lore.library import Library
from tavkit.lore.matching import FIELD, NOTE, SOURCES, Haystack, Piece
from tavkit.lore.timers import Timers
from tavkit.lore.verdicts import Verdict
from tavkit.scene import Scene

_FIRST, _RECURSION, _DEEPENING = "first", "recursion", "deepening"


class Activation:
    """The result of a scan."""

    def __init__(self, scan: "Scan", explain: bool) -> None:
        fired = scan.fired.values()
        # The text of each entry that fired, in order of activation, before regex scripts.
        self.contents = {entry: scan.contents[entry] for entry in fired if not entry.fact}
        self.placed = placement.place(self.contents, scan.generation.scripts)
        self._positions = {item.entry: placement.POSITIONS[item.position] for item in self.placed}
        self.facts = [entry.fact for entry in sorted(fired, key=attrgetter("rank")) if entry.fact]
        self.timers = scan.timers.state
        self.budget, self.overflowed = scan.budget.limit, scan.budget.overflowed
        self.verdicts = scan.verdicts  # Of the entries that were judged; once explained, of all.
        self._scan = scan
        self.explanation = self.explain() if explain else None

    def explain(self) -> list[Json]:
        """Give every entry a verdict. Call it once, and only if the scan was not asked to."""
        from tavkit.lore.explain import explanation

        return explanation(self._scan, self)

    def at(self, position: int) -> list[placement.Placed]:
        return [item for item in self.placed if item.position == position]

    def reference(self, entry: Entry) -> Json:
        """An entry's names, and where its text went."""
        return entry.reference() | {"position": self._positions.get(entry)}

    def to_json(self) -> Json:
        return {
            "activated": [self.reference(entry) for entry in self.contents],
            **placement.to_json(self.placed),
            **({"world": self.facts} if self.facts else {}),
            "timers": self.timers,
            "budget": {"tokens": int(self.budget), "overflowed": self.overflowed},
            **({} if self.explanation is None else {"explain": self.explanation}),
        }


def activate(
    source: Scene | Generation,
    explain: bool = False,
    *,
    forced: Collection[tuple[str, Any]] = (),
    library: Library | None = None,
) -> Activation:
    """Scan a scene. `forced` names entries by book and uid; `library` stands in for its books."""
    generation = source if isinstance(source, Generation) else Generation(source)
    scan = Scan(generation, library or Library(generation.scene), forced)
    scan.run()
    return Activation(scan, explain)


def replay(
    scene: Scene, lengths: Iterable[int], explain: bool = False, *, library: Library | None = None
) -> Iterator[Activation]:
    """Scan the first so many messages of the chat, in turn. Timers and variables carry over."""
    library, chat, turn = library or Library(scene), Chat(scene.chat), copy.copy(scene)
    turn.random = scene.random  # One run of dice for all turns.
    for length in lengths:
        turn.chat = chat.first(length)
        activation = activate(turn, explain, library=library)
        turn.record = turn.record | {"timers": activation.timers}
        yield activation


def trigger(scene: Scene, explain: bool = False) -> Json:
    """The result of one scan, or of one for each number in the record's `turns`."""
    shapes.check(scene.record, {"turns": [int]})
    if (turns := scene.record.get("turns")) is None:
        return activate(scene, explain).to_json()
    lengths = (len(range(len(scene.chat))[:count]) for count in turns)
    return {"turns": [activation.to_json() for activation in replay(scene, lengths, explain)]}


class Scan:
    def __init__(
        self, generation: Generation, library: Library, forced: Collection[tuple[str, Any]]
    ) -> None:
        scene, history = generation.scene, generation.history
        self.generation, self.library, self.settings = generation, library, library.settings
        self.haystack = Haystack(library, history, scene.js)
        for kind, texts in (
            (FIELD, {name: generation.fields[name] for name in SOURCES.values()}),
            (NOTE, generation.scanned_notes()),
        ):
            for name in filter(texts.get, texts):
                self.haystack.add(Piece(kind, name, texts[name]))
        given = scene.record.get("timers")
        stored = scene.chat_metadata.get("timedWorldInfo") or {}
        self.timers = Timers(stored if given is None else given, library, len(history))
        self.budget = Budget(self.settings, generation.context, scene.tokenizer)
        called = {entry for name in forced for entry in library.named(entry_id(*name))}
        self.judge = Judge(generation, self.haystack, self.timers, called)
        self.fired: dict[str, Entry] = {}
        self.contents: dict[Entry, str] = {}
        self.verdicts: dict[Entry, Verdict] = {}
        self.step = 0
        self.out_of_steps = False
        self._levels = list(library.levels) or [0]
        self._pending: set[Entry] = set()
        self.met: set[Entry] = set()
        self._closed_groups: set[str] = set()
        self._first_losses: dict[Entry, Verdict] = {}
        self._wake([*library.restless, *self.timers.sticky, *called])

    @property
    def level(self) -> float:
        """The highest `delayUntilRecursion` that a recursion step lets through."""
        return self._levels[0]

    def run(self) -> None:
        kind: str | None = _FIRST
        most = self.settings.max_recursion_steps
        while kind:
            if most and self.step >= most:
                self.out_of_steps = True
                break
            admitted = self._admit(self._without_group_losers(self._match(kind)))
            passed_on = [entry for entry in admitted if not entry.data.get("preventRecursion")]
            if kind := self._next_kind(kind, bool(passed_on)):
                self._pass_on(passed_on)
            self.step += 1
        self.timers.start(self.fired.values())

    def _wake(self, entries: Iterable[Entry]) -> None:
        for entry in set(entries) - self.met:
            self.met.add(entry)
            if verdict := self.judge.barred(entry):
                self.verdicts[entry] = verdict
            else:
                self._pending.add(entry)

    def _match(self, kind: str) -> list[Entry]:
        """The entries that match in this step: sticky ones first, then by rank."""
        self._wake(self.haystack.woken)
        self.haystack.woken.clear()
        self.haystack.recursion = kind != _DEEPENING
        level = self.level if kind == _RECURSION else None
        judged: dict[Entry, Verdict | None] = {}
        for entry in sorted(self._pending, key=attrgetter("rank")):
            if entry.id in self.fired:
                self._pending.remove(entry)
            elif waiting := self.judge.waiting(entry, level):
                self.verdicts.setdefault(entry, waiting)
            else:
                judged[entry] = self.judge.unconditional(entry)
        self.haystack.prepare(entry for entry, verdict in judged.items() if not verdict)
        matched = []
        for entry, known in judged.items():
            if verdict := known or self.judge.by_keys(entry):
                verdict.step = self.step
                self.verdicts[entry] = verdict
                matched += [entry] * verdict.fired
        return sorted(
            matched, key=lambda e: (e not in self.timers.sticky, e not in self.judge.forced)
        )

    def _without_group_losers(self, matched: list[Entry]) -> list[Entry]:
        if not any(entry.data.get("group") for entry in matched):
            return matched
        from tavkit.lore.groups import Contest

        contest = Contest(matched)
        contest.decide(self.timers, self.haystack, self._closed_groups, self._roll)
        for entry, why in contest.lost.items():
            self.verdicts[entry].overrule("group", why)
            # A loser matches again in later steps, only to find its group closed.
            self.verdicts[entry] = self._first_losses.setdefault(entry, self.verdicts[entry])
        return list(contest.left)

    def _admit(self, entries: list[Entry]) -> list[Entry]:
        """Fire the entries that pass their roll and fit. Return all that did not fail a roll."""
        admitted = []
        for entry in entries:
            limited = not entry.data.get("ignoreBudget")
            if not (limited and self.budget.overflowed):
                if not self._passes_roll(entry):
                    self.verdicts[entry].overrule("probability", entry.chance)
                    self._pending.remove(entry)
                    continue
                self._expand(entry, limited)
            if limited and self.budget.overflowed:
                self.verdicts[entry].overrule("budget", self.budget.limit)
            else:
                self.fired[entry.id] = entry
                self._closed_groups.add(str(entry.data.get("group") or ""))
            admitted.append(entry)
        return admitted

    def _passes_roll(self, entry: Entry) -> bool:
        certain = entry.chance == 100 or entry in self.timers.sticky
        return certain or self._roll() * 100 <= entry.chance

    def _roll(self) -> float:
        return self.generation.scene.random.random()

    def _expand(self, entry: Entry, limited: bool) -> None:
        if entry.fact:  # Facts are sent as they stand, within a budget of their own.
            self.contents[entry] = entry.content
            return
        self.contents[entry] = self.generation.macros.expand(entry.content, label=entry.label)
        self.budget.charge(self.contents[entry])
        if limited:
            self.budget.check()

    def _next_kind(self, kind: str, has_news: bool) -> str | None:
        settings, haystack = self.settings, self.haystack
        if not self.budget.overflowed:
            # What a deepening step found is hidden from it, so a recursion follows each.
            if settings.recursive and (has_news or (kind == _DEEPENING and haystack.entries)):
                return _RECURSION
            deepest = len(self.generation.history)
            if settings.min_activations_depth_max > 0:
                deepest = min(deepest, int(settings.min_activations_depth_max))
            if len(self.fired) < settings.min_activations and haystack.depth <= deepest:
                haystack.deepen()
                return _DEEPENING
        if len(self._levels) == 1:
            return None
        del self._levels[0]
        return _RECURSION

    def _pass_on(self, entries: list[Entry]) -> None:
        contents = {entry: self.contents.get(entry, entry.content) for entry in entries}
        if "\n".join(contents.values()):
            self.haystack.add_entries(contents.items())
        self.budget.next_step("\n".join(text for entry, text in contents.items() if not entry.fact))
