"""A turn is also found by the words of the turns around it, in its own session or branch."""

import math

from tavkit.recall import bits
from tavkit.recall.hits import Hit
from tavkit.recall.index import Index
from tavkit.recall.items import Item
from tavkit.recall.query import Query
from tavkit.recall.words import is_question, terms

# What a term in one turn counts for in the turns so many places on.
_SHARES = {-2: 0.1, -1: 0.25, 1: 0.2, 2: 0.4}
_IN_AN_ANSWER = 0.5
_IN_ONE_BREATH = 0.5  # One speaker's messages in a row are one thought.
_IN_A_KEY = 3.0
_LONG_TEXT = 600  # Characters. Past this, holding a term says less and less.
_REPEATED = 0.5


def with_neighbours(index: Index, positions: list[int]) -> dict[int, Hit]:
    """Read the items, and link each turn with the two before and the two after it."""
    items = {item.position: item for item in index.items(positions)}
    turns = [item for item in items.values() if item.kind == "turn"]
    wanted = set(items)
    guessed = {turn.position + distance for turn in turns for distance in _SHARES}
    items.update((item.position, item) for item in index.items(guessed - items.keys()))
    lines = {
        turn.position: [*_beside(index, items, turn, -1), *_beside(index, items, turn, 1)]
        for turn in turns
    }
    wanted.update(other for line in lines.values() for _, other in line)
    items.update((item.position, item) for item in index.items(wanted - items.keys()))
    hits = {position: Hit(items[position]) for position in sorted(wanted)}
    for position, line in lines.items():
        hit = hits[position]
        for distance, other in line:
            hit.around[distance] = hits[other]
            hits[other].around[-distance] = hit
        if -2 not in hit.around:
            hit.opens = hit.around.get(-1, hit).opens = True
    return hits


def listen(hits: dict[int, Hit], query: Query, size: int) -> None:
    """Fill in the terms that each item holds, and how strongly it and its neighbours do."""
    for term, held in query.holders.items():
        for position in bits.among(held, hits, size):
            hits[position].own.append(term)
    for hit in hits.values():
        if not hit.own:
            continue
        item = hit.item
        strength = min(1.0, math.sqrt(_LONG_TEXT / (len(item.text) or 1)))
        keys = terms(" ".join(item.fields.get("keys", ()))) if item.extra else ()
        lowered = item.text.lower()
        for term in hit.own:
            uses = lowered.count(f" {term}" if term.isascii() else term) or 1
            own = _IN_A_KEY if term in keys else strength * uses**_REPEATED
            hit.heard[term] = hit.heard.get(term, 0) + own
        topics = [term for term in hit.own if term not in query.names]
        asks = bool(topics) and is_question(item.text)
        for distance, other in hit.around.items() if topics else ():
            share = strength * _share(hit, other, distance, asks)
            for term in topics:
                other.heard[term] = other.heard.get(term, 0) + share


def _share(source: Hit, target: Hit, distance: int, asks: bool) -> float:
    speaker, hearer = source.item.speaker, target.item.speaker
    if speaker and speaker == hearer:
        if abs(distance) == 1:
            return _IN_ONE_BREATH
    elif distance > 0 and (asks or hearer == "assistant") and (speaker or distance == 1):
        return _IN_AN_ANSWER
    return _SHARES[distance]


def _beside(index: Index, items: dict[int, Item], turn: Item, step: int) -> list[tuple[int, int]]:
    """The distances and positions of two turns on one side. Mostly they were written next to it."""
    found = [turn.position + step, turn.position + 2 * step]
    for other in map(items.get, found):
        if not other or other.session != turn.session or other.kind != "turn":
            found = index.neighbours(turn, step, 2)
            break
    return list(zip((step, 2 * step), found, strict=False))
