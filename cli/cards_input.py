"""How card commands take their input: files, folders, asset names and standard input."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from tavkit.base.errors import Report, in_file, surviving

from . import messages

if TYPE_CHECKING:
    from tavkit.cards.package import Package

T = TypeVar("T")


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


def each_card(paths: list[str], work: Callable[["Package", Report], T]) -> Iterator[T]:
    """Yield the result for every card. A bad one is reported, and the others go on."""
    from tavkit.workflows.card_files import origin_of, packages

    for path in messages.progress(paths, "Cards"):
        with surviving(messages.report):
            for package in packages(path, messages.report):
                origin = origin_of(package, path)
                with surviving(messages.report, origin):
                    yield work(package, in_file(messages.report, origin))
