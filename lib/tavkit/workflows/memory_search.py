"""Searching a memory, by words alone unless an embedding model is configured."""

from collections.abc import Sequence
from datetime import datetime

from tavkit.base.errors import Report
from tavkit.base.jsonio import Json
from tavkit.base.times import to_millis
from tavkit.config import EMBED_MODEL, Config
from tavkit.recall import ranker
from tavkit.recall.hits import Hit
from tavkit.recall.items import DAY, NO_FILTERS, Filters, Item
from tavkit.recall.query import Query
from tavkit.store.memory import Memory


class Searcher:
    """The choices of a search, for any number of queries. An embedding model is loaded once."""

    def __init__(
        self,
        config: Config,
        report: Report,
        *,
        now: datetime,
        filters: Filters = NO_FILTERS,
        half_life: float | None = None,
        explain: bool = False,
        hybrid: bool = True,
    ) -> None:
        self.now, self.filters, self.explain = now, filters, explain
        self.half_life = half_life or 0.0
        self.embedder = None
        if hybrid and config.get(EMBED_MODEL):
            from tavkit.workflows.memory_embed import QueryEmbedder

            self.embedder = QueryEmbedder(config, report)

    def search(self, memory: Memory, text: str, k: int) -> list[Json]:
        return [self._record(hit) for hit in self._hits(memory, text, k)[1][:k]]

    def search_all(self, memories: Sequence[Memory], text: str, k: int) -> list[Json]:
        """Rank each memory alone, and weigh its scores by how much of the query it answers."""
        found: list[Json] = []
        for memory in memories:
            query, hits = self._hits(memory, text, k)
            held = max((sum(query.asked.get(t, 0) for t in hit.heard) for hit in hits), default=0)
            share = (held + 0.1) / (sum(query.asked.values()) + 0.1)
            for hit in hits[:k]:
                hit.scale("workspace", share)
                found.append(self._record(hit) | {"workspace": memory.scope.workspace})
        return sorted(found, key=lambda record: -record["score"])[:k]

    def recall(self, memory: Memory, text: str, k: int, budget: int) -> Json:
        from tavkit.recall import evidence

        query, hits = self._hits(memory, text, k)
        block, quoted = evidence.block(evidence.relevant(hits, query), budget, k)
        records = list(map(self._record, quoted))
        return {"text": block, "hits": records, "tokens": evidence.tokens(block)}

    def _hits(self, memory: Memory, text: str, k: int) -> tuple[Query, list[Hit]]:
        with memory.reading() as shelf:
            query = Query(text, shelf, self.now)
            meaning = self.embedder.closeness(shelf, query) if self.embedder else None
            decay = self._decay if self.half_life > 0 else None
            return query, ranker.search(shelf, query, self.filters, k, meaning=meaning, decay=decay)

    def _decay(self, item: Item) -> float:
        age = 0 if item.time is None else max(0, to_millis(self.now) - item.time)
        return float(0.5 ** (age / DAY / self.half_life))

    def _record(self, hit: Hit) -> Json:
        record = hit.item.to_json() | {"score": _rounded(hit.score)}
        if self.explain:
            parts = {name: _rounded(part) for name, part in hit.parts.items() if part}
            nearby = [term for term in hit.heard if term not in hit.own]
            record["explain"] = {"terms": hit.own, "nearby": nearby, "parts": parts}
        return record


def search(
    memory: Memory,
    config: Config,
    query: str,
    *,
    now: datetime,
    report: Report,
    k: int = 10,
    filters: Filters = NO_FILTERS,
) -> list[Json]:
    """The best `k` hits, best first."""
    return Searcher(config, report, now=now, filters=filters).search(memory, query, k)


def _rounded(score: float) -> float:
    return float(f"{score:.5g}")  # Not to decimal places: a decayed score may be tiny.
