"""BM25 with context. The best score for words is 1, and every other reason adds its own part."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Protocol, TypeVar

from tavkit.recall import bits, context, signals
from tavkit.recall.candidates import candidates
from tavkit.recall.hits import Hit
from tavkit.recall.index import Index, passing
from tavkit.recall.items import Filters, Item
from tavkit.recall.query import Query
from tavkit.recall.recency import newer_first

K = TypeVar("K")

_CANDIDATES = 100
_SATURATION, _SESSION_SATURATION = 0.75, 1.5  # BM25's k1.
_NAME_IN_A_TURN = 0.1  # People are named when spoken to, and seldom when they tell of themselves.
_SESSION, _MEANING = 0.2, 0.7


class Meaning(Protocol):
    """How close each item is to the query by their vectors."""

    def nearest(self, within: int, count: int) -> list[int]: ...

    def cosine(self, position: int) -> float | None: ...


def search(
    index: Index,
    query: Query,
    filters: Filters,
    k: int,
    *,
    meaning: Meaning | None = None,
    decay: Callable[[Item], float] | None = None,
) -> list[Hit]:
    """The best hits, best first. There may be more than `k`, for a caller that passes some by."""
    count = max(_CANDIDATES, k)
    hits = _gather(index, query, filters, count, meaning, recent=decay is not None)
    _score_words(hits, query)
    if meaning:
        _score_meaning(hits, meaning)
    signals.weigh(hits, query, signals.OF_THE_SOURCE)
    hits = hits if decay else _best_first(hits)[:count]
    signals.weigh(hits, query, signals.OF_THE_WORDING)
    for hit in hits:
        hit.add("floor", max(0.0, -hit.score))
        if decay:
            hit.scale("age", decay(hit.item))
    return newer_first(_best_first(hits))


def _gather(
    index: Index, query: Query, filters: Filters, count: int, meaning: Meaning | None, recent: bool
) -> list[Hit]:
    """The items that pass the filters and have something to do with the query."""
    allowed = passing(index, filters, index.visible)
    while True:
        near = meaning.nearest(allowed, count // 4) if meaning else []
        chosen = candidates(index, query, allowed, count, recent=recent)
        read = context.with_neighbours(index, [*chosen, *near])
        hits = [read[position] for position in bits.among(allowed, read, index.size)]
        # Refs have no index. One that is met leads to its session, where the others are.
        turns = (hit.item for hit in hits if hit.item.kind == "turn")
        if not (sessions := {turn.session for turn in turns if turn.ref in filters.skip_refs}):
            break
        for session in sessions:
            allowed = bits.without(allowed, index.with_refs(session, filters.skip_refs))
    context.listen(read, query, index.size)
    wordless = {*near, *bits.among(query.dated, read, index.size)}
    hits = [hit for hit in hits if hit.heard or hit.item.position in wordless]
    return [hit for hit in hits if not filters.keep or filters.keep(hit.item)]


def _score_words(hits: list[Hit], query: Query) -> None:
    worth = {t: w * (_NAME_IN_A_TURN if t in query.names else 1) for t, w in query.worth.items()}
    sessions: dict[object, Counter[str]] = defaultdict(Counter)
    for hit in hits:
        if hit.own:
            sessions[_session(hit)].update(hit.own)
    of_session = _scaled({s: _bm25(n, worth, _SESSION_SATURATION) for s, n in sessions.items()})
    for hit, score in _scaled({hit: _bm25(hit.heard, worth, _SATURATION) for hit in hits}).items():
        hit.add("words", score)
        hit.add("session", _SESSION * of_session.get(_session(hit), 0.0))


def _score_meaning(hits: list[Hit], meaning: Meaning) -> None:
    for hit in hits:
        hit.cosine = meaning.cosine(hit.item.position)
    known = {hit: hit.cosine for hit in hits if hit.cosine is not None}
    lowest = min(known.values(), default=0.0) if len(known) > 10 else 0.0
    closeness = _scaled({hit: max(0.0, cosine - lowest) for hit, cosine in known.items()})
    for hit in hits:  # Text that has no vector yet is taken to be as close as its words are.
        hit.add("meaning", _MEANING * closeness.get(hit, hit.parts.get("words", 0.0)))


def _best_first(hits: list[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: (hit.score, hit.item.age_order), reverse=True)


def _bm25(heard: Mapping[str, float], worth: dict[str, float], saturation: float) -> float:
    return sum([worth[term] * x / (x + saturation) for term, x in heard.items()])


def _scaled(scores: dict[K, float]) -> dict[K, float]:
    best = max(scores.values(), default=0.0) or 1.0
    return {key: score / best for key, score in scores.items()}


def _session(hit: Hit) -> object:
    return hit.item.session if hit.item.kind == "turn" else hit
