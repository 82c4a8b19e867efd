"""How card commands take their input: files, folders, asset names and standard input."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from tavkit.base.errors import Report, in_file, surviving

from . import messages

if TYPE_CHECKING:
    from tavkit.cards.package import Package

T = TypeVar("T")

_FILES_FOR_A_WORKER = 50  # Fewer are read in less time than a process takes to start.
_MOST_WORKERS = 8


def resolved(ref: str) -> str:
    """A path, or the path of the asset of that name."""
    if ref == "-" or os.path.exists(ref):
        return ref
    from tavkit import assets
    from tavkit.config import Config

    return assets.resolve(Config(), "card", ref)


def listed(refs: Iterable[str], *, skip: str | None = None) -> list[str]:
    from tavkit.workflows.card_files import card_paths

    return card_paths(map(resolved, refs), messages.report, skip=skip)


def each_file(
    paths: list[str], work: Callable[[str, Report], Iterable[T]], *, writes: bool = False
) -> Iterator[T]:
    """Yield the results for every file, in order. A bad one is reported, and the others go on.

    Unless it `writes`, the work on a large library is shared among processes.
    """
    workers = min(len(paths) // _FILES_FOR_A_WORKER, os.cpu_count() or 1, _MOST_WORKERS)
    if workers > 1 and not writes and "-" not in paths:
        from .cards_workers import shared

        yield from shared(paths, work, workers)
        return
    for path in messages.progress(paths, "Cards"):
        with surviving(messages.report):
            yield from work(path, messages.report)


def each_card(
    paths: list[str], work: Callable[["Package", Report], T], *, writes: bool = False
) -> Iterator[T]:
    """The same for every card of those files."""
    from tavkit.workflows.card_files import origin_of, packages

    def cards(path: str, report: Report) -> Iterator[T]:
        for package in packages(path, report):
            origin = origin_of(package, path)
            with surviving(report, origin):
                yield work(package, in_file(report, origin))

    return each_file(paths, cards, writes=writes)
