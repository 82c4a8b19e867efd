"""What speaks for a hit besides the query's words. Each signal is a row of a table.

A weight is in units of the best hit's score for its words.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from tavkit.recall.hits import Hit
from tavkit.recall.items import DAY
from tavkit.recall.lexicon import NUMBER_WORDS, SECOND_PERSON, TIME_WORDS
from tavkit.recall.query import Query
from tavkit.recall.words import is_question, words

_READ = 600  # Characters of a text that are read for its wording.
_SENTENCE = 48  # Bytes. A shorter turn is less likely to state a fact.


class Signal(NamedTuple):
    name: str
    weight: float
    applies: Callable[[Query], object]
    value: Callable[[Hit, Query], float]


def weigh(hits: Sequence[Hit], query: Query, signals: Iterable[Signal]) -> None:
    for name, weight, applies, value in signals:
        for hit in hits if applies(query) else ():
            hit.add(name, weight * value(hit, query))


def _speaker(hit: Hit, query: Query) -> float:
    if hit.item.kind == "turn":
        return query.speakers.get((hit.item.speaker or "").casefold(), 0.0)
    is_about = not query.names or not query.names.isdisjoint(hit.own)
    return is_about * max(query.speakers.values())


def _date(hit: Hit, query: Query) -> float:
    return 0.0 if hit.item.time is None else query.days.get(hit.item.time // DAY, 0.0)


def _says(wanted: frozenset[str]) -> Callable[[Hit, Query], float]:
    return lambda hit, _: not wanted.isdisjoint(words(hit.item.text[:_READ]))


def _tells_a_number(hit: Hit, query: Query) -> float:
    return any(w in NUMBER_WORDS or w[0].isdigit() for w in words(hit.item.text[:_READ]))


def _tells_a_name(hit: Hit, query: Query) -> float:
    """A capital in mid-sentence, on a word that is not in the query and calls to no one."""
    return any(
        word.lstrip('"“').istitle()
        and last[-1].islower()
        and (spelled := words(word))
        and len(spelled[0]) > 1
        and spelled[0] not in query.words
        for last, word in pairwise(hit.item.text[:_READ].split())
    )


def _answers(hit: Hit, query: Query) -> float:
    return -1 in hit.around and is_question(hit.around[-1].item.text)


def _asks(hit: Hit, query: Query) -> float:
    return hit.item.kind == "turn" and is_question(hit.item.text)


def _substance(hit: Hit, query: Query) -> float:
    length = len(hit.item.text[:_SENTENCE].encode()) if hit.item.kind == "turn" else _SENTENCE
    return math.log(min(length, _SENTENCE) / 6 + 1)


def _opens(hit: Hit, query: Query) -> float:
    """People bring their news or their task at the start. A note is all news."""
    return hit.opens or hit.item.kind != "turn"


# These cost little, and are asked of every candidate.
OF_THE_SOURCE = (
    Signal("speaker", 0.4, lambda query: query.speakers, _speaker),
    Signal("date", 1.0, lambda query: query.days, _date),
    Signal("opening", 0.08, bool, _opens),
)
# These read the text, and are asked of the best.
OF_THE_WORDING = (
    Signal("when", 0.35, lambda query: "time" in query.wants, _says(TIME_WORDS)),
    Signal("number", 0.25, lambda query: "number" in query.wants, _tells_a_number),
    Signal("name", 0.15, lambda query: "name" in query.wants, _tells_a_name),
    # Who says "you" speaks of someone else.
    Signal("you", -0.06, lambda query: query.names, _says(SECOND_PERSON)),
    Signal("answer", 0.05, bool, _answers),
    Signal("question", -0.05, bool, _asks),
    Signal("length", 0.05, bool, _substance),
)
