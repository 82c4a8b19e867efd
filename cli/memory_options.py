"""The options of `tav memory` that choose a scope and filter its items."""

import functools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import click

from tavkit.base.jsonio import Json
from tavkit.config import STORY, Config
from tavkit.recall.items import KINDS, Filters
from tavkit.store.memory import Memory
from tavkit.workflows.memory import in_all_workspaces, open_memory, scope_of

from . import messages, options


class Where:
    """The scope that the options name."""

    def __init__(
        self,
        user: str | None,
        agent: str | None,
        workspace: str | None,
        story: str | None,
        initial: str | None,
    ) -> None:
        if story and initial:
            raise click.UsageError("Give --story or --initial, not both.")
        self.config = Config()
        self.scope = scope_of(self.config, user, agent, workspace)
        # An option beats a setting, so --workspace is heeded although TAV_STORY is set.
        self.story = self.config.get(STORY, story or ("" if workspace else None))
        if initial:
            from tavkit.workflows.story_initial import initial_story

            self.story = initial_story(initial, self.config, messages.report)

    def open(self, *, write: bool = False) -> AbstractContextManager[Memory]:
        return open_memory(self.config, self.scope, self.story, write=write)

    def each(self, everywhere: bool, read: Callable[[Memory], Any]) -> Iterator[Json]:
        """The records that `read` gives for this scope, or for each workspace."""
        with self.open() as here:
            for memory in in_all_workspaces(here) if everywhere else [here]:
                place = {"workspace": memory.scope.workspace} if everywhere else {}
                yield from (record | place for record in read(memory))


def _gathered(name: str, make: Callable[..., Any], **declared: Any) -> Callable[[Any], Any]:
    """Several options that reach the command as one value."""

    def decorate(command: Callable[..., None]) -> Any:
        @functools.wraps(command)
        def gather(**given: Any) -> None:
            value = make(**{option: given.pop(option) for option in declared})
            command(**given, **{name: value})

        return options.together(*declared.values())(gather)

    return decorate


scope_options = _gathered(
    "where",
    Where,
    user=click.option("--user", metavar="NAME", help="Use this user's memory."),
    agent=click.option("--agent", metavar="NAME", help="Use this agent's memory."),
    workspace=options.workspace,
    story=click.option("--story", metavar="ID", help="Use this story's memory, at its head."),
    initial=click.option(
        "--initial", metavar="CARD", help="Use the memory that this card's new stories start with."
    ),
)

filter_options = _gathered(
    "filters",
    Filters,
    kinds=click.option(
        "--kind", "kinds", multiple=True, type=click.Choice(KINDS), help="Only items of this kind."
    ),
    speakers=click.option(
        "--speaker", "speakers", multiple=True, metavar="NAME", help="Only this speaker's turns."
    ),
    tags=click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only with this tag."),
    since=options.since,
    until=click.option(
        "--until", type=options.Time(ages=True), help="Only up to this time or age."
    ),
)

label_options = options.together(
    click.option("--tag", "tags", multiple=True, metavar="TAG", help="A tag to filter by later."),
    click.option(
        "--key", "keys", multiple=True, metavar="KEY", help="A word that should find the note."
    ),
)
