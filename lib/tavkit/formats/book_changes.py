"""Changing the entries of a book that match a filter. Fields go by their World Info names."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

from tavkit.base import jsonio, patching, shapes
from tavkit.base.errors import TavError, naming
from tavkit.base.jsonio import Json
from tavkit.formats.character_book import WORLD_INFO_KEYS, entry_defaults


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else jsonio.dumps(value).decode()


def _numeric(compare: Callable[[float, float], bool]) -> Callable[[Any, str], bool]:
    return lambda value, wanted: type(value) in (int, float) and compare(value, float(wanted))


def _equals(value: Any, wanted: str) -> bool:
    return _as_text(value) == (wanted.lower() if isinstance(value, bool) else wanted)


# Each also has a negation, with "!" in front. Longer signs come first.
_TESTS: dict[str, Callable[[Any, str], bool]] = {
    "<=": _numeric(operator.le),
    ">=": _numeric(operator.ge),
    "<": _numeric(operator.lt),
    ">": _numeric(operator.gt),
    "=": _equals,
    "~": lambda value, wanted: wanted.casefold() in _as_text(value).casefold(),
}
_FILTER = rf"(?s)\s*(\w+)\s*(!?)({'|'.join(_TESTS)})=?\s*(.*)"
_ABSENT = entry_defaults() | {"disable": False, "order": 100, "position": 0}
# A changed field is checked, because to SillyTavern the text "False" is true.
_SHAPE: Json = {
    **{key: type(value) for key, value in _ABSENT.items() if isinstance(value, (bool, str))},
    **{key: shapes.NUMBER for key, value in _ABSENT.items() if type(value) is int},
    **dict.fromkeys(("scanDepth", "sticky", "cooldown", "delay"), shapes.NUMBER),
    **dict.fromkeys(("caseSensitive", "matchWholeWords", "useGroupScoring"), bool),
    "delayUntilRecursion": (bool, int),
}


def patch(
    book: Json, filters: Sequence[str], operations: Sequence[Json], assignments: Sequence[str]
) -> Json:
    """The book with the assignments made in each entry that passes every filter.

    A JSON Patch applies to each of those entries too, or without a filter to the whole book.
    """
    if not filters:
        book, operations = patching.apply_patch(book, operations), []
    entries = book.get("entries") if isinstance(book, dict) else None
    if not isinstance(entries, dict) or not all(isinstance(e, dict) for e in entries.values()):
        raise TavError("the patch leaves no book")
    known = WORLD_INFO_KEYS.union(["characterFilter"], *entries.values())
    tests = [_test(text, known) for text in filters]
    named = [patching.parse_assignment(text)[0][0] for text in assignments if text[:1] != "/"]
    for field in named:
        _check_field(field, known)
    changed = {}
    for uid, entry in entries.items():
        if all(test(entry) for test in tests):
            with naming(place=f"entry {uid}"):
                # What replaces a text is text, also in an entry that lacks the field.
                blanks = {key: "" for key in named if _SHAPE.get(key) is str and key not in entry}
                changed[uid] = patching.patched(entry | blanks, operations, assignments)
                _check_changes(entry, changed[uid])
    return book | {"entries": entries | changed}


def with_changes(original: Any, before: Any, after: Any) -> Any:
    """`original`, changed only where its normalised form `before` differs from `after`."""
    if before == after:
        return original
    sides = (original, before, after)
    if all(isinstance(side, list) and len(side) == len(after) for side in reversed(sides)):
        return list(map(with_changes, *sides))
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return after
    original = original if isinstance(original, dict) else {}
    kept = {key: value for key, value in original.items() if key in after or key not in before}
    return kept | {
        key: with_changes(original.get(key), before.get(key), value) if key in before else value
        for key, value in after.items()
        if key not in before or before[key] != value
    }


def _test(text: str, known: set[str]) -> Callable[[Json], bool]:
    if not (found := re.fullmatch(_FILTER, text)):
        raise TavError(f"{text!r} is not a filter", hint="Write it like constant=true or key~gull")
    field, negated, sign, wanted = found.groups()
    _check_field(field, known)
    if sign[0] in "<>" and not re.fullmatch(r"-?\d+(\.\d+)?", wanted):
        raise TavError(f"{text!r} needs a number after {sign}")
    absent = _ABSENT.get(field)

    def test(entry: Json) -> bool:
        value = entry.get(field, absent)
        items = value if isinstance(value, list) and value else [value]
        return any(_TESTS[sign](item, wanted) for item in items) != bool(negated)

    return test


def _check_changes(old: Json, new: Any) -> None:
    shapes.check(new, dict)
    shapes.check({key: value for key, value in new.items() if value != old.get(key)}, _SHAPE)


def _check_field(field: str, known: set[str]) -> None:
    if field not in known:
        hint = "Use the names that `tav lore import` prints, such as key, order and disable"
        raise TavError(f"entries have no field {field!r}", hint=hint)
