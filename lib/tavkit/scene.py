"""A scene is everything that one turn depends on. What is left out has SillyTavern's default."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from tavkit.base.errors import Report
from tavkit.base.jsonio import Json
from tavkit.base.protocols import JavaScript, Tokenizer

if TYPE_CHECKING:
    from random import Random

SCOPES = ("global", "character", "chat", "persona")
TYPES = ("normal", "continue", "impersonate", "regenerate", "swipe", "quiet")


class ScopedBook(NamedTuple):
    scope: str
    name: str
    book: Json  # World Info


@dataclass(repr=False, eq=False)
class Scene:
    """Built by `tavkit.workflows.scenes.make_scene`. Work on it may change `variables` only."""

    card: Json  # Character Card V3
    persona: Json  # name, description, position, depth, role
    chat: Sequence[Json]
    books: list[ScopedBook]  # The card's own book comes first.
    settings: Json  # Only what the user set: each reader knows its defaults.
    preset: Json  # Empty when there is none.
    type: str
    authors_note: Json
    variables: dict[str, Json]  # local, global
    scripts: list[Json]  # Global regex scripts. The card and the preset hold their own.
    chat_metadata: Json
    character_tags: list[str]
    model: str
    max_context: int | None
    memories: list[Json]  # Best first, each with `text`.
    world: list[Json]  # Oldest first, each with `text`.
    record: Json  # The scene as given, for the fields of one command: text, turns, timers, ...

    now: datetime
    seed: int | None
    tokenizer: Tokenizer
    js: JavaScript
    report: Report

    @cached_property
    def random(self) -> "Random":
        from random import Random

        return Random(self.seed)
