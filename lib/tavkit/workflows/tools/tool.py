"""What a tool is, and who calls it. The scope is the caller's: no argument can change it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from tavkit.base.errors import Report, TavError
from tavkit.base.jsonio import Json
from tavkit.config import Config, workspace_of
from tavkit.recall.items import Scope

if TYPE_CHECKING:
    from tavkit.store.memory import Memory
    from tavkit.workflows.stories.session import Session


class Caller(NamedTuple):
    """With a `story`, memory is that story's. A turn gives its own session in place of an id.

    `folder` is where the model works.
    """

    config: Config
    report: Report
    now: datetime
    scope: Scope = Scope()
    story: "str | Session | None" = None
    folder: str = "."

    @property
    def project(self) -> str:
        """The folder whose sessions and files are the caller's. A plain name has none itself."""
        workspace = self.scope.workspace
        return workspace if os.path.isabs(workspace) else workspace_of(self.folder)

    @contextmanager
    def session(self, *, write: bool = False) -> Iterator["Session"]:
        from tavkit.workflows.stories.session import opened

        if not self.story:
            hint = "Only the user can name one, with --story"
            raise TavError("this tool works on a story, and none is open", hint=hint)
        if not isinstance(self.story, str):
            yield self.story
            return
        with opened(
            self.story, self.config, self.report, write=write, now=self.now, by_hand=False
        ) as session:
            yield session

    @contextmanager
    def memory(self, *, write: bool = False) -> Iterator["Memory"]:
        if not self.story:
            from tavkit.workflows.memory import open_memory

            with open_memory(self.config, self.scope, write=write) as memory:
                yield memory
            return
        from tavkit.workflows.stories import memories

        with self.session(write=write) as session:
            if write:
                with session.writing() as (view, layer):
                    yield memories.memory(session, view, layer)
            else:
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

    def to_json(self) -> Json:
        """As MCP lists it."""
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": self.schema,
            "annotations": {"readOnlyHint": not self.writes, "openWorldHint": False},
        }

    def to_openai(self) -> Json:
        function = {"name": self.name, "description": self.description, "parameters": self.schema}
        return {"type": "function", "function": function}


def string(description: str, **more: Any) -> Json:
    return {"type": "string", "description": description, **more}


def strings(description: str, **more: Any) -> Json:
    return {"type": "array", "items": {"type": "string"}, "description": description, **more}


def integer(description: str, least: int, most: int) -> Json:
    return {"type": "integer", "minimum": least, "maximum": most, "description": description}


def boolean(description: str) -> Json:
    return {"type": "boolean", "description": description}


def picked(record: Json, *keys: str) -> Json:
    """The part of a record that a model needs, less what is empty."""
    return {key: record[key] for key in keys if record.get(key)}
