"""The one way that floors are made: staged on a scene, one after another, then stored at once."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

from tavkit.base import jsonio
from tavkit.base.errors import TavError, ignore
from tavkit.base.jsonio import Json
from tavkit.base.times import iso
from tavkit.scene import Scene
from tavkit.store import story as stories
from tavkit.store import story_floors, story_state
from tavkit.store.database import snapshot, transaction
from tavkit.store.story import Pin, View
from tavkit.story import state, world
from tavkit.story.floors import Floor, label, new_message
from tavkit.story.processing import Occasion, process
from tavkit.story.state import State
from tavkit.workflows import scenes
from tavkit.workflows.stories import memories, setup
from tavkit.workflows.stories.session import Model, Session

Pins = Sequence[Pin]

# Of a model's window, the most that is kept free for the tools and their results.
_TOOL_TOKENS, _TOOL_SHARE = 4096, 0.25


class Staged(NamedTuple):
    """A floor that is not stored yet. `requests` are the bodies that were sent for it."""

    message: Json
    writes: State
    pins: Pins = ()
    requests: Sequence[Json] = ()


class Stage:
    """A story as it stands on `parent`, or before its first floor.

    `carried` gives the pins that the first staged floor takes over. It is asked again at the
    commit, since a fact may be added by hand while a model talks.
    """

    def __init__(
        self,
        session: Session,
        parent: Floor | None,
        carried: Callable[[], Pins] = tuple,
        model: Model | None = None,
    ) -> None:
        self.session, self.parent, self.carried, self.model = session, parent, carried, model
        self.story, self.now = session.story, session.now
        self.staged: list[Staged] = []
        with snapshot(session.db):
            view = session.view(parent.id) if parent else View(session.id, session.tree, 0, [], [])
            self.view = view._replace(layers=view.layers + [layer for layer, _ in carried()])
            self.state = story_state.read(session.db, self.view)

    def record(self) -> Json:
        """The scene as a record, but for its chat and memories."""
        session = self.session
        record = setup.scene_fields(session.db, self.story, session.config, session.report)
        if book := self.state.get(state.BOOK):
            record["books"].append(book)
        record |= {
            "story": session.id,
            "variables": state.variables(self.state),
            "timers": self.state.get(state.TIMERS),
            "world": world.for_scene(state.world_changes(self.state), self.now),
            "model": self.model and self.model.name,
            "max_context": self._room(record["preset"]),
            "layout": self.story.setup.get("turn", {}).get("layout"),
            "typed": bool(self.staged or (self.parent and self.parent.role == "user")),
            "now": iso(self.now),
            "seed": session.seed,
        }
        return {key: value for key, value in record.items() if value is not None}

    @cached_property
    def scene(self) -> Scene:
        """Faults in the assets were told when they were given, and are not told on each turn."""
        scene = scenes.make_scene(self.record(), self.session.config, ignore, chat=self.chat())
        scene.report = self.session.report
        return scene

    def chat(self, *more: Json) -> Sequence[Json]:
        pending = [*(one.message for one in self.staged), *more]
        return story_floors.Chat(self.session.db, self.view, pending, cache(self._variables_at))

    def message(
        self, role: str, text: str, occasion: Occasion, name: str | None = None, before: str = ""
    ) -> Json:
        """A text as it will be stored: its scripts, macros and variable updates have run.

        `before` is the reply that the text continues.
        """
        if not text.strip() and occasion != "greeting":
            raise TavError("the text is empty")
        scene = self.scene
        names = {"user": scene.persona["name"], "assistant": scene.card["data"]["name"]}
        done = process(scene, role, text, occasion, before)
        # A text may be there only for what it does to the variables. Its floor is then hidden.
        if not (done.strip() or occasion == "greeting" or "<%" in text or self._variable_writes()):
            raise TavError("the scripts left nothing of the text")
        return new_message(role, name or names.get(role, "System"), done, iso(self.now))

    def push(
        self, message: Json, pins: Pins = (), requests: Sequence[Json] = (), timers: Any = None
    ) -> None:
        """Stage a floor, with what has changed in the scene's variables since the last one."""
        writes = self._variable_writes()
        if timers is not None and timers != self.state.get(state.TIMERS):
            writes[state.TIMERS] = timers
        self.state = state.applied(self.state, writes)
        self.staged.append(Staged(message, writes, pins, requests))
        self.scene.chat, self.scene.record["typed"] = self.chat(), True

    def commit(self) -> Floor:
        """Store the staged floors, and make the last one the head."""
        session, floor = self.session, self.parent
        with transaction(session.db):
            if floor:
                session.floor(label(floor.id))  # It may have gone with the story that wrote it.
            first, *rest = self.staged
            first = first._replace(pins=[*self.carried(), *first.pins])
            added = [floor := store(session, floor, staged) for staged in (first, *rest)]
            memories.remember(session, added)
            stories.set_head(session.db, session.id, added[-1].id)
            if (session.story.draft, False) in self.staged[-1].pins:
                stories.set_draft(session.db, session.id, None)
        return added[-1]

    def _variable_writes(self) -> State:
        now = jsonio.copied(self.scene.variables)
        return state.variable_writes(state.variables(self.state), now)

    def _variables_at(self, index: int) -> Json:
        """The `message` scope as it was on one floor of the line."""
        floors = self.view.floors
        view = self.session.view(floors[index]) if index < len(floors) else self.view
        held = story_state.read(self.session.db, view, state.MESSAGE_VARIABLES)
        for staged in self.staged[: max(0, index + 1 - len(floors))]:
            held = state.applied(held, staged.writes)
        return state.variables(held).get("message", {})

    def _room(self, preset: Json) -> int | None:
        """The tokens for the prompt, if the preset asks for more than the model can take."""
        if not (self.model and (window := self.model.window)):
            return None
        from tavkit.lore.generation import context_of

        usable = window - min(_TOOL_TOKENS, int(window * _TOOL_SHARE))
        room = context_of(preset | {"openai_max_context": usable})
        return room if 0 < room < context_of(preset) else None


def add(session: Session, role: str, text: str, name: str | None = None) -> Json:
    """Put a message on the head, with no model."""
    with session.locked():
        stage = Stage(session, session.floor())
        stage.push(stage.message(role, text, "typed", name))
        return session.describe(stage.commit())


def store(session: Session, parent: Floor | None, staged: Staged) -> Floor:
    """Write one floor. The caller holds the transaction, and gives the floor to memory."""
    db, story = session.db, session.story
    floor = story_floors.add(db, story, parent, staged.message)
    pins = list(staged.pins)
    if staged.writes:
        layer = stories.new_layer(db)
        story_state.write(db, story.tree, layer, staged.writes)
        pins.append((layer, False))
    stories.pin(db, story, floor.id, pins)
    if staged.requests:
        from tavkit.store import story_requests

        story_requests.save(db, floor.id, list(staged.requests))
    return floor
