"""Changing a lorebook where it lies: in its own dialect, or inside its card."""

import os
from collections.abc import Callable
from typing import Any

from tavkit import files
from tavkit.base import jsonio, patching
from tavkit.base.errors import Report, ignore, in_file, naming
from tavkit.base.jsonio import Json
from tavkit.cards import fields, layout
from tavkit.formats import books
from tavkit.formats.book_changes import with_changes
from tavkit.workflows import card_changes
from tavkit.workflows.inputs import holds_json

Change = Callable[[Json], Json]


def rewrite(path: str, change: Change, report: Report, *, dry_run: bool = False) -> list[str]:
    """Apply a change of World Info to a file, and return the pointers of what changed in it."""
    report = in_file(report, path)
    with card_changes.locked(path), naming(path):
        old = files.read_bytes(path) if holds_json(path) else None
        document = None if old is None else jsonio.loads(old)
        if old and books.dialect_of(document) != "card":
            changed = _changed(document, change, report)
            if changed != document and not dry_run:
                files.write_bytes(path, layout.json_like(old, changed), replace=True)
            return [item.path for item in patching.changes(document, changed)]

    def in_card(card: Json) -> Json:
        books.book_of_card(card, ignore)  # Refuses a card without one.
        book = _changed(card["data"]["character_book"], change, report)
        return fields.with_data(card, character_book=book)

    return [item.path for item in card_changes.rewrite(path, in_card, report, dry_run=dry_run)]


def embed(book: Json, path: str, report: Report, *, replace: bool) -> None:
    """Make World Info the book of the card at `path`."""

    def put(card: Json) -> Json:
        old = card["data"].get("character_book") or {}
        if old.get("entries") and not replace:
            raise files.already_exists(f"the book in {os.path.basename(path)}")
        return fields.with_data(card, character_book=books.to_character_book(book))

    card_changes.rewrite(path, put, report)


def _changed(document: Any, change: Change, report: Report) -> Any:
    dialect = books.dialect_of(document)
    before = books.to_world_info(document, ignore)
    after = books.to_world_info(change(before), report)
    if after == before:
        return document
    if dialect == "world-info" and "originalData" in after:
        # SillyTavern puts this copy, not the entries, into the cards that it exports.
        after = after | {"originalData": books.to_character_book(after)}
    written = books.from_world_info(after, dialect, report)
    if dialect in ("character-book", "lorebook-v3"):
        return with_changes(document, books.from_world_info(before, dialect, ignore), written)
    return written["data"] if isinstance(document, list) else written  # Risu's bare rows.
