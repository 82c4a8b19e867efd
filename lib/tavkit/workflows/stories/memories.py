"""A story's side of memory: each floor is a turn in it, and a prompt recalls from it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from tavkit.base.errors import Report, TavError
from tavkit.base.jsonio import Json
from tavkit.base.text import well_formed
from tavkit.base.times import iso, parse_time
from tavkit.recall.items import Filters, Scope
from tavkit.recall.records import key_for
from tavkit.scene import Scene
from tavkit.store import story_removal
from tavkit.store.database import snapshot
from tavkit.store.memory import Memory, Shelf
from tavkit.store.story import View
from tavkit.story.floors import Floor, label
from tavkit.workflows import memory as notes
from tavkit.workflows import memory_transfer
from tavkit.workflows.stories.session import Session

_QUERY_MESSAGES = 4  # Each is a query, newest first, until there are enough hits.
_QUERY_CHARACTERS = 2000
_HITS = 5


class _Still(Memory):
    """Memory within one snapshot. What is visible is worked out once for all its searches."""

    @cached_property
    def _shelf(self) -> Shelf:
        return Shelf(self)

    @contextmanager
    def reading(self) -> Iterator[Shelf]:
        yield self._shelf


def memory(session: Session, view: View, layer: int | None = None) -> Memory:
    return Memory(session.db, Scope(story=session.tree), view.layers, layer)


def remember(session: Session, floors: Iterable[Floor]) -> None:
    """Make each floor that is sent to the model a turn, in the floor's own layer."""
    load(session, (_turn(floor) for floor in floors if not floor.is_hidden and floor.text.strip()))


def load(session: Session, records: Iterable[Json]) -> None:
    """Write items, each to the `layer` that it names."""
    memory_transfer.load(session.db, session.tree, records, session.config)


def copy(session: Session, source: View, layer: int) -> None:
    """Put what another tree knows into one layer of this story."""
    known = memory_transfer.export(Memory(session.db, Scope(story=source.tree), source.layers))
    load(session, [record | {"layer": layer} for record in known])


def drop(session: Session, layers: Collection[int]) -> None:
    """Delete all that some layers wrote."""
    story_removal.drop_writes(session.db, session.tree, layers)
    memory_transfer.drop_layers(session.db, session.tree, layers)


def recalled(session: Session, view: View, scene: Scene) -> list[Json]:
    """The notes that bear on the last messages, then summaries and turns out of the context.

    Notes are sought apart: a long story has many turns on any topic, and they would crowd out
    the one note that says how things stand.
    """
    from tavkit.prompt import settings
    from tavkit.prompt.build import context_start
    from tavkit.story.processing import as_sent

    if (budget := settings.with_defaults(scene.settings)["memory_budget"]) <= 0:
        return []
    earlier = Filters(("episode", "turn"), skip_layers=set(view.floors[context_start(scene) :]))
    known = _Still(session.db, Scope(story=session.tree), view.layers)
    with snapshot(session.db):
        hits = list(_sought(session, known, scene, budget, Filters(("note",)), earlier))
    said = {view.floors.index(hit["layer"]): hit for hit in hits if hit["layer"] in view.floors}
    texts = as_sent(scene, {index: hit["text"] for index, hit in said.items()})
    for hit, text in zip(said.values(), texts, strict=True):
        hit["text"] = text
    return [hit for hit in hits if hit["text"].strip()]


def _sought(
    session: Session, known: Memory, scene: Scene, budget: int, *sorts: Filters
) -> Iterator[Json]:
    """The best few hits of each sort."""
    from tavkit.workflows.memory_search import Searcher

    searcher = Searcher(session.config, session.report, now=scene.now)
    for filters in sorts:
        searcher.filters, hits = filters, dict[str, Json]()
        for query in _queries(scene):
            if len(hits) < _HITS:
                for hit in searcher.recall(known, query, _HITS, budget)["hits"]:
                    hits.setdefault(hit["id"], hit)
        yield from list(hits.values())[:_HITS]


def add_note(session: Session, text: str) -> Json:
    with session.writing() as (view, layer):
        return notes.add_note(memory(session, view, layer), session.config, text, now=session.now)


def over_capacity(session: Session) -> bool:
    return notes.over_capacity(memory(session, session.view()), session.config)


def merge_notes(session: Session, report: Report) -> list[Json]:
    """Have the oldest notes merged once. Call it between turns, and only over capacity."""
    from tavkit.workflows.memory_compress import compress

    now = session.now
    return list(compress(session.db, session.config, report, now=now, story=session.id, calls=1))


def _queries(scene: Scene) -> list[str]:
    end = len(scene.chat) - (scene.type == "regenerate")  # That reply is on its way out.
    last = scene.chat[max(0, end - _QUERY_MESSAGES) : end]
    return [one["mes"][-_QUERY_CHARACTERS:] for one in reversed(last) if not one.get("is_system")]


def _turn(floor: Floor) -> Json:
    message, extra, time = floor.message, floor.message.get("extra") or {}, None
    with suppress(TavError):  # An imported chat may have any text for a date.
        time = iso(parse_time(message["send_date"])) if message.get("send_date") else None
    # An archive's floors get new ids and keep their keys, so the id alone would not be unique.
    key = key_for("floor", floor.id, time, well_formed(floor.text))
    turn = {
        "id": label(floor.id),
        "_key": f"{key:016x}",
        "layer": floor.id,
        "session": "story",
        "speaker": message.get("name") or floor.role,
        "time": time,
        "text": floor.text,
        "live": True,
    }
    route = {name: extra.get(name) for name in ("provider", "model")}
    return turn | ({"model": route} if all(route.values()) else {})
