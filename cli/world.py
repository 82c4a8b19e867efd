"""tav world"""

from collections.abc import Sequence

import click

from tavkit.workflows.stories import facts
from tavkit.workflows.stories.session import Session

from . import options
from .command import group
from .output import emit, table
from .story_options import on_story, text_or_stdin

_COLUMNS = ("id", "text", "keys", "ref", "expires")

_keys = click.option(
    "--key",
    "keys",
    multiple=True,
    metavar="WORD",
    help="Send the fact when this comes up, as with a lore entry. Repeatable.",
)
_expires = click.option(
    "--expires", metavar="TIME", help="When the change lapses: a time, or a span such as 3d."
)
_changing = options.together(_expires, on_story(write=True, clock=True, initial=True))


@group
def world() -> None:
    """Keep the facts of a story's world.

    A change belongs to the floor at the head, so a rollback takes it back.

    $ tav world add --story mira-1 "The bridge is out."
    $ tav world update --story mira-1 coast.3 "The lighthouse is dark."
    """


@world.command()
@click.argument("text", required=False)
@_keys
@_changing
def add(session: Session, text: str | None, keys: Sequence[str], expires: str | None) -> None:
    """Add a fact. One without keys is sent on every turn.

    $ tav world add --story mira-1 "The bridge is out." --key bridge --expires 3d
    $ tav world add --initial mira.png "It is the winter of 1911."
    """
    _change(session, "add", text_or_stdin(text), None, keys, expires)


@world.command()
@click.argument("ref")
@click.argument("text", required=False)
@_keys
@_changing
def update(
    session: Session, ref: str, text: str | None, keys: Sequence[str], expires: str | None
) -> None:
    """Replace a fact or a lore entry with new text, which inherits its keys.

    REF is a fact's id or an entry's BOOK.UID. A uid that only one book has needs no book.

    $ tav world update --story mira-1 w1 "The bridge has been mended."
    """
    _change(session, "update", text_or_stdin(text), ref, keys, expires)


@world.command()
@click.argument("ref")
@click.argument("reason", default="")
@_changing
def invalidate(session: Session, ref: str, reason: str, expires: str | None) -> None:
    """Stop sending a fact or a lore entry.

    REF is a fact's id or an entry's BOOK.UID. The reason is never sent.

    $ tav world invalidate --story mira-1 coast.3 "It burned down."
    """
    _change(session, "invalidate", reason, ref, (), expires)


@world.command("list")
@click.option("--all", "everything", is_flag=True, help="Also what no longer holds, and why.")
@on_story(clock=True, initial=True)
def list_(session: Session, everything: bool) -> None:
    """List the facts that hold, oldest first.

    $ tav world list --story mira-1 | jq -r .text
    """
    columns = (*_COLUMNS, "status") if everything else _COLUMNS
    emit(facts.listed(session, everything=everything), columns=columns)


def _change(
    session: Session, kind: str, text: str, ref: str | None, keys: Sequence[str], until: str | None
) -> None:
    expires = facts.expiry(until, session.now) if until else None
    made = facts.change(session, kind, text, ref, keys=keys, expires=expires)
    emit([made], view=lambda change: table([change], ("type", *_COLUMNS)).rstrip("\n"))
