"""Gives each field of `data` its type. A repair names its field; what has no repair is refused.

`enabled` and `insertion_order` are never filled in: SillyTavern acts on their absence.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from tavkit.base import jsonio
from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json
from tavkit.base.shapes import describe
from tavkit.base.text import amount
from tavkit.cards import fields

_POSITIONS = ("before_char", "after_char")
_OF_ITEMS: dict[type | None, str] = {str: " of texts", dict: " of objects", None: ""}


class InvalidField(TavError):
    """A field holds something that cannot stand for what belongs there."""


# Each of these turns a value of the wrong type into the right one, or gives None.


def _text(value: Any) -> str | None:
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        return "\n".join(value)
    if isinstance(value, (list, dict)):
        return None if value else ""
    return value if isinstance(value, str) else "" if value is None else str(value).lower()


def _texts(value: Any) -> list[str] | None:
    if isinstance(value, dict) and all(key.isdigit() for key in value):
        value = list(value.values())
    items = value if isinstance(value, list) else [] if value == "" else [value]
    texts = [_text(item) for item in items if item is not None]
    return None if None in texts else [text or "" for text in texts]


def _words(value: Any) -> list[str] | None:
    """A list, or one text with commas."""
    from tavkit.formats.character_book import split_keys

    return split_keys(value, "") if isinstance(value, str) else _texts(value)


def _object(value: Any) -> Json | None:
    return value if isinstance(value, dict) else None if value else {}


def _objects(value: Any) -> list[Json] | None:
    items = list(value.values()) if isinstance(value, dict) else value or []
    if not isinstance(items, list):
        return None
    kept = [item for item in items if item is not None]
    return kept if all(isinstance(item, dict) for item in kept) else None


def _unquoted(value: Any, kind: type) -> Any:
    """Some sites store a list or an object as JSON inside a text."""
    if isinstance(value, str) and kind is not str:
        with suppress(TavError):
            if type(inner := jsonio.loads(value)) is kind:
                return inner
    return value


class Field(NamedTuple):
    kind: type
    items: type | None
    repair: Callable[[Any], Any]
    is_required: bool = True  # By V3.


Shape = dict[str, Field]
DATA: Shape = {
    **dict.fromkeys(fields.TEXTS, Field(str, None, _text)),
    **dict.fromkeys(fields.GREETINGS, Field(list, str, _texts)),
    "tags": Field(list, str, _words),
    "extensions": Field(dict, None, _object),
    "nickname": Field(str, None, _text, is_required=False),
    "assets": Field(list, dict, _objects, is_required=False),
}
BOOK: Shape = {"entries": Field(list, dict, _objects), "extensions": Field(dict, None, _object)}
ENTRY: Shape = {
    "keys": Field(list, str, _words),
    "secondary_keys": Field(list, str, _words, is_required=False),
    "content": Field(str, None, _text),
    "extensions": Field(dict, None, _object),
}


def repaired(data: Json, report: Report) -> Json:
    data = _shaped(data, DATA, "/data", report)
    if not data["name"].strip():
        report(Finding("empty-name", "the card has no name", pointer="/data/name"))
    if "character_book" in data:
        if data["character_book"] in (None, False, "", []):
            del data["character_book"]
            message = "is not a book, and was left out"
            report(Finding("wrong-type", message, pointer="/data/character_book"))
        else:
            data["character_book"] = _book(data["character_book"], report)
    return data


def _shaped(value: Json, shape: Shape, place: str, report: Report) -> Json:
    value = value.copy()
    for key, (kind, items, repair, required) in shape.items():
        if key not in value:
            if required:
                value[key] = kind()
            continue
        old = value[key]
        is_kind = type(old) is kind
        if is_kind and not (items and old and set(map(type, old)) != {items}):
            continue
        wanted = describe(kind()) + _OF_ITEMS[items]
        found = "has an item of another type" if is_kind else f"is {describe(old)}"
        if (new := repair(_unquoted(old, kind))) is None:
            raise InvalidField(f"must be {wanted}, but {found}", place=f"{place}/{key}")
        value[key] = new
        report(Finding("wrong-type", f"{found}; read as {wanted}", pointer=f"{place}/{key}"))
    return value


def _book(book: Any, report: Report) -> Json:
    place = "/data/character_book"
    if (inner := _unquoted(book, dict)) is not book:
        report(Finding("wrong-type", "is text; read as an object", pointer=place))
        book = inner
    if isinstance(book, list):
        report(Finding("wrong-type", "is a list; read as the book's entries", pointer=place))
        book = {"entries": book}
    if not isinstance(book, dict):
        raise InvalidField(f"must be an object, but is {describe(book)}", place=place)
    shaped = _shaped(book, BOOK, place, report)
    if shaped["entries"] and all(map(_is_foreign, shaped["entries"])):
        from tavkit.formats.books import to_character_book, to_world_info

        shaped = _shaped(to_character_book(to_world_info(book, report)), BOOK, place, report)
    shaped["entries"] = entries = [
        _entry(entry, f"{fields.ENTRIES}/{index}", report)
        for index, entry in enumerate(shaped["entries"])
    ]
    if unset := [index for index, entry in enumerate(entries) if entry.get("enabled") is None]:
        message = f"SillyTavern imports {amount(len(unset), 'entry', 'entries')} disabled, for "
        message += "lack of `enabled`. `tav card lint --fix` sets it"
        report(Finding("missing-enabled", message, pointer=f"{fields.ENTRIES}/{unset[0]}"))
    return shaped


def _is_foreign(entry: Json) -> bool:
    """An entry in the words of World Info or Agnai."""
    return "keys" not in entry and ("key" in entry or "keywords" in entry)


def _entry(entry: Json, place: str, report: Report) -> Json:
    entry = _shaped(entry, ENTRY, place, report)
    entry.setdefault("use_regex", False)
    if (position := entry.get("position", _POSITIONS[0])) not in _POSITIONS:
        entry["position"] = _POSITIONS[entry["extensions"].get("position") != 0]
        shown = jsonio.dumps(position).decode()[:40]
        message = f"is {shown}; read as {entry['position']}, as SillyTavern reads it"
        report(Finding("wrong-position", message, pointer=f"{place}/position"))
    return entry
