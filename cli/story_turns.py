"""The commands of tav story that add floors."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.story.floors import ROLES, label
from tavkit.workflows.stories.session import Session

from . import editing, options
from . import story_options as shared
from . import story_views as views
from .command import Command
from .messages import say as tell
from .model_options import model_options
from .output import chosen_format, emit
from .story_options import on_story

if TYPE_CHECKING:
    from tavkit.workflows.stories.talk import Voice

Turn = Callable[["Voice"], Json]

voice_options = options.together(
    model_options,
    click.option("--allow-cut", is_flag=True, help="Keep a reply that reached the token limit."),
)


def _take(session: Session, turn: Turn, voice: Json) -> None:
    from tavkit.workflows.stories import memories
    from tavkit.workflows.stories.talk import Voice

    if chosen_format() == "table":
        from .story_stream import streamed

        record = streamed(session, turn, voice)
    else:
        emit([record := turn(Voice(**voice))])
    if "memory_write" in record.get("tools", ()) and memories.over_capacity(session):
        tell(f"memory is over capacity. Run: tav memory compress --story {session.id}")


@contextmanager
def _telling_where(session: Session, text: str, kind: str) -> Iterator[None]:
    """Wrap a turn. If it fails, the message says where the typed text is."""
    from tavkit.workflows.stories.unsent import path_of

    path = path_of(session, text, kind)
    note = f"Your text is kept in {path}"
    if kind == "say":
        note += f"; `tav story say --story {session.id} --resend` sends it"
    try:
        yield
    except TavError as error:
        if path.exists():
            error.hint = f"{error.hint}. {note}" if error.hint else note
        raise
    except KeyboardInterrupt:
        if path.exists():
            tell(f"stopped, and nothing was stored. {note}")
        raise


@click.command(cls=Command)
@click.argument("text", required=False)
@click.option("--role", type=click.Choice(ROLES), default="user", help="Who speaks.")
@click.option("--name", help="The speaker, if not the persona or the character.")
@on_story(write=True, dice=True)
def add(session: Session, text: str | None, role: str, name: str | None) -> None:
    """Add a message, and call no model.

    Scripts and macros run on it as they do in a turn. The role system is a narrator.

    $ tav story add --story mira-1 --role assistant "The lamp went out at midnight."
    """
    from tavkit.workflows.stories import stage

    emit([stage.add(session, role, shared.text_or_stdin(text), name)], view=views.Messages(session))


@click.command(cls=Command)
@click.argument("text", required=False)
@click.option("--resend", is_flag=True, help="Send the text of the last turn that failed.")
@voice_options
@on_story(write=True, dice=True)
def say(session: Session, text: str | None, resend: bool, **voice: Any) -> None:
    """Send a message and print the reply. Uses the network.

    Both are stored together with all that the turn wrote, or nothing is and your text is kept.

    $ tav story say --story mira-1 "Who keeps the lighthouse?"
    """
    from tavkit.workflows.stories import turns, unsent

    if resend and text is not None:
        raise click.UsageError("Give a text or --resend, not both.")
    words = unsent.last(session) if resend else shared.text_or_stdin(text)
    with _telling_where(session, words, "say"):
        _take(session, lambda how: turns.say(session, words, how), voice)


@click.command(cls=Command)
@shared.floor("The reply to replace, the head by default")
@voice_options
@on_story(write=True, dice=True)
def regen(session: Session, ref: str | None, **voice: Any) -> None:
    """Ask for another reply, as a new swipe. Uses the network.

    What the model wrote with the old reply is left behind; what you added there by hand comes
    along. On a message of yours, this asks for its reply.

    $ tav story regen --story mira-1
    """
    from tavkit.workflows.stories import turns

    _take(session, lambda how: turns.regen(session, ref, how), voice)


@click.command(cls=Command)
@click.argument("text", required=False)
@shared.floor("The floor to edit, the head by default")
@click.option("--no-reply", is_flag=True, help="Do not have an edited message of yours answered.")
@editing.discard_draft
@voice_options
@on_story(write=True, dice=True)
def edit(
    session: Session, text: str | None, ref: str | None, no_reply: bool, discard: bool, **voice: Any
) -> None:
    """Put other words in place of a floor, as a new swipe.

    The later floors and their facts are left behind. A message of yours is answered anew, which
    uses the network; an edited reply calls no model. With no text, $EDITOR opens.

    $ tav story edit --story mira-1 --floor 3 "I knock twice."
    """
    from tavkit.workflows.stories import turns

    floor = session.floor(ref)

    def save(words: str) -> None:
        def turn(how: "Voice") -> Json:
            return turns.edit(session, label(floor.id), words, None if no_reply else how)

        with _telling_where(session, words, "edit"):
            _take(session, turn, voice)

    if text is not None or not sys.stdin.isatty():
        return save(shared.text_or_stdin(text))
    key = f"story:{session.tree}:{floor.id}"
    editing.edit(key, lambda: floor.text, lambda s: save(s.rstrip()), suffix=".md", discard=discard)
    return None


@click.command("continue", cls=Command)
@voice_options
@on_story(write=True, dice=True)
def continue_(session: Session, **voice: Any) -> None:
    """Have the model go on with its last reply. Uses the network.

    The longer reply is a new swipe, and keeps the facts of the shorter.

    $ tav story continue --story mira-1
    """
    from tavkit.workflows.stories import turns

    _take(session, lambda how: turns.continue_(session, how), voice)


@click.command(cls=Command)
@voice_options
@on_story(dice=True)
def impersonate(session: Session, **voice: Any) -> None:
    """Print what you might say next, and store nothing. Uses the network.

    $ tav story impersonate --story mira-1 | jq -r .text | tav story say --story mira-1
    """
    from tavkit.workflows.stories import turns

    _take(session, lambda how: turns.impersonate(session, how), voice)


@click.command(cls=Command, formats=())
@voice_options
@on_story(write=True, dice=True)
def play(session: Session, **voice: Any) -> None:
    """Chat in a story, with replies streamed. Uses the network.

    /help lists the slash commands. Ctrl-C stops a reply and keeps your text; Ctrl-D leaves.

    $ tav story play --story mira-1
    """
    from .story_play import Player

    Player(session, voice).run()


COMMANDS = (add, say, regen, edit, continue_, impersonate, play)
