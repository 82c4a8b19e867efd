"""Other words that a text may use for a query's word: a synonym, a relative, or another spacing."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from tavkit.recall.index import Index
from tavkit.recall.lexicon import STOP_WORDS, SYNONYMS
from tavkit.recall.words import stem, words

_SHORTEST_ROOT = 5  # Shorter stems start too many words that have nothing to do with them.
_LONGEST_ENDING = 4


def related_terms(query: list[str], index: Index) -> dict[str, str]:
    """The term of the query that each related one stands for. Some may be in no item."""
    related = {}
    for word in query:
        if word not in STOP_WORDS:
            term = stem(word)
            related |= dict.fromkeys([*_synonyms(word, term), *_relatives(term, index)], term)
    for first, second in pairwise(query):  # "data base" may be one word.
        if STOP_WORDS.isdisjoint((first, second)) and _is_english(first + second):
            related[stem(first + second)] = stem(second)
    return related


def _synonyms(word: str, term: str) -> Iterator[str]:
    for plain in dict.fromkeys((word, term, word.removesuffix("s"), term + "e")):
        for other in _groups().get(plain, ()):
            yield stem(words(other)[-1])  # For two characters, that is their pair.


def _relatives(term: str, index: Index) -> Iterator[str]:
    """What the stemmer leaves apart, such as "child" and "childhood"."""
    if len(term) >= _SHORTEST_ROOT and _is_english(term):
        endings = filter(str.isalpha, index.endings(term))
        yield from (term + ending for ending in endings if len(ending) <= _LONGEST_ENDING)
        shortest = max(_SHORTEST_ROOT, len(term) - _LONGEST_ENDING)
        yield from (term[:length] for length in range(shortest, len(term)))


def _is_english(word: str) -> bool:
    return word.isascii() and word.isalpha()


@cache
def _groups() -> dict[str, list[str]]:
    return {word: group for group in map(str.split, SYNONYMS.split(",")) for word in group}
