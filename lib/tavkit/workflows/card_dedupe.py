"""Finding copies and versions in a library. Nothing is deleted, and memory holds no card.

A copy gives way only to a keeper that has all of its assets. Otherwise it is a version.
"""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import IO, Any, NamedTuple

from tavkit.base import jsonio
from tavkit.base.errors import Report, surviving
from tavkit.base.jsonio import Json
from tavkit.base.patching import changes
from tavkit.cards import likeness
from tavkit.cards.compare import Holdings, file_differences, holdings
from tavkit.cards.package import Package
from tavkit.workflows.card_files import origin_of, packages, with_files

# Between copies that hold the same, the first of these is kept.
_CONTAINERS = ("folder", "charx", "png", "byaf", "webp", "json", "yaml")


class Traits(NamedTuple):
    """What a card is compared by."""

    path: str
    name: str
    container: str
    key: bytes
    age: tuple[Any, ...]
    sketch: likeness.Sketch


class Copy:
    """A card of the library, whose record waits in a temporary file."""

    def __init__(self, traits: Traits, record: bytes, spool: IO[bytes], report: Report) -> None:
        self.path, self.name, self.container, self.key, self.age, self.sketch = traits
        self.spool, self.report = spool, report
        self.offset = spool.seek(0, 2)
        spool.write(record + b"\n")

    def card(self) -> Json:
        self.spool.seek(self.offset)
        card: Json = jsonio.loads(self.spool.readline())
        return card

    @cached_property
    def holdings(self) -> Holdings:
        """Asked for only when the card has a rival, since it means reading the whole file."""
        card = self.card()
        with (
            surviving(self.report, self.path),
            with_files(Package(card, card, "json", None, {}), if_reachable=True) as package,
        ):
            return holdings(package)
        return Holdings(None, {})

    def worth(self) -> tuple[object, ...]:
        """Smaller for the copy that is better to keep."""
        rank = _CONTAINERS.index(self.container) if self.container in _CONTAINERS else 99
        held = self.holdings
        return -len(held.assets), not held.portrait, rank, len(self.path), self.path

    def covers(self, other: "Copy") -> bool:
        has_portrait = self.holdings.portrait or not other.holdings.portrait
        assets = set(self.holdings.assets.values())
        return bool(has_portrait) and assets.issuperset(other.holdings.assets.values())


class Library:
    """`copies` are groups of true duplicates, and `versions` groups of their keepers.

    Every card is in one group of each, the one to keep first.
    """

    def __init__(self, cards: list[Copy], least: float) -> None:
        same: dict[bytes, list[Copy]] = defaultdict(list)
        for card in cards:
            same[card.key].append(card)
        self.copies = [group for rivals in same.values() for group in _by_keeper(rivals)]
        keepers = sorted((group[0] for group in self.copies), key=lambda c: c.age, reverse=True)
        rows = [(card.name.strip().casefold(), card.sketch) for card in keepers]
        families = [[keepers[index] for index in found] for found in likeness.families(rows, least)]
        self.versions = sorted(families, key=lambda group: group[0].offset)

    def groups(self) -> Iterator[Json]:
        for kind, groups in (("duplicate", self.copies), ("version", self.versions)):
            for keeper, *others in groups:
                if others:
                    rows = [_compared(keeper, other) for other in others]
                    yield {"kind": kind, "name": keeper.name, "keep": keeper.path, "others": rows}

    def keepers(self, *, newest: bool = False) -> Iterator[Json]:
        return (group[0].card() for group in (self.versions if newest else self.copies))


def distinct(paths: Iterable[str]) -> list[str]:
    """Each file once, and not by a link if that can be helped: a file is no copy of itself."""
    found: dict[str, str] = {}
    for path in paths:
        real = os.path.realpath(path)
        if real not in found or os.path.islink(found[real]):
            found[real] = path
    return list(found.values())


def traits_of(path: str, report: Report) -> Iterator[tuple[Traits, bytes]]:
    """The traits and the record of each card in a file."""
    for package in packages(path, report):
        card, content = package.card, likeness.authored(package.card)
        traits = Traits(
            path=origin_of(package, path),
            name=card["data"]["name"],
            container=str(card["_source"].get("container")),
            key=likeness.content_key(content),
            age=likeness.age_key(card, content),
            sketch=likeness.sketch(card),
        )
        yield traits, jsonio.dumps(card)


@contextmanager
def surveyed(
    cards: Iterable[tuple[Traits, bytes]], least: float, report: Report
) -> Iterator[Library]:
    """`least` is the share of prose, from 0 to 1, that two versions have in common."""
    with tempfile.TemporaryFile() as spool:
        yield Library([Copy(*card, spool, report) for card in cards], least)


def _by_keeper(rivals: list[Copy]) -> list[list[Copy]]:
    groups: list[list[Copy]] = []
    for copy in sorted(rivals, key=Copy.worth) if len(rivals) > 1 else rivals:
        if group := next((group for group in groups if group[0].covers(copy)), None):
            group.append(copy)
        else:
            groups.append([copy])
    return groups


def _compared(keeper: Copy, other: Copy) -> Json:
    differences = []
    if other.key != keeper.key:
        found = changes(likeness.authored(keeper.card()), likeness.authored(other.card()), "/data")
        verbs = {"add": "has", "remove": "lacks", "replace": "has another"}
        differences += [f"{verbs[change.op]} {change.path}" for change in found]
    if bool(other.holdings.portrait) != bool(keeper.holdings.portrait):
        differences.append("has a portrait" if other.holdings.portrait else "lacks the portrait")
    return {
        "path": other.path,
        "container": other.container,
        "similarity": round(likeness.similarity(keeper.sketch, other.sketch), 2),
        "differences": differences + file_differences(keeper.holdings, other.holdings),
    }
