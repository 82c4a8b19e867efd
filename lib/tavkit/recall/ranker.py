"""BM25 with context: a turn is also found by the words of the turns around it.

The words' score is scaled so that the best is 1. Then each of `_SIGNALS` adds its part.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

from tavkit.recall import bits
from tavkit.recall.candidates import candidates
from tavkit.recall.index import Index, passing
from tavkit.recall.items import DAY, Filters, Item
from tavkit.recall.lexicon import TIME_WORDS
from tavkit.recall.query import Query
from tavkit.recall.words import query_terms, terms, words

K = TypeVar("K")

_CANDIDATES = 100
# What a term in one turn counts for in the turns so many places on. Two on is the same speaker.
_CONTEXT = {-2: 0.1, -1: 0.25, 1: 0.2, 2: 0.4}
_IN_AN_ANSWER = 0.5  # In place of the value for 1, when the turn asks a question.
_IN_A_KEY = 3.0
_SATURATION = 0.6  # BM25's k1.
_LONG_TEXT = 600  # Characters. Past this, holding a term says less and less.
_NAME_IN_A_TURN = 0.1  # People are named when spoken to, and seldom when they tell of themselves.
_SESSION, _MEANING = 0.2, 0.5
_COMPARED, _ALIKE = 40, 0.5


class Meaning(Protocol):
    """How close each item is to the query by their vectors."""

    def nearest(self, within: int, count: int) -> list[int]: ...

    def cosine(self, position: int) -> float | None: ...


class Hit:
    """An item with its evidence. `own` are the terms that it holds, `heard` also those nearby."""

    __slots__ = ("around", "cosine", "heard", "item", "own", "parts", "score")

    def __init__(self, item: Item) -> None:
        self.item, self.score = item, 0.0
        self.own: list[str] = []
        self.heard: dict[str, float] = {}
        self.around: dict[int, Hit | None] = {}  # By distance; None past the end of the session.
        self.parts: dict[str, float] = {}
        self.cosine: float | None = None

    def scale(self, reason: str, factor: float) -> None:
        """Multiply the score, and keep it the sum of its parts."""
        self.parts[reason] = self.score * (factor - 1)
        self.score *= factor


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
    allowed = passing(index, filters, index.visible)
    count = max(_CANDIDATES, k)
    while True:
        chosen = candidates(index, query, allowed, count, recent=decay is not None)
        near = meaning.nearest(allowed, max(k, count // 4)) if meaning else []
        hits = _with_neighbours(index, [*chosen, *near])
        kept = [hits[position] for position in bits.among(allowed, hits, index.size)]
        # Refs have no index. One that is met leads to its session, where the others are.
        turns = (hit.item for hit in kept if hit.item.kind == "turn")
        if not (sessions := {turn.session for turn in turns if turn.ref in filters.skip_refs}):
            break
        for session in sessions:
            allowed = bits.without(allowed, index.with_refs(session, filters.skip_refs))
    _listen(hits, query, index.size)

    found = {*near, *bits.among(query.dated, hits, index.size)}
    kept = [hit for hit in kept if hit.heard or hit.item.position in found]
    _score_words(kept, query)
    if meaning:
        _score_meaning(kept, meaning)
    signals = [(name, weight, of) for name, weight, needs, of in _SIGNALS if needs(query)]
    for hit in kept:
        for name, weight, of in signals:
            if value := of(hit, query):
                hit.parts[name] = weight * value
        hit.score = max(0.0, sum(hit.parts.values()))
        if decay:
            hit.scale("age", decay(hit.item))
    kept.sort(key=lambda hit: (hit.score, hit.item.age_order), reverse=True)
    return _newer_first(kept[:_COMPARED]) + kept[_COMPARED:]


def _with_neighbours(index: Index, positions: list[int]) -> dict[int, Hit]:
    """Read the items, and link each turn with the two before and the two after it."""
    guessed = {position + distance for position in positions for distance in range(-2, 3)}
    items = {item.position: item for item in index.items(guessed)}
    lines = {}
    for position in dict.fromkeys(positions):
        if (item := items[position]).kind == "turn":
            lines[position] = {step: _beside(index, items, item, step) for step in (-1, 1)}
    wanted = {other for line in lines.values() for side in line.values() for other in side}
    items.update((item.position, item) for item in index.items(wanted - items.keys()))
    hits = {position: Hit(items[position]) for position in sorted({*positions, *wanted})}
    for position, line in lines.items():
        for step, side in line.items():
            for distance in (1, 2):
                other = hits[side[distance - 1]] if distance <= len(side) else None
                hits[position].around[step * distance] = other
    return hits


def _beside(index: Index, items: dict[int, Item], turn: Item, step: int) -> list[int]:
    """A turn's two neighbours on one side. Mostly they were written next to it, and are read."""
    guessed = [turn.position + step, turn.position + 2 * step]
    for other in map(items.get, guessed):
        if not other or other.session != turn.session or other.kind != "turn":
            return index.neighbours(turn, step, 2)
    return guessed


def _listen(hits: dict[int, Hit], query: Query, size: int) -> None:
    """Fill in the terms that each item holds, and how strongly it and its neighbours do."""
    for term, holders in query.holders.items():
        for position in bits.among(holders, hits, size):
            hits[position].own.append(term)
    for hit in hits.values():
        if not hit.own:
            continue
        item = hit.item
        strength = min(1.0, math.sqrt(_LONG_TEXT / (len(item.text) or 1)))
        keys = terms(" ".join(item.fields.get("keys", ()))) if item.extra else ()
        for term in hit.own:
            hit.heard[term] = hit.heard.get(term, 0) + (_IN_A_KEY if term in keys else strength)
        topics = [term for term in hit.own if term not in query.names]
        for distance, other in hit.around.items():
            if other:
                share = _IN_AN_ANSWER if distance == 1 and _asks(item) else _CONTEXT[distance]
                for term in topics:
                    other.heard[term] = other.heard.get(term, 0) + share * strength


def _score_words(hits: list[Hit], query: Query) -> None:
    in_turns = {t: w * (_NAME_IN_A_TURN if t in query.names else 1) for t, w in query.worth.items()}
    sessions: dict[object, dict[str, float]] = defaultdict(dict)
    for hit in hits:
        heard = sessions[_session(hit)]
        for term in hit.own:
            heard[term] = heard.get(term, 0) + 1
    of_session = _scaled({s: _bm25(heard, in_turns, 1.5) for s, heard in sessions.items()})
    of_words = _scaled({hit: _bm25(hit.heard, in_turns, _SATURATION) for hit in hits})
    for hit in hits:
        hit.parts = {"words": of_words[hit], "session": _SESSION * of_session[_session(hit)]}


def _score_meaning(hits: list[Hit], meaning: Meaning) -> None:
    for hit in hits:
        hit.cosine = meaning.cosine(hit.item.position)
    known = {hit: hit.cosine for hit in hits if hit.cosine is not None}
    lowest = min(known.values(), default=0.0) if len(known) > 10 else 0.0
    closeness = _scaled({hit: max(0.0, cosine - lowest) for hit, cosine in known.items()})
    for hit in hits:  # Text that has no vector yet is taken to be as close as its words are.
        hit.parts["meaning"] = _MEANING * closeness.get(hit, hit.parts["words"])


def _newer_first(hits: list[Hit]) -> list[Hit]:
    """Of two like texts that answer the query equally, put the newer in the better place."""
    topics: dict[Hit, set[str]] = {}

    def supersedes(new: Hit, old: Hit) -> bool:
        if not (
            old.own
            and new.own == old.own
            and new.item.speaker == old.item.speaker
            and new.item.age_order > old.item.age_order
            and new.parts.get("date", 0) >= old.parts.get("date", 0)
        ):
            return False
        for hit in {new, old} - topics.keys():
            topics[hit] = set(query_terms(hit.item.text))
        return len(topics[new] & topics[old]) >= _ALIKE * len(topics[new] | topics[old])

    scores = [hit.score for hit in hits]
    for better in range(len(hits)):
        for worse in range(better + 1, len(hits)):
            if supersedes(hits[worse], hits[better]):
                hits[better], hits[worse] = hits[worse], hits[better]
    for hit, score in zip(hits, scores, strict=True):
        if score != hit.score:
            hit.parts["newer"], hit.score = score - hit.score, score
    return hits


def _bm25(heard: dict[str, float], worth: dict[str, float], saturation: float) -> float:
    return sum([worth[term] * x / (x + saturation) for term, x in heard.items()])


def _scaled(scores: dict[K, float]) -> dict[K, float]:
    best = max(scores.values(), default=0.0) or 1.0
    return {key: score / best for key, score in scores.items()}


def _session(hit: Hit) -> object:
    return hit.item.session if hit.item.kind == "turn" else hit


def _asks(item: Item) -> bool:
    return "?" in item.text or "？" in item.text


def _speaker(hit: Hit, query: Query) -> float:
    if hit.item.kind == "turn":
        return query.speakers.get((hit.item.speaker or "").casefold(), 0.0)
    return float(not query.names.isdisjoint(hit.own))


def _date(hit: Hit, query: Query) -> float:
    return 0.0 if hit.item.time is None else query.days.get(hit.item.time // DAY, 0.0)


def _tells_when(hit: Hit, query: Query) -> float:
    return not TIME_WORDS.isdisjoint(words(hit.item.text))


def _opens(hit: Hit, query: Query) -> float:
    return hit.item.kind != "turn" or hit.around.get(-2, hit) is None


def _substance(hit: Hit, query: Query) -> float:
    return math.log(min(len(hit.item.text.encode()), _LONG_TEXT) / 6 + 1)


def _question(hit: Hit, query: Query) -> float:
    return hit.item.text.endswith(("?", "？"))


# Name, weight, the queries that it applies to, and its value for a hit.
_SIGNALS: Iterable[tuple[str, float, Callable[[Query], object], Callable[[Hit, Query], float]]] = (
    ("speaker", 0.4, lambda query: query.speakers, _speaker),
    ("date", 1.0, lambda query: query.days, _date),
    ("when", 0.35, lambda query: query.asks_when, _tells_when),
    ("opening", 0.1, bool, _opens),
    ("length", 0.05, bool, _substance),
    ("question", -0.05, bool, _question),
)
