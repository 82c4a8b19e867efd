"""tav dream: digest, reflect, save, and the three in one."""

from datetime import datetime

import click

from tavkit import files
from tavkit.config import Config
from tavkit.dream.digest import MODES
from tavkit.workflows.dream_digests import digests
from tavkit.workflows.sessions import Selection

from . import dream_journal, dream_views, options
from .command import group
from .messages import progress, report
from .model_options import model_options
from .output import emit
from .session_options import folders, max_sessions, selection_options

_DEFAULT_SESSIONS = 10

budget = click.option(
    "--budget", type=click.IntRange(1), metavar="TOKENS", help="Tokens of digests in one request."
)


@group
def dream() -> None:
    """Turn dsh sessions into lessons.

    $ tav dream digest --new | tav dream reflect | tav dream save - && tav dream bridge AGENTS.md
    $ tav dream run --bridge AGENTS.md
    """


@dream.command()
@click.option("--all", "every", is_flag=True, help="Every session.")
@max_sessions
@click.option("--new", is_flag=True, help="Only what no saved dream has covered yet.")
@click.option(
    "--mode", type=click.Choice(list(MODES)), default="full", help="A page, or a few lines."
)
@folders("sessions_dir", "journal_dir")
@selection_options
@options.now
def digest(
    config: Config,
    selection: Selection,
    every: bool,
    max_sessions: int | None,
    new: bool,
    mode: str,
    **_: object,
) -> None:
    """Sum up sessions, the last written first.

    Takes ten, unless --all, --new, --since or --max-sessions says otherwise. Each digest names
    its workspace.

    $ tav dream digest --cwd . --mode brief
    $ tav dream digest --new | tav dream reflect
    """
    limit = max_sessions or (None if every or new or selection.since else _DEFAULT_SESSIONS)
    made = digests(config, selection._replace(limit=limit), report, mode=mode, new=new)
    emit(progress(made, "Digesting"), view=dream_views.digest)


@dream.command()
@options.paths
@model_options
@budget
@options.workspace
def reflect(
    paths: list[str],
    provider: str | None,
    model: str | None,
    effort: str | None,
    budget: int | None,
    workspace: str | None,
) -> None:
    """Have a model draw lessons from digests.

    Uses the network. Prints one dream for each workspace, and saves none. A session goes to the
    channel that it was held on, unless --provider names another.

    $ tav dream digest --new | tav dream reflect | tav dream save -
    """
    from tavkit.workflows import dream_reflection as flow

    config, dreamer = Config(), flow.Dreamer(provider, model, effort, budget)
    given = flow.read_digests(config, files.read_records(paths, report), report)
    dreams = flow.reflect(config, given, dreamer, report, workspace=config.workspace(workspace))
    emit(dreams, view=dream_views.dream)


@dream.command()
@click.option(
    "--bridge", "bridges", type=options.PATH, multiple=True, help="Then bridge to this file."
)
@max_sessions
@model_options
@budget
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=1800.0,
    show_default=True,
    metavar="SECONDS",
    help="Leave for the next run what is not done by then.",
)
@click.option("--dry-run", is_flag=True, help="Show which sessions would go to which channel.")
@folders("sessions_dir", "journal_dir")
@selection_options
@options.now
def run(
    config: Config,
    selection: Selection,
    bridges: tuple[str, ...],
    max_sessions: int | None,
    provider: str | None,
    model: str | None,
    effort: str | None,
    budget: int | None,
    timeout: float,
    dry_run: bool,
    now: datetime,
) -> None:
    """Digest what is new, reflect, save and bridge: the line for cron.

    Uses the network. It is silent when nothing is new, and two runs may overlap.

    $ tav dream run --bridge ~/project/AGENTS.md
    """
    import time

    from tavkit.workflows import dream_reflection as flow

    dreamer = flow.Dreamer(provider, model, effort, budget, time.monotonic() + timeout)
    selection = selection._replace(limit=max_sessions)
    if dry_run:
        planned = flow.plan(config, selection, dreamer, report)
        emit(planned, columns=("workspace", "provider", "sessions"))
    else:
        done = flow.run(config, selection, dreamer, report, now=now, bridges=bridges)
        emit(done, view=dream_views.outcome)


for command in dream_journal.COMMANDS:
    dream.add_command(command)
