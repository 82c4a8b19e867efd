"""Summaries of turns and of old notes. Sources stay, and only a whole answer changes anything.

No lock on the store is held while the model writes, so the sources are checked again after it.
"""

from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from sqlite3 import Connection
from time import monotonic

from tavkit import files
from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json
from tavkit.base.times import iso, to_millis
from tavkit.config import (
    COMPRESS_CALLS,
    COMPRESS_MODEL,
    COMPRESS_PROVIDER,
    COMPRESS_TIMEOUT,
    Config,
)
from tavkit.recall import episodes
from tavkit.recall.items import Item
from tavkit.recall.records import key_for
from tavkit.store import marks, memory_writes
from tavkit.store import story as stories
from tavkit.store.database import StoreError, transaction
from tavkit.store.memory import Memory, Shelf, scopes
from tavkit.workflows.memory import notes_to_merge, reader_for, story_memory, taking_turns
from tavkit.workflows.model import open_model
from tavkit.workflows.prefs import Preferences

FAILURE, _REFUSED = "compress failure", "compress refused"  # The names of marks.
_ABOUT_THE_TEXT = ("CUT_OFF", "EMPTY_RESPONSE", "INVALID_REQUEST")  # Another text may do.
_MOST_REFUSED = 1000

Route = tuple[str, str] | tuple[()]  # A provider and a model, or the default.


def compress(
    db: Connection,
    config: Config,
    report: Report,
    *,
    now: datetime,
    story: str | None = None,
    calls: int | None = None,
    deadline: float | None = None,
    provider: str | None = None,
    model: str | None = None,
    flush: bool = False,
    dry_run: bool = False,
) -> Iterator[Json]:
    """Summarise what is due in every scope, or in one story, and yield each summary."""
    run = _Run(db, config, report, now, deadline, _override(config, provider, model))
    left = config.get(COMPRESS_CALLS, calls)
    with ExitStack() as stack:
        try:
            if not dry_run:
                stack.enter_context(files.locked(config.folder() / "compress.lock", wait=0))
        except files.Busy:
            return  # The run that is under way will do it.
        for job in _refused_last(_jobs(db, config, now, story, flush), run.refused):
            if left <= 0 or run.is_late():
                return
            if (route := run.route_for(job)) not in run.broken:
                left -= 1
                if summary := job.plan(route) if dry_run else run.attempt(job, route):
                    yield summary


def _override(config: Config, provider: str | None, model: str | None) -> Route:
    if not provider and not model:
        provider, model = config.get(COMPRESS_PROVIDER), config.get(COMPRESS_MODEL)
    if bool(provider) != bool(model):
        hint = "Give both, or neither for the model that each conversation last used"
        raise TavError("an override needs a provider and a model", hint=hint)
    return (provider, model) if provider and model else ()


class _Job:
    """Some turns or notes to summarise. `story` is empty in any other scope."""

    def __init__(self, memory: Memory, story: str, sources: list[Item]) -> None:
        self.memory, self.story, self.sources = memory, story, sources
        self.key = key_for("summary", *(item.key for item in sources))
        place = {"story": story} if story else memory.scope._asdict()
        self.place = {name: value for name, value in place.items() if value}

    def last_route(self) -> Route:
        """The model of the session's last turn that names one; for notes, of the scope's."""
        first = self.sources[0]
        with self.memory.reading() as shelf:
            for turn in shelf.latest_turns(first if first.kind == "turn" else None):
                match turn.fields.get("model"):
                    case {"provider": str(provider), "model": str(model)}:
                        return provider, model
        return ()

    def plan(self, route: Route) -> Json:
        model = dict(zip(("provider", "model"), route, strict=False)) or None
        return episodes.summary(self.sources, "") | self.place | {"model": model}

    def keep(self, summary: Item) -> Json | None:
        """Write the summary, if its sources are still as they were read."""
        db, memory = self.memory.db, self.memory
        with transaction(db):
            if self.story:
                if not stories.find(db, self.story):
                    return None
                view = stories.view(db, self.story)
                memory = Memory(db, memory.scope, view.layers)
            shelf = Shelf(memory)
            if shelf.items(source.position for source in self.sources) != self.sources:
                return None
            # Notes are merged again after their summary was forgotten, under another key.
            key = key_for(self.key, shelf.size) if summary.kind == "note" else self.key
            layer = stories.add_layer(db, view, by_hand=False) if self.story else None
            summary = summary._replace(key=key, layer=layer)
            memory_writes.append(memory, [summary])
        return summary.to_json() | self.place


class _Run:
    """The calls of one run, and what their failures teach it."""

    def __init__(
        self,
        db: Connection,
        config: Config,
        report: Report,
        now: datetime,
        deadline: float | None,
        override: Route,
    ) -> None:
        self.db, self.config, self.report, self.now = db, config, report, now
        self.deadline, self.override = deadline or float("inf"), override
        self.refused: list[int] = marks.get(db, _REFUSED) or []
        self.broken: set[Route] = set()
        self.failure: Json | None = None
        self._usable: dict[Route, Route] = {(): ()}

    def is_late(self) -> bool:
        return monotonic() >= self.deadline

    def route_for(self, job: _Job) -> Route:
        """The override, else the conversation's model if dsh still has it, else the default."""
        if self.override:
            return self.override
        if (route := job.last_route()) not in self._usable:
            preferences = Preferences.read(self.config)
            try:
                preferences.choose(*route)
                self._usable[route] = route
            except TavError as error:
                self._usable[route] = ()
                self.report(Finding("default-model", f"{error.cause}, so the default is used"))
        return self._usable[route]

    def attempt(self, job: _Job, route: Route) -> Json | None:
        summary = None
        try:
            summary = job.keep(self._ask(job, route))
        except StoreError:
            raise  # More calls would buy summaries that cannot be kept.
        except TavError as error:
            if self.is_late():
                return None  # Our own time ran out, which is no fault of the model's.
            self.report(error.finding())
            self.failure = {"time": iso(self.now), "code": getattr(error, "code", "SETTINGS")}
            if self.failure["code"] in _ABOUT_THE_TEXT:
                self.refused = [*self.refused, job.key][-_MOST_REFUSED:]
                marks.put(self.db, _REFUSED, self.refused)
            else:
                self.broken.add(route)
        marks.put(self.db, FAILURE, self.failure)
        return summary

    def _ask(self, job: _Job, route: Route) -> Item:
        client = open_model(self.config, self.report, *route)
        end = min(self.deadline, monotonic() + self.config.get(COMPRESS_TIMEOUT))
        if not (text := client.send(episodes.request(job.sources), deadline=end).text.strip()):
            from tavkit.model.errors import ModelError

            raise ModelError("EMPTY_RESPONSE", "the model's summary has no text")
        record = episodes.summary(job.sources, text)
        record["model"] = {"provider": client.provider, "model": client.model}
        return reader_for(job.memory, self.config).item(record)


def _refused_last(jobs: Iterable[_Job], refused: Container[int]) -> Iterator[_Job]:
    """Texts that a model would not summarise must not use up the calls of every run."""
    later = []
    for job in jobs:
        if job.key in refused:
            later.append(job)
        else:
            yield job
    yield from later


def _jobs(
    db: Connection, config: Config, now: datetime, story: str | None, flush: bool
) -> Iterator[_Job]:
    """What is due, in every scope or in one story."""
    plain = [] if story else [scope for scope in scopes(db) if not scope.story]
    names = [story] if story else stories.story_ids(db)
    places = [(partial(Memory, db, scope), "") for scope in plain]
    places += [(partial(story_memory, db, name), name) for name in names]
    return taking_turns(_due(current, name, config, now, flush) for current, name in places)


def _due(
    current: Callable[[], Memory], story: str, config: Config, now: datetime, flush: bool
) -> Iterator[_Job]:
    """Each job is planned after the last has been done."""
    last = None  # The same notes again mean that their merge failed.
    while (notes := notes_to_merge(memory := current(), config)) and notes != last:
        yield _Job(memory, story, last := notes)
    shelf = Shelf(memory)
    turns = shelf.each(shelf.unsummarised("turn"))
    for sources in episodes.episodes(turns, to_millis(now), flush=flush):
        if not shelf.forgotten([(job := _Job(memory, story, sources)).key]):
            yield job
