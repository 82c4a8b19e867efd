"""tav story export and import"""

import sys
from collections.abc import Iterator
from datetime import datetime
from typing import IO, Any

import click

from tavkit import files
from tavkit.base import jsonio
from tavkit.base.errors import surviving
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.workflows.stories.session import Session

from . import options
from . import story_options as shared
from .command import Command
from .messages import report
from .output import emit, write
from .story_setup import changes_of, setup_options


@click.command(cls=Command, formats=())
@click.option("--output", "-o", type=options.PATH, default="-", help="The file to write.")
@click.option(
    "--to",
    type=click.Choice(("archive", "chat")),
    help="The default is a chat for a .jsonl file, and else an archive.",
)
@shared.floor("Where a chat ends, at the head by default")
@options.force
@shared.on_story()
def export(session: Session, output: str, to: str | None, ref: str | None, force: bool) -> None:
    """Write a whole story as one archive, or a branch as a SillyTavern chat.

    An archive holds every branch, with its memory, world state, variables, requests and assets. A
    chat holds the messages, their swipes, the author's note and the variables.

    $ tav story export --story mira-1 -o mira.story.zst
    $ tav story export --story mira-1 -o mira.jsonl
    """
    from tavkit.workflows.stories import archives, chats

    as_chat = to == "chat" if to else output.lower().endswith(".jsonl")
    if ref and not as_chat:
        raise click.UsageError("An archive holds every floor; --floor goes with --to chat.")

    def write_to(stream: IO[bytes]) -> None:
        if as_chat:
            stream.writelines(jsonio.dumps(row) + b"\n" for row in chats.export(session, ref))
        else:
            archives.export(session, stream)

    if output != "-":
        with files.writing(output, replace=force) as stream:
            write_to(stream)
    elif not sys.stdout.isatty():
        write_to(sys.stdout.buffer)
    elif as_chat:
        write("".join(jsonio.dumps(row).decode() + "\n" for row in chats.export(session, ref)))
    else:
        raise click.UsageError("An archive is not text: give -o FILE, or --to chat.")


@click.command("import", cls=Command)
@options.paths
@shared.name
@setup_options
@options.now
def import_(paths: list[str], name: str | None, now: datetime, **given: Any) -> None:
    """Make stories of archives, SillyTavern chats and dsh-liketavern's data.

    A chat holds no card: give the one that it was played with. From dsh-liketavern's session
    export or data folder come its assets too, and what cannot be brought is listed.

    $ tav story import mira.story.zst
    $ tav story import chat.jsonl --card mira.png
    $ tav story import ~/.dsh/dsh-tavern
    """
    from tavkit.workflows.stories import importing

    changes = changes_of(given)

    def imported() -> Iterator[Json]:
        for path in paths:
            with surviving(report, files.display_name(path)):
                yield from importing.import_(path, changes, Config(), report, now=now, name=name)

    emit(imported(), columns=("kind", "story", "name", "floor"))


COMMANDS = (export, import_)
