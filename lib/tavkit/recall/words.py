"""Text to index terms. The same word gives the same term, however it was typed.

Scripts that leave no space between words give every character and every pair of characters.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from operator import add
from unicodedata import category, normalize

import Stemmer

from tavkit.recall.lexicon import (
    ASKING_WORDS,
    FRAMES,
    FUNCTION_CHARACTERS,
    PLAIN_FORMS,
    QUESTION_ENDINGS,
    QUESTION_OPENERS,
    STOP_WORDS,
)

_LONGEST_TERM = 48
_LAST_SENTENCES = 200  # Characters.
_ASKING = 0.3
# Thai and Lao, Burmese, Khmer, kana, ideographs, Hangul syllables, and the rarer ideographs.
_UNSPACED = (
    ("\u0e00", "\u0eff"),
    ("\u1000", "\u109f"),
    ("\u1780", "\u17ff"),
    ("\u3005", "\u30ff"),
    ("\u3400", "\u9fff"),
    ("\uac00", "\ud7af"),
    ("\U00020000", "\U000323af"),
)
# Folds the ASCII in UTF-8, and leaves every other character as it is.
_ASCII = bytes(ord(c.lower() if c.isalnum() else " ") for c in map(chr, range(128)))
_ASCII += bytes(range(128, 256))


def words(text: str) -> list[str]:
    """The words of a text, folded but not yet stemmed."""
    plain = text.replace("n't", " not").replace("n’t", " not")
    tokens = plain.encode("utf-8", "replace").translate(_ASCII).decode().split()
    if plain.isascii():
        return tokens
    found = []
    for token in tokens:
        if token.isascii():
            found.append(token)
        else:
            found += _beyond_ascii(token)
    return found


@lru_cache(maxsize=1 << 17)
def stem(word: str) -> str:
    """The term of a word."""
    if not word.isascii():
        return word
    if not word.isalpha():
        return word[:_LONGEST_TERM]
    # A stemmer must not be shared between threads, and costs less to make than to guard.
    return str(Stemmer.Stemmer("english", 0).stemWord(PLAIN_FORMS.get(word, word)[:_LONGEST_TERM]))


def terms(text: str) -> list[str]:
    return list(map(stem, words(text)))


def query_terms(text: str) -> dict[str, float]:
    """The weight of each term of a query. Stop words count only when there is nothing else."""
    weights = {stem(word): weight for word in words_less(text, FRAMES) if (weight := _weight(word))}
    return weights or dict.fromkeys(terms(text), 1.0)


def words_less(text: str, phrases: Iterable[str]) -> list[str]:
    """The words that are left of a text when some phrases are cut out."""
    for phrase in phrases:
        text = text.replace(phrase, " ")
    return words(text)


def is_question(text: str) -> bool:
    """Whether a message asks something at its end, where a reply takes it up."""
    end = text[-_LAST_SENTENCES:]
    if "?" in end or "？" in end or end.endswith(QUESTION_ENDINGS):
        return True
    return end[-1:].isalnum() and text[:8].partition(" ")[0].lower() in QUESTION_OPENERS


def is_fragment(term: str) -> bool:
    """Whether a term is one character of an unspaced script, and so perhaps half a word."""
    return len(term) == 1 and is_unspaced(term)


def is_pair(term: str) -> bool:
    """Whether a term is two such characters. One character put in a text changes several pairs."""
    return len(term) == 2 and is_unspaced(term[0])


@lru_cache(maxsize=1 << 16)
def is_unspaced(character: str) -> bool:
    return any(first <= character <= last for first, last in _UNSPACED)


def _beyond_ascii(token: str) -> list[str]:
    found = []
    for part in "".join(map(_folded, normalize("NFKC", token))).split():
        for unspaced, characters in groupby(part, is_unspaced):
            run = "".join(characters)
            found += [*run, *map(add, run, run[1:])] if unspaced else [run[:_LONGEST_TERM]]
    return found


def _weight(word: str) -> float:
    if word in STOP_WORDS:
        return 0.0
    if word in ASKING_WORDS:
        return _ASKING
    if not is_unspaced(word[0]):
        return 1.0
    particles = sum(c in FUNCTION_CHARACTERS or "ぁ" <= c <= "ゖ" for c in word)
    return (0.7, 0.0)[particles] if len(word) == 1 else (1.0, 0.5, 0.2)[particles]


@lru_cache(maxsize=1 << 16)
def _folded(character: str) -> str:
    """A letter in lower case, a Latin one also without its accent, and a space for the rest."""
    kind = category(character)
    if kind[0] not in "LMN" or "\ufe00" <= character <= "\ufe0f":
        return f" {character} " if kind == "So" and character > "\U0001f000" else " "  # Emoji.
    letters = character.casefold()
    base = normalize("NFD", letters).encode("ascii", "ignore").decode()
    return base or letters
