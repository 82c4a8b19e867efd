"""Faults in a book that show without a chat. A rule yields the field at fault and what is wrong."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from tavkit.base import shapes
from tavkit.base.errors import Finding, Severity, TavError
from tavkit.base.jsonio import pointer
from tavkit.lore import key_lint, placement
from tavkit.lore.budget import Budget
from tavkit.lore.entries import AND_ALL, NOT_ALL, NOT_ANY, Entry
from tavkit.lore.key_lint import Faults, Keys
from tavkit.lore.library import Library
from tavkit.lore.links import is_usable, links
from tavkit.scene import TYPES, Scene

_AVALANCHE = 20  # Entries that one entry pulls in, directly or not, before it is reported.
_AVALANCHES_SHOWN = 5

_NUMBERS = "order position depth role probability selectiveLogic groupWeight scanDepth"
_SWITCHES = (
    "constant selective disable useProbability groupOverride useGroupScoring caseSensitive "
    "matchWholeWords excludeRecursion preventRecursion ignoreBudget"
)
_SHAPES: dict[str, Any] = {
    **dict.fromkeys(f"{_NUMBERS} sticky cooldown delay".split(), shapes.NUMBER),
    **dict.fromkeys(_SWITCHES.split(), bool),
    "delayUntilRecursion": (bool, int),
    "group": str,
    "outletName": str,
    "triggers": [str],
    "characterFilter": {"names": [str], "tags": [str]},
}


class Book:
    """What the rules share."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.library = scene, Library(scene)
        self.settings = self.library.settings
        self.entries = [entry for entry in self.library.entries if is_usable(entry)]
        self.keys = Keys(self.library, self.entries, scene.js)
        self.ids = Counter(entry.id for entry in self.entries)

    @cached_property
    def pulls(self) -> dict[Entry, list[Entry]]:
        """The entries that each one is sure to pull in."""
        found: dict[Entry, list[Entry]] = {}
        for link in links(self.library, self.scene.js):
            if not link.conditional:
                found.setdefault(link.source, []).append(link.target)
        return found

    @cached_property
    def avalanches(self) -> dict[Entry, int]:
        """How many entries the worst pull in. In a tangled book, nearly all would qualify."""
        hubs = sorted(self.pulls, key=lambda entry: -len(self.pulls[entry]))
        found: dict[Entry, int] = {}
        for entry in hubs:
            if len(found) < _AVALANCHES_SHOWN and self._reach(entry, _AVALANCHE) >= _AVALANCHE:
                found[entry] = self._reach(entry, len(self.entries))
        return found

    def _reach(self, start: Entry, enough: int) -> int:
        seen, front = {start}, [start]
        steps = self.settings.max_recursion_steps or len(self.entries)
        while front and len(seen) <= enough and (steps := steps - 1) > 0:
            front = list({to for entry in front for to in self.pulls.get(entry, ())} - seen)
            seen.update(front)
        return len(seen) - 1


def _wrong_type(entry: Entry, book: Book) -> Faults:
    for field, shape in _SHAPES.items():
        try:
            if entry.data.get(field) is not None and type(entry.data[field]) is not shape:
                shapes.check(entry.data[field], shape)
        except TavError as error:
            yield field, f"{field}{error.place} {error.cause}"


def _never_fires(entry: Entry, book: Book) -> Faults:
    triggers, recursive = entry.data.get("triggers"), book.settings.recursive
    if not entry.chance > 0:
        yield "probability", "can never fire: it must roll, and has no probability above 0"
    if triggers and isinstance(triggers, list) and not any(kind in triggers for kind in TYPES):
        yield "triggers", f"can never fire: none of its triggers is one of {', '.join(TYPES)}"
    if entry.data.get("delayUntilRecursion"):
        if recursive and entry.data.get("excludeRecursion"):
            yield (
                "excludeRecursion",
                "can never fire: it waits for recursion and is excluded from it",
            )
        if not recursive and len(book.library.levels) == 1:
            yield "delayUntilRecursion", "can never fire: it waits for recursion, which is off"
    if any(entry.keys) and not entry.constant:
        yield from _keys_never_pass(entry, book)


def _keys_never_pass(entry: Entry, book: Book) -> Faults:
    if not book.keys.lens(entry).depth and not book.settings.min_activations:
        yield "scanDepth", "can never fire: at a scan depth of 0 it sees no text"
    if not (secondary := entry.secondary_keys):
        return
    if entry.logic not in range(AND_ALL + 1):
        yield "selectiveLogic", "can never fire: its selectiveLogic is not 0, 1, 2 or 3"
    elif entry.logic in (NOT_ANY, NOT_ALL):
        enough = any if entry.logic == NOT_ANY else all
        implies = book.keys.implies
        if all(enough(implies(entry, key, other) for other in secondary) for key in entry.keys):
            yield "keysecondary", "can never fire: each key holds the secondary keys that forbid it"


def _keyless(entry: Entry, book: Book) -> Faults:
    # An empty entry is a heading, and a vectorized one is found by meaning.
    waiting = entry.content.strip() and not entry.constant and not entry.data.get("vectorized")
    if waiting and not any(entry.keys):
        yield "key", "can never fire: it has no keys and is not constant"


def _too_large(entry: Entry, book: Book) -> Faults:
    scene = book.scene
    # The default context is tiny, so only a size that the user gave is held against an entry.
    if (scene.max_context or book.settings.budget_cap) and not entry.data.get("ignoreBudget"):
        context = scene.max_context or book.settings.budget_cap * 100
        budget = Budget(book.settings, context, scene.tokenizer)
        budget.charge(entry.content)
        budget.check()
        if budget.overflowed:
            yield "content", f"can never fire: alone it fills the budget of {budget.limit:g} tokens"


def _not_sent(entry: Entry, book: Book) -> Faults:
    if not entry.content.strip():
        if (entry.constant or entry.keys) and not entry.data.get("automationId"):
            yield "content", "sends nothing: its text is empty"
    elif fault := placement.homeless(entry):
        yield "position", f"sends nothing: {fault}"


def _duplicate_uid(entry: Entry, book: Book) -> Faults:
    if book.ids[entry.id] > 1:
        yield "uid", "shares its uid with another entry, and only one of them can be sent"


def _avalanche(entry: Entry, book: Book) -> Faults:
    if reach := book.avalanches.get(entry):
        counts = f"{reach} of the {len(book.entries)} entries, {len(book.pulls[entry])} directly"
        yield "content", f"pulls in {counts}. Set preventRecursion, or limit the recursion steps"


def _of_keys(rule: Callable[[Entry, Keys], Faults]) -> Callable[[Entry, Book], Faults]:
    return lambda entry, book: iter(()) if entry.constant else rule(entry, book.keys)


RULES: tuple[tuple[str, Severity, Callable[[Entry, Book], Faults]], ...] = (
    ("never-fires", "error", _never_fires),
    ("too-large", "error", _too_large),
    ("invalid-regex", "error", _of_keys(key_lint.invalid_regex)),
    ("duplicate-uid", "error", _duplicate_uid),
    ("wrong-type", "warning", _wrong_type),
    ("keyless", "warning", _keyless),
    ("not-sent", "warning", _not_sent),
    ("broad-key", "warning", _of_keys(key_lint.broad)),
    ("joined-keys", "warning", _of_keys(key_lint.joined)),
    ("whole-word", "warning", _of_keys(key_lint.whole_word_trap)),
    ("avalanche", "warning", _avalanche),
)


def lint(scene: Scene) -> Iterator[Finding]:
    """Check the entries of a scene's books that are switched on."""
    book = Book(scene)
    slots = {slot: at for one in scene.books for at, slot in enumerate(one.book["entries"])}
    for entry in sorted(book.entries, key=lambda entry: slots[entry.slot]):
        for code, severity, rule in RULES:
            for field, fault in rule(entry, book):
                place = pointer("entries", entry.slot, *field.split("/"))
                yield Finding(code, f'"{entry.title}": {fault}', severity, place)
