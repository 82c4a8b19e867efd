"""The first pass of a search: a rough score for every item at once, to choose a few to read.

It gives the same items whatever other branches of a story hold.
"""

from itertools import islice

from tavkit.recall import bits
from tavkit.recall.index import Index
from tavkit.recall.items import KIND
from tavkit.recall.query import Query

_STEPS = 4  # The rarest term's weight. Finer steps cost more and choose no better.
_TERMS_IN_CONTEXT = 6


def candidates(index: Index, query: Query, allowed: int, count: int, *, recent: bool) -> list[int]:
    """About `count` items that match. With `recent`, also as many of the newest that do."""
    matching = query.dated
    for holders in query.holders.values():
        matching |= holders
    if matching.bit_count() <= count:
        return list(bits.newest_first(matching))

    turns = index.holding(KIND + "turn")
    tally = _rough_scores(query, turns, index.size)
    wanted = matching & allowed
    chosen = tally.best(wanted & turns, count)
    if len(chosen) < count:  # A turn that is filtered out may lead to a neighbour that is not.
        chosen += tally.best(bits.without(matching & turns, allowed), count - len(chosen))
    if others := bits.without(wanted, turns):  # They have no neighbours, so they compete apart.
        chosen += tally.best(others, count)
    return chosen + list(islice(bits.newest_first(wanted), count if recent else 0))


def _rough_scores(query: Query, turns: int, size: int) -> bits.Tally:
    """A term counts twice in the item itself, and once if only the two turns before hold it."""
    gaps = ((1 << size) - 1) ^ turns

    def following(some: int) -> int:
        # The sum carries each bit across whatever is not a visible turn.
        return ((some & turns) * 2 + gaps) & turns

    tally = bits.Tally()
    topics = [term for term in query.worth if term not in query.names] or list(query.worth)
    for rank, term in enumerate(topics):
        amount = max(1, round(_STEPS * query.worth[term] / query.worth[topics[0]]))
        holders = query.holders[term]
        if rank < _TERMS_IN_CONTEXT and len(topics) > 1:
            tally.add(holders, amount)
            tally.add(holders | following(holders | following(holders)), amount)
        else:
            tally.add(holders, 2 * amount)
    about = query.spoken
    for term in query.names.intersection(query.holders):
        about |= bits.without(query.holders[term], turns)
    tally.add(about, _STEPS)
    tally.add(query.dated, 2 * _STEPS)
    return tally
