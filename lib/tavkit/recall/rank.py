"""Ranking of texts that have no index, with rank-bm25. A match always scores above zero."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from tavkit.base.jsonio import Json
from tavkit.recall.words import query_terms, stem, words


def rank(query: str, texts: Sequence[str], k: int | None = None) -> list[tuple[int, float]]:
    """The (index, score) of the texts that match, best first and otherwise in order."""
    weights = query_terms(query)
    # Only the query's terms can score, so the library is given just those, and true lengths.
    matches, lengths = {}, []
    for index, text in enumerate(texts):
        found = words(text)
        lengths.append(len(found))
        if shared := list(filter(weights.__contains__, map(stem, found))):
            matches[index] = shared
    if not matches:
        return []
    from rank_bm25 import BM25Okapi

    model = BM25Okapi(list(matches.values()))
    model.doc_len, model.avgdl = [lengths[index] for index in matches], sum(lengths) / len(texts)
    # Okapi's own idf is zero or less for a term in half of the texts, as in any set of two.
    holding = Counter(term for counts in model.doc_freqs for term in counts)
    model.idf = {term: weights[term] * idf(holding[term], len(texts)) for term in model.idf}
    scores = zip(matches, model.get_scores(list(model.idf)).tolist(), strict=True)
    return sorted(scores, key=lambda pair: -pair[1])[:k]


def rank_records(
    query: str, records: Sequence[Any], fields: Sequence[str] = (), *, everything: bool = False
) -> list[Json]:
    """The records that match, or all, with `score`. What is no object comes back as `value`."""
    objects = [record if isinstance(record, dict) else {"value": record} for record in records]
    texts = [
        text_of([record.get(name) for name in fields] if fields else record.get("text") or record)
        for record in objects
    ]
    scores = dict(rank(query, texts))
    rest = (index for index in range(len(texts) if everything else 0) if index not in scores)
    return [objects[index] | {"score": scores.get(index, 0.0)} for index in (*scores, *rest)]


def idf(holding: int, total: int) -> float:
    """How much a term tells, when so many of all texts hold it."""
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))


def text_of(value: Any) -> str:
    """All the text in a JSON value, without its keys."""
    return "\n".join(_texts(value))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, (dict, list)):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
