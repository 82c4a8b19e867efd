"""A whole story as one file: JSON Lines in a zstd frame, from a header to an end mark.

An archive needs nothing else, so it holds the named assets too. Layers keep their order and get
new numbers in the store that they go to. A damaged archive imports nothing.
"""

import base64
import io
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import IO, Any

import zstandard

from tavkit import assets
from tavkit.base import jsonio, shapes
from tavkit.base.errors import Finding, Report, TavError, fail_on_errors, naming
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.formats.chats import MESSAGE_SHAPE
from tavkit.store import story as stories
from tavkit.store import story_floors, story_forgetting, story_requests, story_state
from tavkit.store.database import open_store, snapshot, transaction
from tavkit.story import state, world
from tavkit.story.floors import Floor, label
from tavkit.workflows import memory_transfer, scenes
from tavkit.workflows.stories import keeping, setup
from tavkit.workflows.stories.moves import free_id, is_id
from tavkit.workflows.stories.session import Session

FORMAT, VERSION = "tavkit-story", 1
MAGIC = b"\x28\xb5\x2f\xfd"

_HEADER = {"story": str, "created": str, "setup": setup.SHAPE, "head": int, "layers": [int]}


def export(session: Session, stream: IO[bytes]) -> None:
    packer = zstandard.ZstdCompressor(level=6, write_checksum=True)
    with snapshot(session.db), packer.stream_writer(stream, closefd=False) as writer:
        for record in _records(session):
            writer.write(jsonio.dumps(record) + b"\n")


def _records(session: Session) -> Iterator[Json]:
    db, story = session.db, session.story
    floors = list(story_floors.parents(db, story))
    pins, layers = stories.all_pins(db, story), story_forgetting.all_layers(db, story.id)
    yield {
        "format": FORMAT,
        "version": VERSION,
        "story": story.id,
        "created": story.created,
        "setup": {key: value for key, value in story.setup.items() if key != "assets"},
        "head": story.head,
        "layers": sorted(layers),
    }
    yield from ({"type": "asset"} | one for one in _assets(session))
    for floor in story_floors.each(db, floors):
        place = {"id": floor.id, "parent": floor.parent, "pins": pins.get(floor.id, [])}
        yield {"type": "floor", **place, "message": floor.message}
        if request := story_requests.load_packed(db, floor.id):
            packed = base64.b64encode(request[1]).decode()
            yield {"type": "request", "floor": floor.id, "base": request[0], "packed": packed}
    for layer, (kind, key), value in story_state.by_layer(db, story.tree):
        if layer in layers:
            held = {} if value is state.REMOVED else {"value": value}
            yield {"type": "write", "layer": layer, "kind": kind, "key": key} | held
    for item in memory_transfer.dump(db, story.tree, layers):
        yield {"type": "memory", "item": item}
    yield {"type": "end"}


def _assets(session: Session) -> Iterator[Json]:
    story, config, report = session.story, session.config, session.report
    for ref in story.setup["assets"]:
        value = setup.value_of(session.db, story, ref, config, report)
        if ref["kind"] == "persona" and (books := scenes.persona_books(value, config, report)):
            value = value | {"lorebook": ""}  # Its book travels as one of the story's.
            yield setup.given("book", books[0]["name"], books[0]["book"], "persona")
        asset = setup.given(ref["kind"], ref["name"], value, ref.get("scope", ""))
        yield asset | {"named": "copy" not in ref}


def import_(
    stream: IO[bytes], config: Config, report: Report, *, now: datetime, name: str | None = None
) -> Json:
    """Make a new story of an archive. It keeps its id, if that is free."""
    reader = zstandard.ZstdDecompressor().stream_reader(stream, closefd=False)
    rows = jsonio.records(io.BufferedReader(reader), fail_on_errors(report))
    try:
        header = _header(next(rows, ("", None))[1])
        with open_store(config, write=True) as db, transaction(db):
            if name is None and is_id(header["story"]) and not stories.find(db, header["story"]):
                name = header["story"]
            story_id = free_id(db, name, header["setup"].get("character") or "")
            stories.save(db, keeping.blank(db, story_id, now)._replace(created=header["created"]))
            return _Import(Session(db, config, report, story_id, clock=now), header).run(rows)
    except zstandard.ZstdError as error:
        raise TavError(f"the archive is damaged: {error}") from None


def _header(record: Any) -> Json:
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise TavError("is not a story archive, or is cut off")
    if record.get("version") != VERSION:
        raise TavError(f"is of archive version {record.get('version')}", hint="Upgrade tavkit")
    return _whole(record, _HEADER)


class _Import:
    def __init__(self, session: Session, header: Json) -> None:
        self.session, self.db, self.story, self.header = session, session.db, session.story, header
        self.layers = {old: stories.new_layer(self.db) for old in sorted(set(header["layers"]))}
        self.numbers: dict[int, int] = {}  # Of the floors so far, by their new ids.
        self.requested: set[int] = set()
        self.assets: list[Json] = []
        self.items: list[Json] = []

    def run(self, rows: Iterator[tuple[str, Any]]) -> Json:
        ended = False
        for place, record in rows:
            with naming(place=place):
                shapes.check(record, {"type": str})
                ended = record.get("type") == "end"
                if not ended:
                    shape, add = _KINDS.get(record.get("type"), ({"type": str}, _Import.refuse))
                    add(self, _whole(record, shape))
        if not ended:
            raise TavError("the archive is cut off")
        changes = setup.Changes(self.assets)
        keeping.card_of(changes)
        story = self.story._replace(head=self.floor_id(self.header["head"]))
        story = story._replace(setup=self.header["setup"] | {"assets": []})
        stories.save(self.db, setup.apply(self.db, story, changes))
        memory_transfer.load(self.db, story.tree, self.items)
        keeping.check(self.session, changes)
        return self.session.describe(self.session.floor())

    def asset(self, record: Json) -> None:
        kind, name = record["kind"], record["name"]
        config, report = self.session.config, self.session.report
        value = setup.checked(kind, record.get("value"), report)
        named = record.get("named") and name in assets.names(config, kind)
        if named and setup.named(kind, name, config, report) != value:
            message = f"the {kind} named {name!r} differs here, so the story keeps the archive's"
            report(Finding("other-asset", message))
            named = False
        scope = str(record.get("scope") or "global")
        self.assets.append(setup.given(kind, name, value, scope) | {"named": named})

    def floor(self, record: Json) -> None:
        floor = self.layer(record["id"])
        parent = None if record.get("parent") is None else self.floor_id(record["parent"])
        if floor <= next(reversed(self.numbers), 0):
            raise TavError("the floors are out of order")
        shapes.check(record["message"].get("mes"), str, "message", "mes")
        self.numbers[floor] = self.numbers[parent] + 1 if parent else 0
        made = Floor(floor, parent, self.numbers[floor], record["message"])
        story_floors.insert(self.db, self.story, made)
        pins = [(self.layer(pin[0]), pin[1:] == [True]) for pin in record["pins"] if pin]
        stories.pin(self.db, self.story, floor, pins)

    def request(self, record: Json) -> None:
        floor = self.floor_id(record["floor"])
        base = None if record.get("base") is None else self.floor_id(record["base"])
        if floor in self.requested or (base and base not in self.requested):
            raise TavError("the requests are out of order")
        self.requested.add(floor)
        try:
            story_requests.save_packed(self.db, floor, base, base64.b64decode(record["packed"]))
        except ValueError:
            raise TavError("the request is not Base64") from None

    def write(self, record: Json) -> None:
        value = record.get("value", state.REMOVED)
        if record["kind"] == state.WORLD:
            shapes.check(value, world.CHANGE_SHAPE, "value")
            _whole(value, {key: world.CHANGE_SHAPE[key] for key in world.CHANGE_FIELDS})
        writes = {(record["kind"], record["key"]): value}
        story_state.write(self.db, self.story.tree, self.layer(record["layer"]), writes)

    def memory(self, record: Json) -> None:
        item = record["item"]
        layer = self.layer(item.get("layer"))
        renamed = {"id": label(layer)} if layer in self.numbers else {}
        self.items.append(item | {"layer": layer} | renamed)

    def refuse(self, record: Json) -> None:
        raise TavError(f"holds a record of the unknown type {record['type']!r:.40}")

    def layer(self, old: Any) -> int:
        if type(old) is not int or old not in self.layers:
            raise TavError(f"the header does not list the layer {old!r:.40}")
        return self.layers[old]

    def floor_id(self, old: Any) -> int:
        if (floor := self.layer(old)) not in self.numbers:
            raise TavError(f"the floor {old} is missing")
        return floor


# A record's type: the fields that it must have, and what takes it in.
_KINDS: dict[str, tuple[Json, Callable[[_Import, Json], None]]] = {
    "asset": ({"kind": str, "name": str}, _Import.asset),
    "floor": ({"id": int, "pins": [list], "message": MESSAGE_SHAPE}, _Import.floor),
    "request": ({"floor": int, "packed": str}, _Import.request),
    "write": ({"layer": int, "kind": str, "key": str}, _Import.write),
    "memory": ({"item": dict}, _Import.memory),
}


def _whole(record: Json, shape: Json) -> Json:
    """A record in which no field of the shape is missing or null."""
    for key, inner in shape.items():
        shapes.check(record.get(key), inner, key)
    return record
