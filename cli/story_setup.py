"""tav story new and set, and the options that say what a story is played with."""

from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.workflows.stories.session import Session, opened

from . import options
from . import story_options as shared
from . import story_views as views
from .command import Command
from .messages import report
from .model_options import model_options
from .output import emit

if TYPE_CHECKING:
    from tavkit.workflows.stories.setup import Changes

# An option: the section of the setup that it goes to, and its key there.
_FIELDS = {
    "note": ("authors_note", "note_prompt"),
    "temperature": ("sampling", "temperature"),
    "max_tokens": ("sampling", "openai_max_tokens"),
    "context": ("sampling", "openai_max_context"),
    "provider": ("model", "provider"),
    "model": ("model", "model"),
    "effort": ("model", "effort"),
    "layout": ("turn", "layout"),
    "tool_steps": ("turn", "tool_steps"),
}
_UNSET = {name: name for name in ("preset", "persona", "sampling", "model", "settings")} | {
    "books": "book",
    "chat-book": "chat_book",
    "scripts": "script",
    "note": "authors_note",
}

setup_options = options.together(
    click.option("--card", help="A card: an asset's name, or a file, of which a copy is kept."),
    click.option("--preset", help="A Chat Completion preset."),
    click.option("--persona", help="A persona, for {{user}}."),
    click.option(
        "--book",
        multiple=True,
        metavar="[SCOPE:]BOOK",
        help="Add a lorebook. The scope is global, character, chat or persona. Repeatable.",
    ),
    click.option("--script", multiple=True, help="Add regex scripts. Repeatable."),
    click.option("--note", metavar="TEXT", help="The author's note."),
    click.option("--temperature", type=click.FloatRange(0, 5), help="In place of the preset's."),
    click.option("--max-tokens", type=click.IntRange(1), metavar="N", help="Tokens for a reply."),
    click.option("--context", type=click.IntRange(1), metavar="N", help="Tokens for a whole turn."),
    click.option(
        "--set",
        "assignments",
        multiple=True,
        metavar="KEY=VALUE",
        help="A sampler (top_p=0.9), a setting (world_info_depth=4) or note_depth=2. Repeatable.",
    ),
    click.option(
        "--var",
        multiple=True,
        metavar="[SCOPE:]NAME=VALUE",
        help="A variable: local, global or message. Repeatable.",
    ),
    model_options,
    click.option("--layout", type=click.Choice(("tavern", "cache")), help="The prompt's layout."),
    click.option(
        "--tool-steps", type=click.IntRange(0, 50), metavar="N", help="Rounds of tools in a turn."
    ),
    click.option(
        "--unset", multiple=True, type=click.Choice(_UNSET), help="Do without this. Repeatable."
    ),
)


def changes_of(given: Json) -> "Changes":
    from tavkit.base import patching
    from tavkit.workflows.stories import setup

    config = Config()
    refs = [(kind, given[kind]) for kind in ("card", "preset", "persona") if given[kind]]
    refs += [(kind, ref) for kind in ("book", "script") for ref in given[kind]]
    sections: dict[str, Json] = {}
    for name, (section, key) in _FIELDS.items():
        if given[name] is not None:
            sections.setdefault(section, {})[key] = given[name]
    assigned: Json = {}
    for assignment in given["assignments"]:
        patching.assign(assigned, assignment)
    for key, value in assigned.items():
        sections.setdefault(setup.section_of(key), {})[key] = value
    return setup.Changes(
        setup.distinct([setup.asset(kind, ref, config, report) for kind, ref in refs]),
        sections,
        assignments=tuple(map(_scoped, given["var"])),
        unset=tuple(_UNSET[name] for name in given["unset"]),
    )


@click.command(cls=Command)
@shared.name
@click.option("--greeting", type=int, default=1, metavar="N", help="Start on the Nth greeting.")
@setup_options
@options.now
@options.seed
def new(name: str | None, greeting: int, now: datetime, seed: int | None, **given: Any) -> None:
    """Start a story on a card's greeting.

    It begins with the character's initial memory and world state, and with the default assets of
    the kinds that are not given.

    $ tav story new --card mira.png
    $ tav story new --card mira --preset terse --book coast --name harbour
    """
    from tavkit.workflows.stories import keeping

    changes = changes_of(given)
    made = keeping.new(changes, Config(), report, now=now, name=name, greeting=greeting, seed=seed)
    with opened(made["story"], Config(), report) as session:
        emit([made], view=views.Messages(session).started)


@click.command("set", cls=Command)
@setup_options
@shared.on_story(write=True)
def set_(session: Session, **given: Any) -> None:
    """Change what a story is played with, and print that.

    Variables and a chat: book belong to the head floor, and follow a rollback. The rest holds for
    the whole story.

    $ tav story set --story mira-1 --note "Keep it tense." --temperature 0.7
    $ tav story set --story mira-1 --unset books --book coast --var gold=10
    """
    from tavkit.workflows.stories import keeping

    emit([keeping.configure(session, changes_of(given))])


def _scoped(assignment: str) -> tuple[str, str]:
    scope, _, rest = assignment.partition(":")
    return (scope, rest) if scope in ("local", "global", "message") else ("local", assignment)


COMMANDS = (new, set_)
