"""Reading and changing a story's world state."""

from collections.abc import Iterable
from datetime import datetime

from tavkit.base.jsonio import Json
from tavkit.base.times import parse_since
from tavkit.scene import ScopedBook
from tavkit.store import story_state
from tavkit.store.database import snapshot
from tavkit.story import state, world
from tavkit.workflows.stories.session import Session


def change(
    session: Session,
    kind: str,
    text: str = "",
    ref: str | None = None,
    *,
    keys: Iterable[str] = (),
    expires: datetime | None = None,
) -> Json:
    """Add a fact, or update or invalidate the fact or lore entry that `ref` names."""
    db, now = session.db, session.now
    with session.writing() as (view, layer):
        target = None
        if ref is not None:
            changes = state.world_changes(story_state.read(db, view, state.WORLD))
            target = world.find(changes, lambda: books(session), ref, now)
        made = world.change(kind, text, now, target=target, keys=keys, expires=expires)
        made["id"] = story_state.new_fact_id(db, view.tree)
        story_state.write(db, view.tree, layer, {(state.WORLD, made["id"]): made})
    return world.record(made)


def expiry(text: str, now: datetime) -> datetime:
    """A time, or a span from now such as 3d."""
    moment = parse_since(text, now)
    is_span = parse_since(text, moment) != moment
    return now + (now - moment) if is_span else moment


def listed(session: Session, *, everything: bool = False) -> list[Json]:
    """The facts that hold, oldest first, or else every change with its status."""
    records = world.listed(_changes(session), session.now)
    return [record for record in records if everything or record["status"] == "current"]


def books(session: Session) -> list[ScopedBook]:
    from tavkit.workflows.stories.stage import Stage

    return Stage(session, session.floor()).scene.books


def current_books(session: Session) -> list[ScopedBook]:
    """The story's lore with the world state laid over it."""
    return world.as_books(books(session), world.for_scene(_changes(session), session.now))


def _changes(session: Session) -> list[Json]:
    with snapshot(session.db):
        return state.world_changes(story_state.read(session.db, session.view(), state.WORLD))
