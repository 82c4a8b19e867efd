"""tav story: the group, and the commands that look at a story or move its head."""

import click

from tavkit.config import Config
from tavkit.workflows.stories import moves, reading
from tavkit.workflows.stories.session import Session

from . import story_files, story_setup, story_turns
from . import story_options as shared
from . import story_views as views
from .command import Command, group
from .output import emit
from .story_options import on_story


@group
def story() -> None:
    """Play branching stories.

    A story is a tree of floors, one message each. It knows what the floors under its head wrote,
    so memory, world state and variables follow every rollback, swipe and fork.

    $ export TAV_STORY=$(tav story new --card mira.png | jq -r .story)
    $ tav story say "Who keeps the lighthouse?"
    $ tav story play
    """


@click.command(cls=Command)
@click.argument("to", default="next", metavar="[next|prev|N]")
@shared.floor("The floor to swipe, the head by default")
@on_story(write=True)
def swipe(session: Session, to: str, ref: str | None) -> None:
    """Go to another greeting, reply or edit of a floor.

    The head moves to the newest floor of that branch. For a new reply, use regen.

    $ tav story swipe --story mira-1
    $ tav story swipe 2 --floor 0 --story mira-1
    """
    emit([moves.swipe(session, to, ref)], view=views.Messages(session).moved)


@click.command(cls=Command)
@shared.floor("The floor that becomes the head", "--to", required=True)
@on_story(write=True)
def rollback(session: Session, ref: str) -> None:
    """Go back to an earlier floor, and to what was known there.

    That floor is kept. Nothing is deleted: check out the printed `old_head` to return.

    $ tav story rollback --story mira-1 --to 4
    """
    emit([moves.rollback(session, ref)], view=views.Messages(session).moved)


@click.command(cls=Command)
@click.argument("ref", metavar="ID")
@on_story(write=True)
def checkout(session: Session, ref: str) -> None:
    """Make a floor of any branch the head.

    $ tav story checkout --story mira-1 f17
    """
    emit([moves.checkout(session, ref)], view=views.Messages(session).moved)


@click.command(cls=Command)
@shared.floor("Where the fork starts, at the head by default", "--floor", "--to")
@shared.name
@on_story(write=True, clock=True)
def fork(session: Session, ref: str | None, name: str | None) -> None:
    """Start another story from a floor of this one.

    They share the floors so far, and nothing that either writes later.

    $ tav story fork --story mira-1 --name what-if
    """
    emit([moves.fork(session, ref, name)], view=views.Messages(session, ref).started)


@click.command(cls=Command)
@shared.floor("The last floor to show, the head by default")
@click.option("--last", "-n", type=click.IntRange(1), metavar="N", help="Only the last N.")
@on_story()
def show(session: Session, ref: str | None, last: int | None) -> None:
    """Print the messages from the greeting to the head.

    Each is a SillyTavern message, with its `id`, `floor`, `role` and `swipe`.

    $ tav story show --story mira-1 | jq -r .mes
    """
    view = views.Messages(session, ref)
    emit(reading.line(session, ref, last), columns=("floor", "name", "mes"), view=view)


@click.command(cls=Command)
@on_story()
def tree(session: Session) -> None:
    """Print every floor of every branch, drawn as a tree on a terminal.

    $ tav story tree --story mira-1
    """
    emit(reading.tree(session), columns=("id", "parent", "text"), view=views.tree())


@click.command(cls=Command)
@shared.floor("The reply, the head by default")
@on_story()
def request(session: Session, ref: str | None) -> None:
    """Print the request bodies that were really sent for a reply, one for each tool step.

    $ tav story request --story mira-1 --floor 2 | jq .messages
    """
    emit(reading.requests(session, ref))


@click.command(cls=Command)
@shared.floor("The floor to stand on, the head by default")
@click.option("--text", help="Add this message from the user, as a turn would.")
@on_story(dice=True)
def scene(session: Session, ref: str | None, text: str | None) -> None:
    """Print the scene that the next turn would be built from.

    $ tav story scene --story mira-1 --text "And the lamp?" | tav prompt build --explain
    $ tav story scene --story mira-1 | tav lore trigger --explain
    """
    from tavkit.workflows.story_scene import scene_of

    emit([scene_of(session, text, ref)])


@click.command("list", cls=Command)
def list_() -> None:
    """List the stories.

    $ tav story list
    """
    emit(reading.listed(Config()), columns=("story", "character", "floor", "from", "text"))


@click.command(cls=Command)
@on_story(write=True)
def remove(session: Session) -> None:
    """Delete a story for good. The floors that a fork needs stay.

    $ tav story remove --story what-if
    """
    from tavkit.workflows.stories import keeping

    emit([keeping.remove(session)])


for command in (
    *story_setup.COMMANDS,
    *story_turns.COMMANDS,
    *(swipe, rollback, checkout, fork, show, tree, request, scene, list_, remove),
    *story_files.COMMANDS,
):
    story.add_command(command)
