"""Cards from paths: a file, a folder of them, an unpacked card, or "-" for standard input."""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import IO

from tavkit import files
from tavkit.base import limits
from tavkit.base.errors import (
    Finding,
    Report,
    TavError,
    fail_on_errors,
    ignore,
    in_file,
    naming,
    surviving,
)
from tavkit.base.jsonio import Json
from tavkit.cards import fields, reading
from tavkit.cards.convert import NotACard
from tavkit.cards.package import Package

# The container that an extension promises. In a folder, such files have to be cards.
EXTENSIONS = {
    **{name: name for name in ("png", "json", "yaml", "charx", "webp", "byaf")},
    "apng": "png",
    "jsonl": "json",
    "yml": "yaml",
}
_TEXT = ("json", "yaml")
_INDEX, _MARK = "card.yaml", b"_unpacked"  # Of `cards.unpacked`, which most runs need not import.


class Unreachable(TavError):
    """The file that a record's `_source` names no longer holds that card."""


def read_cards(path: str, report: Report) -> Iterator[Json]:
    """Yield V3 cards with `_source`. A bad file is reported as an error, and the rest is read."""
    for file in card_paths([path], report):
        with surviving(report):
            yield from (package.card for package in packages(file, report))


def card_paths(
    paths: Iterable[str], report: Report, *, skip: str | None = None, also: Iterable[str] = ()
) -> list[str]:
    """The files and unpacked cards at these paths, in order, without those in the folder `skip`.

    `also` are further extensions to take from a folder.
    """
    found: list[str] = []
    skipped = skip and os.path.realpath(skip)
    for path in paths:
        if path != "-" and os.path.isdir(path):
            found += _walk(path, skipped, {*EXTENSIONS, *also}, report)
        else:
            found.append(path)
    return found


def packages(path: str, report: Report) -> Generator[Package, None, None]:
    """Yield the cards of one file or unpacked folder. Each is valid until the next is asked for."""
    name = files.display_name(path)
    report = in_file(report, name)
    with naming(name), ExitStack() as stack:
        if folder := unpacked_folder(path):
            from tavkit.workflows import card_folders

            path, found = folder, iter([card_folders.read(folder, report)])
        else:
            found = _read(stack.enter_context(files.reading(path)), path, report)
        package = None
        for package in found:
            if package.card["_source"] is not package.document.get("_source"):
                package.card["_source"]["path"] = path if path == "-" else os.path.abspath(path)
            _check_extension(path, package.container, report)
            yield package
        if package is None and os.path.isfile(path):  # An empty stream is no fault.
            raise TavError("holds no card")


@contextmanager
def opened(path: str, report: Report) -> Iterator[Package]:
    """The one card at a path. Errors in the block name it."""
    name = files.display_name(path)
    with naming(name), closing(packages(path, fail_on_errors(report))) as found:
        if (package := next(found, None)) is None:
            raise TavError("holds no card")
        # A text holds no files, so it may be read to its end.
        if package.container in _TEXT and next(found, None):
            raise TavError("holds more than one card, and one is needed here")
        yield package


@contextmanager
def with_files(package: Package, *, if_reachable: bool = False) -> Iterator[Package]:
    """The package, and for a record that came through a pipe, the files that it left behind.

    `_source` is followed only if it still holds the card that the record was made from.
    """
    source = package.card.get("_source")
    had_none = fields.at(source, "container") in (None, *_TEXT) or fields.at(source, "files") == 0
    if had_none or package.container not in _TEXT:
        yield package
        return
    path = str(fields.at(source, "path"))
    with ExitStack() as stack:
        origin = None
        with suppress(TavError):
            if path != "-" and (os.path.isfile(path) or os.path.isdir(path)):
                origin = stack.enter_context(_first(path))
        if origin and origin.card["_source"]["digest"] == fields.at(source, "digest"):
            package = origin.with_card(package.card)
        elif not if_reachable:
            why = "were on stdin" if path == "-" else "are gone, or the file has changed since"
            cause = f"the card's portrait and assets {why}"
            raise Unreachable(cause, file=files.display_name(path))
        yield package


def origin_of(package: Package, path: str) -> str:
    """What to call a card in a message: its file, or the file that a piped record came from."""
    source = package.card["_source"].get("path")
    return files.display_name(source if path == "-" and isinstance(source, str) else path)


def extension(path: str) -> str:
    return os.path.splitext(path)[1][1:].lower()


def unpacked_folder(path: str) -> str | None:
    """The folder, if `path` is an unpacked card or its card.yaml."""
    folder, name = os.path.split(path)
    folder = folder or "." if name == _INDEX else path
    index = os.path.join(folder, _INDEX)
    if path == "-" or not os.path.isfile(index):
        return None
    return folder if _MARK in files.read_bytes(index).replace(b"\0", b"") else None


@contextmanager
def _first(path: str) -> Iterator[Package | None]:
    """The card at a path, if it is in a container that can hold files."""
    with closing(packages(path, ignore)) as found:
        package = next(found, None)
        yield package if package and package.container not in _TEXT else None


def _read(stream: IO[bytes], path: str, report: Report) -> Iterator[Package]:
    if path != "-" and stream.seekable():
        yield from reading.read(stream, report)
        return
    first = stream.peek(1)[:1]  # type: ignore[attr-defined]
    if first in b"{[":  # Or nothing at all.
        yield from reading.read_json(stream, report)
        return
    import shutil
    import tempfile

    with tempfile.SpooledTemporaryFile(16 * limits.MB) as spool:
        shutil.copyfileobj(stream, spool)
        yield from reading.read(spool, report)


def _check_extension(path: str, container: str, report: Report) -> None:
    promised = EXTENSIONS.get(extension(path), container)
    if container not in (promised, "folder") and {promised, container} != set(_TEXT):
        message = f"is named like {promised.upper()}, but is {container.upper()}"
        report(Finding("wrong-extension", message))


def _walk(folder: str, skipped: str | None, wanted: set[str], report: Report) -> Iterator[str]:
    with surviving(report, folder):
        if unpacked_folder(folder):
            yield folder
            return
        with os.scandir(folder) as listing:
            found = sorted((row for row in listing if row.name[0] != "."), key=lambda r: r.name)
        for row in found:
            if row.is_dir(follow_symlinks=False):
                if os.path.realpath(row.path) != skipped:
                    yield from _walk(row.path, skipped, wanted, report)
            elif row.is_file() and (extension(row.name) in wanted or holds_a_card(row.path)):
                yield row.path


def is_plain_picture(path: str) -> bool:
    if not os.path.isfile(path) or holds_a_card(path):
        return False
    with files.reading(path) as stream:
        return reading.container_of(stream) not in (*_TEXT, "zip")


def holds_a_card(path: str) -> bool:
    """For a file that nobody said is a card. A broken card counts; a plain picture does not."""
    try:
        with files.reading(path) as stream:
            if reading.container_of(stream) in _TEXT:
                return reading.mentions_a_card(stream)
            next(reading.read(stream, ignore))
    except NotACard:
        return False
    except TavError:
        return extension(path) in EXTENSIONS
    return True
