"""When a note repeats another. A note that changes a fact does not, however few words differ."""

from tavkit.recall import bits
from tavkit.recall.index import Index
from tavkit.recall.items import Item
from tavkit.recall.lexicon import FILLERS, NEGATIONS
from tavkit.recall.words import is_unspaced, query_terms, stem, words

_COMPARED = 30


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
    ours, theirs = _content(one), _content(other)
    if not ours or not theirs:
        return float(one == other)
    differing = ours ^ theirs
    if not NEGATIONS.isdisjoint(differing) or any(map(str.isnumeric, "".join(differing))):
        return 0.0
    replaced = min(len(ours - theirs), len(theirs - ours))
    return max(0, len(ours & theirs) - 2 * replaced) / max(len(ours), len(theirs))


def _content(text: str) -> set[str]:
    # Pairs of characters are left out: one character put in would replace some.
    single = (word for word in words(text) if len(word) == 1 or not is_unspaced(word[0]))
    return {stem(word) for word in single if word not in FILLERS}
