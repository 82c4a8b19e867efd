"""Which entry pulls in which: its text holds a primary key of the other.

Macros stay as written, since their values depend on a chat: {{char}} links to the key {{char}}.
"""

from collections.abc import Iterator
from typing import NamedTuple

from tavkit.base.jsonio import Json
from tavkit.base.protocols import JavaScript
from tavkit.lore.entries import DONT_ACTIVATE, Entry
from tavkit.lore.library import Library
from tavkit.lore.matching import Haystack
from tavkit.lore.mentions import mentions


class Link(NamedTuple):
    source: Entry
    target: Entry
    key: str

    @property
    def conditional(self) -> bool:
        """Whether the key is not enough: secondary keys, a roll or a group have a say too."""
        return bool(self.target.secondary_keys or self.target.chance < 100 or self.target.groups)

    def to_json(self) -> Json:
        ends = {"from": self.source.reference(), "to": self.target.reference()}
        return ends | {"key": self.key, "conditional": self.conditional}


def links(library: Library, js: JavaScript) -> Iterator[Link]:
    """One link for each pair of entries, with the first key that makes it."""
    if not library.settings.recursive:
        return
    usable = [entry for entry in library.entries if is_usable(entry)]
    haystack = Haystack(library, [], js)
    haystack.add_entries((e, e.content) for e in usable if not e.data.get("preventRecursion"))
    targets = (e for e in usable if not (e.constant or e.data.get("excludeRecursion")))
    linked = set()
    for target, key, pieces in mentions(haystack, targets):
        for source in (piece.origin for piece in pieces):
            if (
                isinstance(source, Entry)
                and source is not target
                and (source, target) not in linked
            ):
                linked.add((source, target))
                yield Link(source, target, key)


def is_usable(entry: Entry) -> bool:
    """Whether its author has left it switched on."""
    return not entry.disabled and (entry.constant or DONT_ACTIVATE not in entry.decorators)
