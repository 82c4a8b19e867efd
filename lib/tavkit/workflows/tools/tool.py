"""What a tool is, and who calls it. The scope is the caller's: no argument can change it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple

from tavkit.base.errors import Report, TavError
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.store.database import open_store
from tavkit.store.memory import Memory
from tavkit.workflows.memory import scope_of
from tavkit.workflows.stories import memories
from tavkit.workflows.stories.session import Session, opened


class Caller(NamedTuple):
    """With a `story`, memory is that story's. A turn gives its own session in place of an id."""

    config: Config
    report: Report
    now: datetime
    workspace: str | None = None
    story: str | Session | None = None

    @contextmanager
    def session(self, *, write: bool = False) -> Iterator[Session]:
        if isinstance(self.story, Session):
            yield self.story
        elif self.story:
            with opened(
                self.story, self.config, self.report, write=write, now=self.now, by_hand=False
            ) as session:
                yield session
        else:
            hint = "Only the user can name one, with --story"
            raise TavError("this tool works on a story, and none is open", hint=hint)

    @contextmanager
    def memory(self, *, write: bool = False) -> Iterator[Memory]:
        if not self.story:
            with open_store(self.config, write) as db:
                yield Memory(db, scope_of(self.config, workspace=self.workspace))
        elif write:
            with self.session(write=True) as session, session.writing() as (view, layer):
                yield memories.memory(session, view, layer)
        else:
            with self.session() as session:
                yield memories.memory(session, session.view())


class Tool(NamedTuple):
    """`run(caller, **arguments)` returns an object or raises a `TavError` that the model reads.

    `parameters` are JSON Schemas by name. The reply is cut to `budget` tokens: first its lists,
    from the end, and then its texts.
    """

    name: str
    description: str
    run: Callable[..., Json]
    parameters: dict[str, Json]
    required: tuple[str, ...] = ()
    budget: int = 1200
    writes: bool = False
    in_turns: bool = False  # Whether a story's turn offers it.

    @property
    def schema(self) -> Json:
        schema = {"type": "object", "properties": self.parameters, "additionalProperties": False}
        return schema | ({"required": list(self.required)} if self.required else {})

    def to_openai(self) -> Json:
        function = {"name": self.name, "description": self.description, "parameters": self.schema}
        return {"type": "function", "function": function}


def string(description: str, **more: Any) -> Json:
    return {"type": "string", "description": description, **more}


def strings(description: str, **more: Any) -> Json:
    return {"type": "array", "items": {"type": "string"}, "description": description, **more}


def integer(description: str, least: int, most: int) -> Json:
    return {"type": "integer", "minimum": least, "maximum": most, "description": description}
