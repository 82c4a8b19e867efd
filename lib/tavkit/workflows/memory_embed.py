"""Vectors for hybrid search. Nothing here runs until an embedding model is named."""

import os
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from itertools import islice
from sqlite3 import Connection
from time import monotonic
from typing import TYPE_CHECKING, Any

from tavkit.base import limits
from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json
from tavkit.base.text import well_formed
from tavkit.base.times import iso, parse_time
from tavkit.config import (
    EMBED_KEY_ENV,
    EMBED_LIMIT,
    EMBED_MODEL,
    EMBED_REQUIRED,
    EMBED_URL,
    MASK,
    Config,
)
from tavkit.masking import mask, masker
from tavkit.recall import bits
from tavkit.recall.items import Item
from tavkit.recall.query import Query
from tavkit.recall.ranker import Meaning
from tavkit.store import marks, vectors
from tavkit.store.database import StoreError, transaction
from tavkit.store.memory import Memory, Shelf, scopes
from tavkit.workflows.memory import storable, taking_turns

if TYPE_CHECKING:
    from tavkit.engines.embed import LocalModel


FAILURE = "embed failure"  # The name of a mark.
_BATCH_TEXTS = 64
_KEPT_QUERIES = 16  # One query may be put to several workspaces, or with several filters.
_SHORT_TEXT = 200  # Characters. No endpoint refuses so few for their length.


class Embedder:
    """The configured model. `name` tells its vectors from those of any other."""

    def __init__(self, config: Config, *, download: bool = False) -> None:
        self.config, self.download = config, download
        self.model, self.url = config.get(EMBED_MODEL), config.get(EMBED_URL)
        if not self.url and self.model:
            folder = str(config.path(EMBED_MODEL))
            if os.path.isdir(folder) or self.model.startswith(("/", ".", "~")):
                self.model = folder
        self.name = storable(f"{self.model} at {mask(self.url)}" if self.url else self.model)

    def embed(self, texts: Sequence[str], deadline: float) -> list[bytes]:
        from tavkit.recall.meaning import packed

        if not self.url:
            return list(map(packed, self._local.embed(texts)))
        from tavkit.workflows.model import embed as post

        where = {"endpoint": self.url, "key_env": self.config.get(EMBED_KEY_ENV)}
        return list(
            map(packed, post(self.config, texts, model=self.model, deadline=deadline, **where))
        )

    def check_width(self, shelf: Shelf, vector: bytes) -> None:
        if (width := vectors.width(shelf, self.name)) not in (0, len(vector)):
            cause = f"the model now gives vectors of {len(vector)} numbers, not {width}"
            raise TavError(cause, file=self.name, hint="Run 'tav memory embed --rebuild'")

    @cached_property
    def _local(self) -> "LocalModel":
        from tavkit.engines.embed import LocalModel

        return LocalModel(self.model, download=self.download)


class QueryEmbedder(Embedder):
    """After one failure it warns once and leaves the queries to their words."""

    def __init__(self, config: Config, report: Report) -> None:
        super().__init__(config)
        self.report, self.failed = report, False
        self._vector = lru_cache(_KEPT_QUERIES)(self._embed_query)

    def closeness(self, shelf: Shelf, query: Query) -> Meaning | None:
        required = self.config.get(EMBED_REQUIRED)
        if self.failed or not query.words or not (required or vectors.width(shelf, self.name)):
            return None
        hide = masker(self.config.get(MASK), story=bool(shelf.memory.scope.story))
        text = hide(well_formed(query.in_first_person()))[: limits.EMBED_CHARACTERS]
        try:
            vector = self._vector(text)
            self.check_width(shelf, vector)
        except TavError as error:
            if required:
                raise
            self.failed = True
            self.report(Finding("words-only", f"searching by words alone: {error}"))
            return None
        from tavkit.recall.meaning import Closeness

        return Closeness(vector, vectors.blocks(shelf, self.name), shelf.size)

    def _embed_query(self, text: str) -> bytes:
        return self.embed([text], monotonic() + limits.EMBED_QUERY_SECONDS)[0]


def embed(
    db: Connection,
    config: Config,
    report: Report,
    *,
    now: datetime,
    limit: int | None = None,
    deadline: float | None = None,
    force: bool = False,
    rebuild: bool = False,
) -> Json:
    """One bounded pass over every scope. After a failure it pauses, unless forced."""
    if not config.get(EMBED_MODEL):
        hint = f"Put a line such as `embed_model: Xenova/all-MiniLM-L6-v2` in {config.file}"
        raise TavError("no embedding model is set", hint=hint)
    embedder, done = Embedder(config, download=True), 0
    failure, deadline = marks.get(db, FAILURE), deadline or float("inf")
    if rebuild:
        vectors.clear(db)
    if rebuild or (failure and failure["model"] != embedder.name):
        failure = None
    if force or not failure or now >= parse_time(failure["retry_at"]):
        try:
            for count in _fill(db, embedder, config.get(EMBED_LIMIT, limit), deadline):
                done, failure = done + count, None
        except StoreError:
            raise  # No fault of the model's, so the next run need not wait.
        except TavError as error:
            if monotonic() < deadline:  # Else our own time ran out.
                failure = _failure(embedder.name, error, now, failure)
                report(error.finding())
        marks.put(db, FAILURE, failure)
    backlog = sum(vectors.missing(shelf, embedder.name).bit_count() for shelf in _shelves(db))
    return {"model": embedder.name, "embedded": done, "backlog": backlog, "failure": failure}


def _fill(db: Connection, embedder: Embedder, most: int, deadline: float) -> Iterator[int]:
    """Embed a batch of each scope in turn, and yield the size of each batch."""
    for shelf, positions in taking_turns(_batches(one, embedder.name) for one in _shelves(db)):
        if most <= 0 or monotonic() >= deadline:
            return
        if items := shelf.items(positions[:most]):
            texts = [item.text[: limits.EMBED_CHARACTERS] for item in items]
            end = min(deadline, monotonic() + limits.EMBED_BATCH_SECONDS)
            _keep(shelf, embedder, dict(zip(items, _embedded(embedder, texts, end), strict=True)))
            most -= len(items)
            yield len(items)


def _batches(shelf: Shelf, model: str) -> Iterator[tuple[Shelf, list[int]]]:
    """The positions that have no vector, newest first."""
    waiting = bits.newest_first(vectors.missing(shelf, model))
    while positions := list(islice(waiting, _BATCH_TEXTS)):
        yield shelf, positions


def _embedded(embedder: Embedder, texts: list[str], deadline: float) -> list[bytes]:
    """Endpoints limit a batch and a text, each in its own way. What is refused is halved."""
    try:
        return embedder.embed(texts, deadline)
    except TavError as error:
        if getattr(error, "code", "") != "INVALID_REQUEST" or sum(map(len, texts)) < _SHORT_TEXT:
            raise
    half = len(texts) // 2
    parts = (texts[:half], texts[half:]) if half else ([texts[0][: len(texts[0]) // 2]],)
    return [vector for part in parts for vector in _embedded(embedder, part, deadline)]


def _keep(shelf: Shelf, embedder: Embedder, made: dict[Item, bytes]) -> None:
    """A text that was changed or forgotten meanwhile gets no vector."""
    with transaction(shelf.db):
        embedder.check_width(shelf, next(iter(made.values())))
        same = [item for item in shelf.items(item.position for item in made) if item in made]
        vectors.put(shelf, embedder.name, ((item.position, made[item]) for item in same))


def _shelves(db: Connection) -> Iterator[Shelf]:
    """Every scope, and of a story all its branches."""
    return (Shelf(Memory(db, scope)) for scope in scopes(db))


def _failure(model: str, error: TavError, now: datetime, last: Any) -> Json:
    """Only the kind of failure is kept, since an endpoint's message may quote the texts."""
    count = last["count"] + 1 if last else 1
    pause = min(
        limits.EMBED_FIRST_PAUSE_SECONDS * 2 ** (count - 1), limits.EMBED_LONGEST_PAUSE_SECONDS
    )
    return {
        "model": model,
        "time": iso(now),
        "code": getattr(error, "code", "MODEL"),
        "count": count,
        "retry_at": iso(now + timedelta(seconds=pause)),
    }
