"""One branch as a SillyTavern chat, with a floor's siblings as its swipes, and back."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import reduce

from tavkit import assets
from tavkit.base import shapes
from tavkit.base.errors import Finding, Report, TavError, naming
from tavkit.base.jsonio import Json
from tavkit.cards.convert import to_v3
from tavkit.config import Config
from tavkit.formats.chats import scene_fields
from tavkit.store import story as stories
from tavkit.store import story_floors, story_state
from tavkit.store.database import snapshot
from tavkit.story import state, swipes
from tavkit.story.floors import Floor
from tavkit.story.state import State
from tavkit.workflows.stories import keeping, memories, setup
from tavkit.workflows.stories.session import Session
from tavkit.workflows.stories.setup import Changes
from tavkit.workflows.stories.stage import Pins, Stage, Staged, store

_TIMERS, _BOOK = "timedWorldInfo", "world_info"  # In a chat's metadata.


def export(session: Session, ref: str | None = None) -> Iterator[Json]:
    """The header, then the messages up to the head or another floor."""
    db = session.db
    with snapshot(db):
        stage = Stage(session, session.floor(ref))
        story, variables = stage.story, state.variables(stage.state)
        metadata = story.setup.get("chat_metadata", {}) | story.setup.get("authors_note", {})
        if timers := stage.state.get(state.TIMERS):
            metadata[_TIMERS] = timers
        if book := stage.state.get(state.BOOK):
            metadata[_BOOK] = book["name"]
        yield {
            "user_name": stage.scene.persona["name"],
            "character_name": story.setup["character"],
            "create_date": story.created,
            "chat_metadata": metadata | {"variables": variables["local"]},
        }
        yield from _messages(session, stage.view.floors)


def _messages(session: Session, line: list[int]) -> Iterator[Json]:
    """Each swipe carries the message variables as they stand on it."""
    db, story = session.db, session.story
    pins, written = stories.all_pins(db, story), defaultdict[int, State](dict)
    for layer, key, value in story_state.by_layer(db, story.tree):
        if key[0] == state.MESSAGE_VARIABLES:
            written[layer][key] = value

    def after(held: State, floor: Floor) -> State:
        return reduce(state.applied, (written[layer] for layer, _ in pins.get(floor.id, ())), held)

    held: State = {}
    for floor in story_floors.each(db, line):
        others = story_floors.each(db, story_floors.children(db, story, floor.parent))
        siblings = [one for one in others if one.role == floor.role]
        scopes = (state.variables(after(held, one)).get("message") for one in siblings)
        messages = [
            one.message | ({"variables": scope} if scope else {})
            for one, scope in zip(siblings, scopes, strict=True)
        ]
        held = after(held, floor)
        if floor.text or floor.parent or len(siblings) > 1:  # Else a card with no greeting.
            yield swipes.join(messages, siblings.index(floor))


def import_(
    chat: list[Json],
    changes: Changes,
    config: Config,
    report: Report,
    *,
    now: datetime,
    name: str | None = None,
) -> Json:
    """A story of messages as they are: their scripts have run. `changes` beat the header."""
    if not chat:
        raise TavError("holds no messages")
    changes = setup.with_default_assets(_with_header(chat, changes, config, report), config, report)
    with keeping.starting(changes, config, report, now=now, name=name) as (session, pins):
        head = add_line(session, chat, pins)
        if timers := scene_fields(chat)["chat_metadata"].get(_TIMERS):
            shapes.check(timers, {"sticky": dict, "cooldown": dict}, "chat_metadata", _TIMERS)
            keeping.write(session, {state.TIMERS: timers})
        return session.describe(head)


def add_line(session: Session, chat: list[Json], pins: Pins) -> Floor:
    """Give a new story its floors, in the caller's transaction, and return the head."""
    head, floors = None, []
    held: Json = {}
    for number, message in enumerate(chat):
        with naming(place=f"message {number + 1}"):
            siblings, chosen = swipes.split(message)
        scopes = [{"message": one.pop("variables", None) or held} for one in siblings]
        staged = (
            Staged(one, state.variable_writes({"message": held}, scope), () if number else pins)
            for one, scope in zip(siblings, scopes, strict=True)
        )
        added = [store(session, head, one) for one in staged]
        head, held = added[chosen], scopes[chosen]["message"]
        floors += added
    assert head
    memories.remember(session, floors)
    stories.set_head(session.db, session.id, head.id)
    return head


def _with_header(chat: list[Json], changes: Changes, config: Config, report: Report) -> Changes:
    fields = scene_fields(chat)
    kinds = {one["kind"] for one in changes.assets}
    found = []
    if "card" not in kinds:
        spoken = (one.get("name") for one in chat if not one.get("is_user"))
        found.append(_card(next(filter(None, spoken), "Character"), config, report))
    if "persona" not in kinds and (persona := fields["persona"]):
        found.append(setup.given("persona", persona["name"], persona))
    book = fields["chat_metadata"].get(_BOOK)
    if book and not any(one.get("scope") == "chat" for one in changes.assets):
        found += _chat_book(str(book), config, report)
    apart = ("variables", _TIMERS, _BOOK, *fields["authors_note"])
    sections = {
        "chat_metadata": {k: v for k, v in fields["chat_metadata"].items() if k not in apart},
        "authors_note": fields["authors_note"],
    }
    return changes._replace(
        assets=[*found, *changes.assets],
        sections=_merged(sections, changes.sections),
        variables=_merged(fields["variables"], changes.variables),
    )


def _card(character: str, config: Config, report: Report) -> Json:
    """A chat holds only its character's name, which may be that of an asset."""
    for name in assets.names(config, "card"):
        if name.casefold() == character.casefold():
            return setup.by_name("card", name, config, report)
    message = f"a chat holds no card. Give that of {character} with `tav story set --card`"
    report(Finding("no-card", message))
    return setup.given("card", character, to_v3({"name": character}, report))


def _chat_book(name: str, config: Config, report: Report) -> list[Json]:
    """Of its own book, too, a chat holds only the name."""
    if name in assets.names(config, "book"):
        return [setup.by_name("book", name, config, report, "chat")]
    message = f"the chat's book {name!r} is no asset. Give it with `tav story set --book chat:FILE`"
    report(Finding("missing-book", message))
    return []


def _merged(under: dict[str, Json], over: dict[str, Json]) -> dict[str, Json]:
    merged = {key: under.get(key, {}) | over.get(key, {}) for key in under | over}
    return {key: values for key, values in merged.items() if values}
