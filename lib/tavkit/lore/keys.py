"""What a key means, and an index that finds all of a book's keys in one pass over a text.

The index only says where a key may be: it ignores case and word edges, and `locate` decides.
"""

import re
from collections.abc import Collection
from itertools import accumulate, pairwise

import ahocorasick

from tavkit.base import javascript
from tavkit.lore.entries import Entry
from tavkit.scripts.regexes import Regex

_HEAD = 5  # Characters.
_FIVE_BITS = bytes(range(64, 96)) * 8
_WORD = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
_SPACE = frozenset(javascript.WHITESPACE)


def as_regex(key: str, entry: Entry) -> Regex | None:
    """The regex of a key written /pattern/flags. One that does not compile is plain text too."""
    written = key.startswith("/") and re.fullmatch(r"(?s)/(.+)/([gimsuy]*)", key)
    if not written or re.search(r"(?<!\\)/", written[1]):
        return None
    return Regex(written[1].replace("\\/", "/", 1), written[2], entry.label)


def has_edges(key: str) -> bool:
    """Whether whole-word matching applies, which it does not to a key of several words."""
    return _SPACE.isdisjoint(key)


def locate(key: str, text: str, whole_word: bool) -> int:
    """The offset of a key in a text, or -1. Only ASCII letters, digits and _ continue a word."""
    start = text.find(key)
    if whole_word and start >= 0 and has_edges(key):
        while start >= 0:
            end = start + len(key)
            if text[start - 1 : start] not in _WORD and text[end : end + 1] not in _WORD:
                break
            start = text.find(key, start + 1)
    return start


class KeyIndex:
    """Building an automaton is most of the cost of a large book, so it holds only the keys' heads.

    Where a head occurs, the text that follows is looked up among the keys, at each key length.
    """

    def __init__(self, folded_keys: Collection[str]) -> None:
        self._keys = folded_keys
        self._long = [length for length in set(map(len, folded_keys)) if length >= _HEAD]
        self._automaton = ahocorasick.Automaton(ahocorasick.STORE_LENGTH)
        heads = [key[:_HEAD] for key in folded_keys]
        narrow, ends = _narrowed("".join(heads)), accumulate(map(len, heads), initial=0)
        for head in {narrow[start:end] for start, end in pairwise(ends)}:
            self._automaton.add_word(head)
        self._automaton.make_automaton()

    def keys_in(self, text: str) -> set[str]:
        """The keys that a text holds, whatever its case."""
        text = text.casefold()
        heads = self._automaton.iter(_narrowed(text)) if self._keys else ()
        words = (
            text[last + 1 - size : last + 1 - size + length]
            for last, size in heads
            for length in (self._long if size == _HEAD else (size,))
        )
        return set(filter(self._keys.__contains__, words))


def _narrowed(text: str) -> str:
    """Five bits of each character: the automaton is slow on an alphabet as large as Chinese."""
    return text.encode("utf-32-le", "surrogatepass")[::4].translate(_FIVE_BITS).decode()
