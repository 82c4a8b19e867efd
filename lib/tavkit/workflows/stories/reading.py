"""Stories, lines and trees as records. Nothing here writes."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from tavkit.base.errors import TavError, ignore
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.store import story as stories
from tavkit.store import story_floors
from tavkit.store.database import open_store, snapshot
from tavkit.store.story import Story
from tavkit.story.floors import children_of, label, outline
from tavkit.workflows.stories.moves import is_id
from tavkit.workflows.stories.session import Session

if TYPE_CHECKING:
    from tavkit.scene import Scene


def listed(config: Config) -> Iterator[Json]:
    """Every story, oldest first. A character's initial state is not one."""
    with open_store(config) as db, snapshot(db):
        every = [story for story in stories.stories(db) if is_id(story.id)]
        ids = {story.serial: story.id for story in every}
        for story in every:
            head = story_floors.get(db, story.head)
            yield {
                "story": story.id,
                "character": story.setup["character"],
                "head": label(head.id),
                "floor": head.number,
                "from": ids.get(max(story.forebears, default=0)),
                "created": story.created,
                "text": head.text,
            }


def settings(story: Story) -> Json:
    """What a story is played with."""
    refs = [ref | {"copy": "copy" in ref} for ref in story.setup["assets"]]
    return {"story": story.id} | story.setup | {"assets": refs}


def line(session: Session, ref: str | None = None, last: int | None = None) -> Iterator[Json]:
    """The messages from floor 0 to the head, or to another floor."""
    db = session.db
    with snapshot(db):
        story, floors = session.story, stories.ancestors(db, session.floor(ref).id)
        for floor in story_floors.each(db, floors[-last:] if last else floors):
            yield floor.place(story_floors.children(db, story, floor.parent)) | floor.message


def tree(session: Session) -> Iterator[Json]:
    """Every floor after its parent. `heads` names the story and the forks that end there."""
    db = session.db
    with snapshot(db):
        story = session.story
        parents = story_floors.parents(db, story)
        children, current = children_of(parents), set(stories.ancestors(db, story.head))
        heads: dict[int, list[str]] = {}
        for relative in stories.stories(db, story.tree):
            heads.setdefault(relative.head, []).append(relative.id)
        indents: dict[int | None, int] = {}
        for floor_id, indent in outline(parents, current):
            indents[floor_id] = indent
            floor = story_floors.get(db, floor_id)
            yield floor.to_json(children[floor.parent]) | {
                "parent": floor.parent and label(floor.parent),
                "current": floor_id in current,
                "heads": heads.get(floor_id, []),
                "indent": indent,
                "opens": indent > indents.get(floor.parent, 0),
            }


class Display:
    """The texts of a line's floors as a reader sees them. Its scene is made at the first need."""

    def __init__(self, session: Session, ref: str | None = None) -> None:
        self.session, self.ref = session, ref

    def text(self, record: Json) -> str:
        """A floor's text after the display scripts, or as it is stored if they fail."""
        from tavkit.story.display import shown

        text: str = record["mes"] if "mes" in record else record["text"]
        try:
            return (
                shown(self._scene, record["role"], text, record["floor"]) if self._scene else text
            )
        except TavError as error:
            self.session.report(error.finding()._replace(severity="warning"))
            return text

    @cached_property
    def _scene(self) -> "Scene | None":
        from tavkit.workflows.stories.stage import Stage

        with suppress(TavError):  # A story can be read without its assets.
            scene = Stage(self.session, self.session.floor(self.ref)).scene
            scene.report = ignore
            return scene
        return None


def requests(session: Session, ref: str | None = None) -> list[Json]:
    """The bodies that were sent for a floor, one for each step."""
    from tavkit.store import story_requests

    floor = session.floor(ref)
    if bodies := story_requests.load(session.db, floor.id):
        return bodies
    raise TavError(f"floor {floor.number} ({label(floor.id)}) was not written by a model")
