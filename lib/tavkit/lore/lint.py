"""Faults in a book that show without a chat. A rule yields the field at fault and what is wrong."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from tavkit.base import shapes
from tavkit.base.errors import Finding, Severity, TavError
from tavkit.base.jsonio import pointer
from tavkit.lore import key_lint, placement
from tavkit.lore.avalanches import Avalanche, avalanches
from tavkit.lore.budget import Budget
from tavkit.lore.entries import AND_ALL, NOT_ALL, NOT_ANY, Entry
from tavkit.lore.key_lint import Faults, Keys
from tavkit.lore.library import Library
from tavkit.lore.links import is_usable, links
from tavkit.scene import TYPES, Scene
from tavkit.templates.entries import is_special

_RISU_FOLDER = "\uf000folder:"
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
    def avalanches(self) -> dict[Entry, Avalanche]:
        found = links(self.library, self.scene.js)
        return avalanches(found, len(self.entries), self.settings.max_recursion_steps)

    @cached_property
    def unplaced(self) -> list[Entry]:
        """The entries without a position, as in a book from before there was a choice."""
        return [e for e in self.entries if "position" not in e.data and e.content.strip()]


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
    if waiting and not any(entry.keys) and not is_special(entry):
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
        # An empty constant is a heading or a Risu folder, and an empty member is a group's blank.
        has_use = entry.constant or entry.groups or entry.data.get("automationId")
        if any(entry.keys) and not has_use and not entry.keys[0].startswith(_RISU_FOLDER):
            yield "content", "sends nothing: its text is empty"
    elif "position" in entry.data:
        if fault := placement.homeless(entry):
            yield "position", f"sends nothing: {fault}"
    elif entry is book.unplaced[0]:
        hint = "Set one with `tav lore patch --set position=0`"
        count = len(book.unplaced)
        yield "position", f"sends nothing: it has no position. {hint}. Entries affected: {count}"


def _duplicate_uid(entry: Entry, book: Book) -> Faults:
    if book.ids[entry.id] > 1:
        yield "uid", "shares its uid with another entry, and only one of them can be sent"


def _avalanche(entry: Entry, book: Book) -> Faults:
    if found := book.avalanches.get(entry):
        counts = f"{found.in_all} of the {len(book.entries)} entries, {found.direct} directly"
        when = ", on every turn" * entry.steady
        yield "content", f"pulls in {counts}{when}. Set preventRecursion, or limit the steps"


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
    ("literal-key", "warning", _of_keys(key_lint.literal)),
    ("ignored-keys", "warning", _of_keys(key_lint.ignored)),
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
