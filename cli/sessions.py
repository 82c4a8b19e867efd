"""tav session: what dsh's logs hold."""

import re

import click

from tavkit.base.jsonio import Json
from tavkit.base.text import printable
from tavkit.config import Config
from tavkit.workflows.sessions import Selection, list_sessions, read_turns

from . import options
from .command import group
from .messages import progress, report
from .output import chosen_format, emit, styled
from .session_options import folders, max_sessions, selection_options


@group
def session() -> None:
    """Read dsh session logs.

    Only what the human and the assistant said gets out, with secrets masked.

    $ tav session cat --all | tav memory ingest -
    """


@session.command("list")
@max_sessions
@folders("sessions_dir")
@selection_options
@options.now
def list_(config: Config, selection: Selection, max_sessions: int | None, **_: object) -> None:
    """List sessions, the last written first.

    $ tav session list --since 7d --cwd .
    """
    sessions = list_sessions(config, selection._replace(limit=max_sessions), report)
    if chosen_format() == "table":
        sessions = map(_shortened, sessions)
    emit(progress(sessions, "Reading"), columns=("id", "ended_at", "turns", "title", "cwd"))


@session.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--all", "every", is_flag=True, help="Every session, the oldest first.")
@folders("sessions_dir")
@selection_options
@options.now
def cat(
    config: Config, selection: Selection, ids: tuple[str, ...], every: bool, **_: object
) -> None:
    """Print sessions as turns.

    The start of an id will do. With --since, only the turns from then on are printed.

    $ tav session cat 0b81f8d0
    $ tav session cat --all --cwd . | jq -r 'select(.speaker == "user").text'
    """
    if not (ids or every or selection.since or selection.cwd or selection.workspace):
        raise click.UsageError("Name a session, or use --all.")
    emit(read_turns(config, ids, selection, report), view=_turn)


def _shortened(session: Json) -> Json:
    """The first group of a UUID is enough for `cat`, and leaves room for the title."""
    name = re.sub(r"^(?:session-)?([0-9a-f]{8})-[0-9a-f-]{27}$", r"\1", session["id"])
    return session | {"id": name, "ended_at": session["ended_at"][:16].replace("T", " ")}


def _turn(turn: Json) -> str:
    speaker = styled(turn["speaker"], bold=True, fg="cyan" if turn["speaker"] == "user" else None)
    return f"{speaker} {styled(turn['time'], dim=True)}\n{printable(turn['text'])}\n"
