"""Moving a head, and making another. No floor is copied or deleted here."""

import re
from sqlite3 import Connection

from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.base.times import iso
from tavkit.store import story as stories
from tavkit.store import story_floors
from tavkit.store.database import transaction
from tavkit.story.floors import Floor, label, newest_above
from tavkit.workflows.stories.session import Session

_ID = r"\w[\w.-]{0,99}"


def checkout(session: Session, ref: str) -> Json:
    """Make any floor of the story the head."""
    with session.locked(), transaction(session.db):
        return _move(session, session.floor(ref))


def rollback(session: Session, ref: str) -> Json:
    """Go back to a floor under the head, which is kept."""
    with session.locked(), transaction(session.db):
        floor = session.floor(ref)
        if ref.startswith("f") and session.floor(str(floor.number)).id != floor.id:
            raise TavError(f"{ref} is on another branch", hint="Use `tav story checkout`")
        return _move(session, floor)


def swipe(session: Session, to: str = "next", ref: str | None = None) -> Json:
    """Go to a floor's next, previous or nth sibling, and on to the newest floor above that."""
    with session.locked(), transaction(session.db):
        floor = session.floor(ref)
        siblings = session.siblings(floor)
        steps = {"next": 1, "prev": -1}
        places = {str(number): sibling for number, sibling in enumerate(siblings, 1)}
        if to in steps:
            chosen = siblings[(siblings.index(floor.id) + steps[to]) % len(siblings)]
        elif not (chosen := places.get(to.removesuffix(f"/{len(siblings)}"), 0)):
            hint = f"Give next, prev or a number up to {len(siblings)}"
            raise TavError(f"floor {floor.number} has no swipe {to!r}", hint=hint)
        head = session.story.head
        if chosen != floor.id:
            head = newest_above(story_floors.parents(session.db, session.story), chosen)
        moved = _move(session, story_floors.get(session.db, head))
        return moved | session.describe(story_floors.get(session.db, chosen))


def fork(session: Session, ref: str | None = None, name: str | None = None) -> Json:
    """A new story whose head is a floor of this one."""
    with transaction(session.db):
        story, floor = session.story, session.floor(ref)
        serial = stories.new_layer(session.db)
        forked = story._replace(
            id=free_id(session.db, name, story.setup["character"]),
            serial=serial,
            head=floor.id,
            base=floor.id,
            draft=None,
            created=iso(session.now),
            forebears=story.forebears | {story.serial: serial},
        )
        stories.save(session.db, forked)
    return session.describe(floor) | {"story": forked.id, "from": story.id}


def free_id(db: Connection, name: str | None, character: str) -> str:
    """The name that was asked for, else the first of mira-1, mira-2 and so on that is free."""
    if name is None:
        stem, taken = stem_of(character), set(stories.story_ids(db))
        return next(one for n in range(len(taken) + 1) if (one := f"{stem}-{n + 1}") not in taken)
    if not is_id(name):
        raise TavError(f"{name!r} cannot name a story", hint="Use letters, digits, -, _ and .")
    if stories.find(db, name):
        raise TavError(f"there is already a story {name!r}", hint="Choose another --name")
    return name


def stem_of(character: str) -> str:
    return "-".join(re.findall(r"\w+", character.lower()))[:40] or "story"


def is_id(name: str) -> bool:
    return bool(re.fullmatch(_ID, name))


def _move(session: Session, floor: Floor) -> Json:
    old = session.story.head
    stories.set_head(session.db, session.id, floor.id)
    return session.describe(floor) | {"head": label(floor.id), "old_head": label(old)}
