"""Counting lessons. Rewordings count together; a lesson and its opposite never do.

Two lessons are one if they share nearly all of their telling words, name the same numbers, and
neither recommends what the other warns of. Words are compared, not meanings.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from tavkit.base.jsonio import Json
from tavkit.recall.words import is_unspaced, stem, words

_FILLERS = (
    "a an the this that these those it its you your i we our they their is are be been being do "
    "does did to of in on at for with by as and or but so then also always should must need needs "
    "please remember make making sure ensure try any all every each first just when whenever while "
    "have has s would will can ca wo "
    "的 了 要 先 应 该 请 务 必 须 一 定 之 把 将 再 都 总 是 记 得 在 时 候 需 进 个 就 和 与 使"
)
# Each word stands for the one after the colon.
_ALIKE = (
    "prior:before prefer:use favor:use favour:use execute:run verify:check confirm:check "
    "reply:answer respond:answer response:answer brief:short concise:short remove:delete "
    "documentation:docs repository:repo directory:folder modify:change edit:change"
)
# The rest of a clause after one of these is what not to do.
_DENIALS = (
    "not no never avoid without over instead rather than cannot dont stop 不 别 勿 禁 避 非 没"
)
_OPPOSITES = "before:after more:less enable:disable short:long start:end 前:后 多:少"
_DENIAL = "¬"
_REACH = 30  # The words of a clause that a denial or a "before" can govern.
_CLAUSE_END = r"[,;:!?，；：。！？]|\.\s|\bbut\b"
_SHARED = 0.7  # Of the words of both, when each has some of its own.
_CONTAINED = 0.6  # When one only adds words to the other.
_MOST_RAREST = 10  # The words by which a long lesson is looked up.


class _Gist(NamedTuple):
    words: frozenset[str]
    denied: frozenset[str]
    anchor: frozenset[str]  # What something is to be done before or after.


def top_lessons(entries: Sequence[Json], limit: int) -> list[Json]:
    """{lesson, count} for the lessons that most dreams hold, given the newest dream first.

    Ties and spelling go to the newest.
    """
    dreams: dict[str, set[int]] = defaultdict(set)
    for number, entry in enumerate(entries):
        for lesson in entry["lessons"]:
            dreams[lesson].add(number)
    counted: list[Json] = [
        {"lesson": group[0], "count": len(set().union(*(dreams[lesson] for lesson in group)))}
        for group in rewordings(list(dreams))
    ]
    return sorted(counted, key=lambda record: record["count"], reverse=True)[:limit]


def rewordings(lessons: Sequence[str]) -> list[list[str]]:
    """Group lessons. Each joins the first group whose first lesson it rewords."""
    gists = list(map(_gist, lessons))
    frequency = Counter(word for gist in gists for word in gist.words)
    groups: dict[int, list[str]] = {}
    leaders: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for index, gist in enumerate(gists):
        # Two sets that overlap enough must share two of their rarest words.
        rarest = sorted(gist.words, key=lambda word: (frequency[word], word))
        del rarest[min(int(len(rarest) * (1 - _CONTAINED) + 1e-9) + 2, _MOST_RAREST) :]
        pairs = list(combinations(rarest, min(len(rarest), 2)))
        near = sorted({leader for pair in pairs for leader in leaders.get(pair, ())})
        leader = next((other for other in near if _same(gist, gists[other])), index)
        groups.setdefault(leader, []).append(lessons[index])
        for pair in pairs if leader == index else ():
            leaders[pair].append(index)
    return list(groups.values())


def _pairs(table: str) -> dict[str, str]:
    return {stem(a): stem(b) for a, b in (pair.split(":") for pair in table.split())}


_FILLER_WORDS, _DENIAL_WORDS = frozenset(_FILLERS.split()), frozenset(_DENIALS.split())
_ALIKE_TERMS, _OPPOSITE_TERMS = _pairs(_ALIKE), _pairs(_OPPOSITES)
_ORDER_TERMS, _ORDER_SUFFIXES = (stem("before"), stem("after")), ("前", "后")


def _gist(lesson: str) -> _Gist:
    telling: set[str] = set()
    denied: set[str] = set()
    anchor: set[str] = set()
    for clause in re.split(_CLAUSE_END, lesson.replace("++", "pp")):
        terms = list(filter(None, map(_term, words(clause))))
        telling.update(terms)
        for place, term in enumerate(terms):
            if term == _DENIAL:
                denied.update(terms[place : place + _REACH])
            elif term in _ORDER_TERMS:
                anchor.update(terms[place + 1 : place + _REACH])
            elif term in _ORDER_SUFFIXES:
                anchor.update(terms[max(place - _REACH, 0) : place])
    telling.discard(_DENIAL)
    return _Gist(frozenset(telling or [lesson.casefold()]), frozenset(denied), frozenset(anchor))


@lru_cache(maxsize=1 << 16)
def _term(word: str) -> str | None:
    if word in _DENIAL_WORDS:
        return _DENIAL
    if word in _FILLER_WORDS or (len(word) == 2 and is_unspaced(word[0])):
        return None
    return _ALIKE_TERMS.get(stem(word), stem(word))


def _same(one: _Gist, other: _Gist) -> bool:
    shared, apart = one.words & other.words, one.words ^ other.words
    contained = len(shared) == min(len(one.words), len(other.words))
    swapped = len(apart) == 2 and not contained  # As "npm" for "pnpm", which changes everything.
    if swapped or (apart and len(shared) < 3):
        return False
    if len(shared) < (_CONTAINED if contained else _SHARED) * (len(shared) + len(apart)):
        return False
    if any(word[0].isdigit() or _OPPOSITE_TERMS.get(word) in apart for word in apart):
        return False
    if one.anchor and other.anchor and one.anchor.isdisjoint(other.anchor):
        return False  # "Test before merging" is not "merge before testing".
    return one.denied & shared == other.denied & shared
