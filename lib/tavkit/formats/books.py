"""Lorebooks of any dialect, to and from SillyTavern's World Info."""

from typing import Any

from tavkit.base import shapes
from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json, pointer
from tavkit.formats.character_book import from_character_book, split_keys, to_character_book

__all__ = [
    "DIALECTS",
    "from_character_book",
    "from_world_info",
    "to_character_book",
    "to_world_info",
]

DIALECTS = ("world-info", "character-book", "lorebook-v3", "novelai", "agnai", "risu")


def dialect_of(document: Any) -> str:
    """One of `DIALECTS`, or "card" for a card that holds a book."""
    if isinstance(document, list) and document and _has(document[0], "insertorder"):
        return "risu"
    shapes.check(document, dict)
    entries = document.get("entries")
    if document.get("spec") == "lorebook_v3":
        return "lorebook-v3"
    if "lorebookVersion" in document:
        return "novelai"
    if document.get("kind") == "memory":
        return "agnai"
    if document.get("type") == "risu":
        return "risu"
    if isinstance(entries, (dict, list)):
        first = next(iter(entries.values() if isinstance(entries, dict) else entries), None)
        is_book = _has(first, "keys") or (isinstance(entries, list) and not _has(first, "uid"))
        return "character-book" if is_book and not _has(first, "key") else "world-info"
    if any(key in document for key in ("spec", "first_mes", "characterBook", "char_name")):
        return "card"
    raise TavError("is not a lorebook: it has no entries")


def to_world_info(document: Any, report: Report) -> Json:
    dialect = dialect_of(document)
    if dialect == "world-info":
        return _mended(document, report)
    if dialect == "character-book":
        return _from_lone_book(document, report)
    if dialect == "lorebook-v3":
        return _from_lone_book(document.get("data"), report)
    if dialect == "card":
        from tavkit.cards.convert import to_v3

        return book_of_card(to_v3(document, report), report)
    from tavkit.formats import foreign_books

    return _mended(foreign_books.read(dialect, document), report)


def from_world_info(book: Json, dialect: str, report: Report) -> Json:
    """Write a book in one of `DIALECTS`. What the dialect cannot hold is reported."""
    if dialect == "world-info":
        return book
    if dialect == "character-book":
        return to_character_book(book)
    if dialect == "lorebook-v3":
        return {"spec": "lorebook_v3", "data": to_character_book(book)}
    from tavkit.formats import foreign_books

    return foreign_books.write(dialect, book, report)


def book_of_card(card: Json, report: Report) -> Json:
    if not card["data"].get("character_book"):
        raise TavError("the card holds no lorebook")
    return from_character_book(card["data"]["character_book"], report)


def _from_lone_book(book: Json, report: Report) -> Json:
    """For a book in a card, reading the card gives this warning."""
    converted, entries = from_character_book(book, report), book.get("entries") or []
    rows = entries.values() if isinstance(entries, dict) else entries
    if unset := sum("enabled" not in row for row in rows):
        message = f"`enabled` is missing in {unset} of the book's entries, so they are disabled"
        report(Finding("missing-enabled", message))
    return converted


def _has(entry: Any, key: str) -> bool:
    return isinstance(entry, dict) and key in entry


def _mended(book: Json, report: Report) -> Json:
    entries = book["entries"]
    rows = entries.items() if isinstance(entries, dict) else enumerate(entries)
    return book | {"entries": {str(at): _mended_entry(at, entry, report) for at, entry in rows}}


def _mended_entry(at: str | int, entry: Json, report: Report) -> Json:
    shapes.check(entry, {"content": str, "uid": (int, str)}, "entries", at)
    if entry.get("uid") is None:
        entry = entry | {"uid": int(at) if str(at).isdecimal() else at}
    for field in ("key", "keysecondary"):
        keys = entry.get(field)
        if keys is not None and not (type(keys) is list and all(type(k) is str for k in keys)):
            place = pointer("entries", at, field)
            entry = entry | {field: split_keys(keys, place)}
            report(Finding("repaired", "was not a list of texts, and was made one", pointer=place))
    return entry
