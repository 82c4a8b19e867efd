"""Starting, changing and removing stories."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from sqlite3 import Connection

from tavkit.base.errors import Report, TavError
from tavkit.base.jsonio import Json
from tavkit.base.text import well_formed
from tavkit.base.times import iso, to_millis
from tavkit.config import Config
from tavkit.store import story as stories
from tavkit.store import story_removal, story_state
from tavkit.store.database import open_store, transaction
from tavkit.store.story import Story
from tavkit.story.state import State
from tavkit.workflows.stories import memories, reading, setup
from tavkit.workflows.stories.moves import free_id
from tavkit.workflows.stories.session import Session
from tavkit.workflows.stories.setup import Changes
from tavkit.workflows.stories.stage import Pins, Stage


def new(
    changes: Changes,
    config: Config,
    report: Report,
    *,
    now: datetime,
    name: str | None = None,
    greeting: int = 1,
    seed: int | None = None,
) -> Json:
    """Start a story on a card's nth greeting, from its character's initial state."""
    changes = setup.with_default_assets(changes, config, report)
    data = card_of(changes)["data"]
    texts = [data.get("first_mes") or "", *(data.get("alternate_greetings") or [])]
    texts = [text for text in texts if text.strip()] or [""]
    if not 1 <= greeting <= len(texts):
        raise TavError(f"the card has {len(texts)} greetings, so there is no number {greeting}")
    with starting(changes, config, report, now=now, name=name) as (session, pins):
        session.seed = seed
        _inherit(session, initial_id(card_of(changes)), pins[0][0])
        floors = []
        for text in texts:
            stage = Stage(session, None, lambda: pins)
            stage.push(stage.message("assistant", text, "greeting"))
            floors.append(stage.commit())
        stories.set_head(session.db, session.id, floors[greeting - 1].id)
        return session.describe(floors[greeting - 1])


@contextmanager
def starting(
    changes: Changes, config: Config, report: Report, *, now: datetime, name: str | None = None
) -> Iterator[tuple[Session, Pins]]:
    """One transaction that makes a story. The block gives it floors, with these pins on floor 0."""
    with open_store(config, write=True) as db, transaction(db):
        story_id = free_id(db, name, card_of(changes)["data"]["name"])
        story = setup.apply(db, blank(db, story_id, now), changes)
        stories.save(db, story)
        layer = stories.new_layer(db)
        story_state.write(db, story.tree, layer, setup.head_writes(changes, {}))
        session = Session(db, config, report, story.id, clock=now)
        yield session, [(layer, True)]
        check(session, changes)


def blank(db: Connection, story_id: str, now: datetime) -> Story:
    """A story in a tree of its own, yet without floors."""
    serial = stories.new_layer(db)
    # The hash seeds {{pick}}, which keeps its choice for a whole story.
    empty = {"assets": [], "chat_metadata": {"chat_id_hash": to_millis(now)}}
    return Story(story_id, serial, f"t{serial}", 0, None, None, iso(now), {}, empty)


def configure(session: Session, changes: Changes) -> Json:
    """Change what a story is played with. A change that would break its turns is refused."""
    with transaction(session.db):
        story = setup.apply(session.db, session.story, changes)
        stories.save(session.db, story)
        if writes := setup.head_writes(changes, story_state.read(session.db, session.view())):
            write(session, writes)
        check(session, changes)
    return reading.settings(story)


def check(session: Session, changes: Changes) -> None:
    """Raise now what every turn would raise: a setting of the wrong type, an unknown model."""
    scene = Stage(session, session.floor()).scene
    if changes.sections.keys() & {"sampling", "settings", "authors_note"}:
        from tavkit.lore.generation import context_of
        from tavkit.prompt.build import build_prompt

        if context_of(scene.preset) <= 0:
            hint = "Give a larger --context, or a smaller --max-tokens"
            raise TavError("the reply's tokens would leave no room for a prompt", hint=hint)
        build_prompt(scene)
    if "model" in changes.sections:
        session.model()


def write(session: Session, writes: State) -> None:
    with session.writing() as (view, layer):
        story_state.write(session.db, view.tree, layer, writes)


def remove(session: Session) -> Json:
    """Delete a story, and of its floors and facts those that no fork needs."""
    with session.locked():
        with transaction(session.db):
            floors, layers = story_removal.remove(session.db, session.story)
            memories.drop(session, layers)
        shutil.rmtree(session.folder, ignore_errors=True)
    return {"story": session.id, "removed_floors": len(floors)}


def card_of(changes: Changes) -> Json:
    for one in changes.assets:
        if one["kind"] == "card":
            return dict(one["value"])
    raise TavError("a story needs a card", hint="Give --card, or set one with `tav asset default`")


def initial_id(card: Json) -> str:
    """A character is known by name and creator, which outlast edits and conversions of its card."""
    data = card["data"]
    creator = f" by {data['creator']}" if data.get("creator") else ""
    return well_formed(f"initial:{data['name']}{creator}")


def _inherit(session: Session, source_id: str, layer: int) -> None:
    if stories.find(session.db, source_id):
        view = stories.view(session.db, source_id)
        story_state.write(session.db, session.tree, layer, story_state.read(session.db, view))
        memories.copy(session, view, layer)
