"""Summaries of turns and of old notes. Sources stay, and only a whole answer changes anything.

No lock on the store is held while the model writes, so the sources are checked again after it.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from sqlite3 import Connection
from time import monotonic

from tavkit import files
from tavkit.base.errors import Report, TavError
from tavkit.base.jsonio import Json
from tavkit.base.times import iso, to_millis
from tavkit.config import Config, Setting
from tavkit.recall import episodes
from tavkit.recall.items import Item
from tavkit.recall.records import key_for
from tavkit.store import marks, memory_writes
from tavkit.store import story as stories
from tavkit.store.database import transaction
from tavkit.store.memory import Memory, Shelf, scopes
from tavkit.workflows.memory import notes_to_merge, reader_for, story_memory
from tavkit.workflows.model import open_model

CALLS = Setting("compress_calls", 10, "Summaries that one run of compress may ask for.")
TIMEOUT = Setting("compress_timeout", 120.0, "Seconds for one summary, with its retries.")
PROVIDER = Setting("compress_provider", "", "The channel that writes summaries, with the next.")
MODEL = Setting("compress_model", "", "The model that writes summaries, with the last.")

FAILURE = "compress failure"  # The name of a mark.
_ABOUT_THE_TEXT = ("CUT_OFF", "EMPTY_RESPONSE", "INVALID_REQUEST")  # Another text may do.

Route = tuple[str | None, str | None]  # A provider and a model; None is the default.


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
    if not provider and not model:
        provider, model = config.get(PROVIDER), config.get(MODEL)
    if bool(provider) != bool(model):
        hint = "Give both, or neither for the model that each conversation last used"
        raise TavError("an override needs a provider and a model", hint=hint)
    left = config.get(CALLS, calls)
    broken: set[Route] = set()
    with ExitStack() as stack:
        try:
            if not dry_run:
                stack.enter_context(files.locked(config.folder() / "compress.lock", wait=0))
        except files.Busy:
            return  # The run that is under way will do it.
        for job in _jobs(db, config, now, story, flush):
            if left <= 0 or (deadline is not None and monotonic() >= deadline):
                return
            route = (provider, model) if provider else job.last_route()
            if route in broken:
                continue
            left -= 1
            try:
                yield from (
                    [job.plan(route)] if dry_run else job.run(config, report, route, deadline)
                )
            except TavError as error:
                code = getattr(error, "code", "SETTINGS")
                if code not in _ABOUT_THE_TEXT:
                    broken.add(route)
                if deadline is None or monotonic() < deadline:  # Else our own time ran out.
                    marks.put(db, FAILURE, {"time": iso(now), "code": code})
                    report(error.finding())


class _Job:
    """Some turns or notes to summarise. `story` is empty in any other scope."""

    def __init__(self, memory: Memory, story: str, sources: list[Item]) -> None:
        self.memory, self.story, self.sources = memory, story, sources
        # Notes are merged again after their summary was forgotten, so each try has its own key.
        attempt = Shelf(memory).size if sources[0].kind == "note" else 0
        self.key = key_for("summary", attempt, *(item.key for item in sources))
        place = {"story": story} if story else memory.scope._asdict()
        self.place = {name: value for name, value in place.items() if value}

    def last_route(self) -> Route:
        """The model of the session's last turn that names one; for notes, of the scope's."""
        first = self.sources[0]
        with self.memory.reading() as shelf:
            for turn in shelf.latest_turns(first if first.kind == "turn" else None):
                used = turn.fields.get("model")
                route = (used.get("provider"), used.get("model")) if type(used) is dict else ()
                if route and all(isinstance(name, str) for name in route):
                    return route[0], route[1]
        return None, None

    def plan(self, route: Route) -> Json:
        record = episodes.summary(self.sources, "")
        return record | self.place | {"model": {"provider": route[0], "model": route[1]}}

    def run(
        self, config: Config, report: Report, route: Route, deadline: float | None
    ) -> Iterator[Json]:
        client = open_model(config, report, *route)
        end = min(deadline or float("inf"), monotonic() + config.get(TIMEOUT))
        text = client.send(episodes.request(self.sources), deadline=end).text.strip()
        if not text:
            raise TavError("the model's summary has no text")
        record = episodes.summary(self.sources, text)
        record["model"] = {"provider": client.provider, "model": client.model}
        item = reader_for(self.memory, config).item(record)._replace(key=self.key)
        if self._keep(item):
            yield item.to_json() | self.place

    def _keep(self, item: Item) -> bool:
        """Write the summary, if its sources are still as they were read."""
        db, memory = self.memory.db, self.memory
        with transaction(db):
            if self.story:
                if not stories.find(db, self.story):
                    return False
                view = stories.view(db, self.story)
                memory = Memory(db, memory.scope, view.layers)
            if Shelf(memory).items(source.position for source in self.sources) != self.sources:
                return False
            if self.story:
                item = item._replace(layer=stories.add_layer(db, view, by_hand=False))
            memory_writes.append(memory, [item])
            marks.put(db, FAILURE, None)
        return True


def _jobs(
    db: Connection, config: Config, now: datetime, story: str | None, flush: bool
) -> Iterator[_Job]:
    """What is due, scope by scope. Each job is planned after the last has been done."""
    for scope in () if story else scopes(db):
        if not scope.story:
            yield from _due(partial(Memory, db, scope), "", config, now, flush)
    for name in [story] if story else stories.story_ids(db):
        yield from _due(partial(story_memory, db, name), name, config, now, flush)


def _due(
    current: Callable[[], Memory], story: str, config: Config, now: datetime, flush: bool
) -> Iterator[_Job]:
    last = None  # The same notes again mean that their merge failed.
    while (notes := notes_to_merge(memory := current(), config)) and notes != last:
        yield _Job(memory, story, last := notes)
    shelf = Shelf(memory)
    turns, barred = shelf.each(shelf.unsummarised("turn")), shelf.forgotten()
    for sources in episodes.episodes(turns, to_millis(now), flush=flush):
        if (job := _Job(memory, story, sources)).key not in barred:  # Else the user forgot it.
            yield job
