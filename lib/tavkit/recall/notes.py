"""When a note repeats another. A note that changes a fact does not, however few words differ."""

from itertools import combinations

from tavkit.recall import bits
from tavkit.recall.index import Index
from tavkit.recall.items import Item
from tavkit.recall.lexicon import CONJUNCTIONS, FILLERS, NEGATIONS, NUMBER_WORDS
from tavkit.recall.words import is_pair, query_terms, stem, words

_COMPARED = 30
_LONGEST_SWAP = 20  # Words.


def duplicate_of(index: Index, notes: int, text: str, least: float) -> tuple[Item, float] | None:
    """The one of some notes that is most like a text, if its similarity reaches `least`."""
    tally, sharing = bits.Tally(), 0
    for term in query_terms(text):
        holders = index.holding(term) & notes
        tally.add(holders, 1)
        sharing |= holders
    alike = index.items(tally.best(sharing if words(text) else notes, _COMPARED))
    scored = [(note, similarity(text, note.text)) for note in alike]
    best = max(scored, key=lambda pair: pair[1], default=None)
    return best if best and best[1] >= least else None


def similarity(one: str, other: str) -> float:
    """The share of their words that two texts have in common, less a cost for each one replaced."""
    first, second = _content(one), _content(other)
    ours, theirs = set(first), set(second)
    if not ours or not theirs:
        return float(one == other)
    differing, shared = ours ^ theirs, ours & theirs
    decisive = map(stem, NEGATIONS | NUMBER_WORDS)
    if not differing.isdisjoint(decisive) or any(map(str.isnumeric, "".join(differing))):
        return 0.0
    if _is_swapped([w for w in first if w in shared], [w for w in second if w in shared]):
        return 0.0
    replaced = min(len(ours - theirs), len(theirs - ours))
    return max(0, len(shared) - 2 * replaced) / max(len(ours), len(theirs))


def _is_swapped(first: list[str], second: list[str]) -> bool:
    """Whether what stands on the two sides of a word changed places, as in "Ann owes Bo"."""
    moved = [at for at, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1]]
    start, end = (moved[0], moved[-1] + 1) if moved else (0, 0)
    old, new = first[start:end], second[start:end]
    if len(old) > _LONGEST_SWAP or not CONJUNCTIONS.isdisjoint(old):
        return False
    cuts = combinations(range(1, len(old)), 2)
    return any(new == old[right:] + old[left:right] + old[:left] for left, right in cuts)


def _content(text: str) -> list[str]:
    spelled = words(text.replace("+", "plus").replace("#", "sharp"))  # C++ is not C#.
    return [stem(word) for word in spelled if word not in FILLERS and not is_pair(word)]
