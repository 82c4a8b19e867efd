"""What a key means, and an index that finds all of a book's keys in one pass over a text.

The index only says where a key may be: it ignores case and word edges, and `locate` decides.
"""

import re
from collections.abc import Iterable
from operator import itemgetter

import ahocorasick

from tavkit.base import javascript
from tavkit.scripts.regexes import Regex

_WORD = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
_SPACE = frozenset(javascript.WHITESPACE)


def as_regex(key: str, label: str) -> Regex | None:
    """The regex of a key written /pattern/flags. One that does not compile is plain text too."""
    written = key.startswith("/") and re.fullmatch(r"(?s)/(.+)/([gimsuy]*)", key)
    if not written or re.search(r"(?<!\\)/", written[1]):
        return None
    return Regex(written[1].replace("\\/", "/", 1), written[2], label)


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


def fold(text: str) -> str:
    """The spelling in which the index compares: without case, one character to a UTF-8 byte.

    The automaton searches a node's children one by one, and Chinese would give it thousands.
    """
    if text.isascii():
        return text.lower()
    return text.casefold().encode("utf-8", "surrogatepass").decode("latin-1")


class KeyIndex:
    def __init__(self, folded_keys: Iterable[str]) -> None:
        self._automaton = ahocorasick.Automaton()
        for key in folded_keys:
            self._automaton.add_word(key, key)
        self._automaton.make_automaton()

    def keys_in(self, text: str) -> set[str]:
        """The folded keys that a text holds."""
        if not self._automaton:
            return set()
        return set(map(itemgetter(1), self._automaton.iter(fold(text))))
