"""The commands of tav dream that work on the journal."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

import click

from tavkit import files
from tavkit.base.errors import ignore
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.workflows import dream_journal as flow
from tavkit.workflows.sessions import named_workspace

from . import dream_views, options
from .command import Command
from .messages import report, say
from .output import emit
from .session_options import folders

scope = options.together(options.workspace, options.all_workspaces)


@click.command(cls=Command)
@click.argument("paths", nargs=-1, type=options.PATH, metavar="[PATH]...")
@click.option("--reflection", help="What happened, and what keeps recurring.")
@click.option("--lesson", "lessons", multiple=True, help="A rule for the future. Give 1 to 5.")
@click.option("--mood", help="One word for how it went.")
@options.workspace
@options.dry_run
@options.now
@options.seed
@folders("journal_dir")
def save(
    config: Config,
    paths: tuple[str, ...],
    workspace: str | None,
    dry_run: bool,
    now: datetime,
    seed: int | None,
    reflection: str | None,
    lessons: tuple[str, ...],
    mood: str | None,
) -> None:
    """Add dreams to the journal.

    Takes one dream from the options, or those that reflect printed.

    $ tav dream save --reflection "Two releases broke on old docs." --lesson "Build the docs first"
    $ tav dream digest --new | tav dream reflect | tav dream save -
    """
    if reflection is None and mood is None and not lessons:
        records = files.read_records(options.or_stdin(paths), report)
    elif paths:
        raise click.UsageError("Give a dream in options or in files, not both.")
    else:
        records = iter([("", "", {"reflection": reflection, "lessons": [*lessons], "mood": mood})])
    save_one = partial(
        flow.save,
        config,
        workspace=config.workspace(workspace),
        now=now,
        seed=seed,
        dry_run=dry_run,
    )
    emit(flow.each(records, save_one, report), view=dream_views.dream)


@click.command(cls=Command)
@click.option("-n", "--limit", type=click.IntRange(1), metavar="N", help="Only the newest N.")
@click.option("--stats", is_flag=True, help="Print the count, the moods and the top lessons.")
@scope
@folders("journal_dir")
def journal(
    config: Config, limit: int | None, stats: bool, workspace: str | None, all_workspaces: bool
) -> None:
    """Show this workspace's dreams, newest first.

    $ tav dream journal -n 3
    $ tav dream journal --stats --all-workspaces
    """
    dreams = _search(config, workspace, all_workspaces, lambda dreams: dreams[:limit])
    if stats:
        emit([flow.statistics(dreams)], view=dream_views.statistics)
    else:
        emit(dreams, view=dream_views.dream)


@click.command(cls=Command)
@click.argument("query")
@click.option("-k", type=click.IntRange(1), default=10, show_default=True, help="Dreams at most.")
@scope
@folders("journal_dir")
def recall(config: Config, query: str, k: int, workspace: str | None, all_workspaces: bool) -> None:
    """Search this workspace's dreams, best match first.

    $ tav dream recall "flaky tests"
    """
    found = _search(config, workspace, all_workspaces, lambda dreams: flow.recall(dreams, query, k))
    emit(found, view=dream_views.dream)


@click.command(cls=Command)
@click.argument("path", type=options.PATH)
@click.option(
    "--max-lessons",
    type=click.IntRange(1),
    default=flow.TOP_LESSONS,
    show_default=True,
    metavar="N",
    help="Lessons at most.",
)
@scope
@options.dry_run
@folders("journal_dir")
def bridge(
    config: Config,
    path: str,
    max_lessons: int,
    workspace: str | None,
    all_workspaces: bool,
    dry_run: bool,
) -> None:
    """Write the most frequent lessons into a marked block of a file.

    They are those of the project that holds the file, else of the current one. Nothing outside
    the block changes.

    $ tav dream bridge AGENTS.md
    """
    place = None if all_workspaces else flow.bridge_workspace(config, path, workspace)
    done = flow.bridge(config, path, place, report, limit=max_lessons, dry_run=dry_run)
    emit([done], view=dream_views.bridged)


@click.command(cls=Command)
@scope
@folders("sessions_dir", "journal_dir")
def health(config: Config, workspace: str | None, all_workspaces: bool) -> None:
    """Check the logs and the journal, and count the new sessions.

    Exits with 1 if a log is damaged or the journal cannot be used.

    $ tav dream health
    """
    state = flow.health(config, None if all_workspaces else named_workspace(config, workspace))
    emit([state], view=dream_views.health)
    if not state["ok"]:
        click.get_current_context().exit(1)


COMMANDS = (save, journal, recall, bridge, health)


def _search(
    config: Config,
    workspace: str | None,
    everywhere: bool,
    pick: Callable[[list[Json]], list[Json]],
) -> list[Json]:
    found = pick(flow.entries(config, None if everywhere else config.workspace(workspace), report))
    if not found and not everywhere and pick(flow.entries(config, None, ignore)):
        say("nothing in this workspace, but there is in others. Use --all-workspaces")
    return found
