"""Of two like facts the newer comes first. Otherwise age buries no evidence."""

from functools import cache
from itertools import filterfalse

from tavkit.recall.hits import Hit
from tavkit.recall.words import is_pair, is_question, query_terms, terms

_COMPARED = 20  # Places at the top whose hits give way to newer ones.
_ALIKE = 0.5  # The share of their words, less the stop words, that like facts have in common.
_ALIKE_IN_FRAME, _SENTENCE = 0.4, 14  # Or of all their words, if they have no more than a sentence.
_READ = 600  # Characters. A fact is short.


def newer_first(hits: list[Hit]) -> list[Hit]:
    """Move each hit that tells a better one's fact anew to just before it."""

    @cache
    def wordings(hit: Hit) -> tuple[set[str], set[str]]:
        text = hit.item.text[:_READ]
        return set(query_terms(text)), set(filterfalse(is_pair, terms(text)))

    def is_alike(one: Hit, other: Hit) -> bool:
        (topics, frame), (other_topics, other_frame) = wordings(one), wordings(other)
        return _shared(topics, other_topics) >= _ALIKE or (
            max(len(frame), len(other_frame)) <= _SENTENCE
            and _shared(frame, other_frame) >= _ALIKE_IN_FRAME
        )

    order: dict[Hit, None] = {}
    for old in hits[:_COMPARED]:
        if old.own and old not in order:
            held = set(filterfalse(is_pair, old.own)) or set(old.own)
            rivals = (new for new in hits if held.issubset(new.own) and new not in order)
            newer = [new for new in rivals if _may_replace(new, old) and is_alike(new, old)]
            old.newer = sorted(newer, key=lambda hit: hit.item.age_order, reverse=True)
            order |= dict.fromkeys(old.newer)
        order[old] = None
    order |= dict.fromkeys(hits)
    for hit, score in zip(order, [hit.score for hit in hits], strict=True):  # Scores still fall.
        hit.add("newer", score - hit.score)
        hit.score = score
    return list(order)


def _shared(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def _may_replace(new: Hit, old: Hit) -> bool:
    """A reply that echoes a fact is no news, and nor is a question, or a day that was not asked."""
    return (
        new.item.age_order > old.item.age_order
        and (new.item.speaker == old.item.speaker or new.item.session != old.item.session)
        and all(new.parts.get(name, 0) >= old.parts.get(name, 0) for name in ("speaker", "date"))
        and not is_question(new.item.text)
    )
