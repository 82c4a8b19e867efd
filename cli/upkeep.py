"""tav upkeep: the one line for cron."""

from datetime import datetime

import click

from tavkit.config import Config
from tavkit.workflows import upkeep as flow
from tavkit.workflows.memory import scope_of

from . import mount_options, options
from .command import Command
from .messages import report, say
from .output import emit
from .watchdog import ending_within

_GRACE_SECONDS = 3  # For a step to notice its deadline, before it is ended by force.


@click.command(cls=Command)
@click.option(
    "--bridge", "bridges", type=options.PATH, multiple=True, help="Then bridge to this file."
)
@click.option(
    "--skip", type=click.Choice(list(flow.STEPS)), multiple=True, help="Leave out this step."
)
@mount_options.timeout(1800, "Leave for the next run what is not done by then.")
@mount_options.owner
@options.now
def upkeep(
    bridges: tuple[str, ...],
    skip: tuple[str, ...],
    timeout: float,
    user: str | None,
    agent: str | None,
    now: datetime,
) -> None:
    """Take in new logs, compress, embed if configured, and dream.

    Visits every workspace, and uses the network. It prints a line for each step that did
    something, so it is silent when idle, or while another run is at work.

    $ tav upkeep --bridge ~/project/AGENTS.md
    $ tav upkeep --skip compress --skip dream
    """
    config = Config()
    run = flow.Run(config, report, scope_of(config, user, agent, "any"), now, bridges)
    message = f"upkeep was ended after {timeout:g} s; the next run goes on"
    with ending_within(timeout + _GRACE_SECONDS, lambda: say(message), status=2):
        emit(flow.upkeep(run, timeout, skip), view=_line)


def _line(record: dict[str, object]) -> str:
    from tavkit.base.text import printable

    facts = [
        f"{name} {', '.join(value)}" if isinstance(value, list) else f"{value} {name}"
        for name, value in record.items()
        if name != "step"
    ]
    return printable(f"{record['step']}: {', '.join(facts)}")
