"""Changing a card where it lies. Its folder is locked from the reading to the writing."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from tavkit import files
from tavkit.base import patching
from tavkit.base.errors import Finding, Report, TavError, ignore, in_file
from tavkit.base.jsonio import Json, pointer
from tavkit.cards import fields, reading, rules, spelling, writing
from tavkit.cards.convert import to_v3
from tavkit.cards.package import Package
from tavkit.workflows.card_files import opened, unpacked_folder


@contextmanager
def locked(path: str) -> Iterator[None]:
    if path == "-":
        raise TavError("cannot be changed in place", file="stdin", hint="Name the file")
    with files.locked(os.path.dirname(os.path.realpath(unpacked_folder(path) or path))):
        yield


def rewrite(
    path: str, change: Callable[[Json], Json], report: Report, *, dry_run: bool = False
) -> list[patching.Change]:
    """Change a card in its own container and dialect. Without a change the file is left alone."""
    with locked(path), opened(path, report) as package:
        card = change(package.card)
        changes = list(patching.changes(fields.bare(package.card), fields.bare(card)))
        if changes and not dry_run:
            save(path, package.with_card(card), report)
        return changes


def save(path: str, package: Package, report: Report) -> None:
    """Write a package back to where it was read. The caller holds the lock."""
    if folder := unpacked_folder(path):
        from tavkit.workflows import card_folders

        card_folders.write(folder, package.card, report)
        return
    with files.writing(path, replace=True) as out:
        writing.rewrite(out, package, lambda: files.read_bytes(path), in_file(report, path))
        try:  # The old file is the only copy, so it gives way only to one that can be read.
            next(reading.read(out, ignore))
        except TavError as error:
            raise TavError(
                f"was left as it is, since the new one is unreadable: {error.cause}"
            ) from error


def patch(
    card: Json, operations: Sequence[Json], assignments: Sequence[str], report: Report
) -> Json:
    """The card after a JSON Patch and assignments, whose plain paths start in `data`."""
    assignments = [_assignment(text, card, report) for text in assignments]
    return _accepted(patching.patched(fields.bare(card), operations, assignments), card, report)


def as_text(path: str) -> str:
    """A card as YAML, for an editor."""
    from tavkit.base import yamlio

    with opened(path, ignore) as package:
        writing.check_rewritable(package)
        return yamlio.dumps(fields.bare(package.card))


def save_text(path: str, text: str, report: Report) -> None:
    """Put edited YAML in place of a card. The caller holds the lock."""
    document = spelling.one_from_yaml(text)
    with opened(path, ignore) as package:
        save(path, package.with_card(_accepted(document, package.card, report)), report)


def _assignment(text: str, card: Json, report: Report) -> str:
    """An assignment from the root, with quotes around a text that looks like a number."""
    is_rooted = text.startswith(("/", "data.", "data[", "data="))
    text = text if is_rooted else f"data.{text}"
    keys, _, value = patching.parse_assignment(text)
    known = (*card["data"], *fields.V3_ONLY, "character_book")
    if not is_rooted and len(keys) > 1 and keys[1] not in known:
        message = "is not a field of a card, but was added. Is it misspelled?"
        report(Finding("unknown-field", message, pointer=pointer(*keys[:2])))
    if spelling.holds_text(*keys) and re.fullmatch(r"[-+.\deE]+|true|false", value):
        return f'{text.removesuffix(value)}"{value}"'
    return text


def _accepted(document: object, old: Json, report: Report) -> Json:
    """A changed card, checked, with the root copies and `_source` of the old one."""
    if not isinstance(fields.at(document, "data"), dict):
        raise TavError("must be an object with the card's fields", place="/data")
    known: list[Finding] = []
    to_v3(fields.bare(old), known.append)
    card = to_v3(document, lambda finding: None if finding in known else report(finding))
    # To SillyTavern `enabled: no` is true. Faults that the card came with do not bar a change.
    before, after = (dict(rules.invalid_values(side)) for side in (old, card))
    if len(after) > len(before):
        place = next(place for place in after if place not in before)
        raise TavError(after[place], place=place)
    removed = [key for key in fields.bare(old) if key not in card]
    return fields.with_copies(fields.without(old, removed) | card, fields.copies(old))
