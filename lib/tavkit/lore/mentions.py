"""Every text that holds a key, for the commands that study a book. A scan needs only the first."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tavkit.base import javascript
from tavkit.lore.entries import Entry
from tavkit.lore.keys import as_regex
from tavkit.lore.matching import JOINT, Haystack, Piece
from tavkit.scripts import regexes


class Mention(NamedTuple):
    entry: Entry
    key: str
    pieces: list[Piece]  # Each matches the key on its own.


def mentions(haystack: Haystack, entries: Iterable[Entry]) -> Iterator[Mention]:
    """The primary keys that match somewhere, as they are written: macros are not expanded."""
    keys = [(e, key, javascript.trim(key)) for e in entries for key in e.keys if key]
    pieces = haystack.pieces()
    patterns = {key: regex for e, _, key in keys if (regex := as_regex(key, e))}
    texts = [JOINT + piece.text for piece in pieces] if patterns else []
    matched = regexes.matching(haystack.js, list(patterns.values()), texts)
    by_regex = dict(zip(patterns, matched, strict=True))
    for entry, written, key in keys:
        if (indexes := by_regex.get(key)) is not None:
            found = list(filter(haystack.lens(entry).shows, (pieces[at] for at in indexes)))
        elif found := haystack.holders(key):
            lens = haystack.lens(entry)
            found = [piece for piece in found if lens.finds(key, piece)]
        if found:
            yield Mention(entry, written, found)
