"""The options that say whose memory a model gets. They come from the user, never from the model."""

import os
from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from tavkit.base.errors import Finding
from tavkit.config import WORKSPACE, Config

from . import options
from .messages import report

if TYPE_CHECKING:
    from tavkit.recall.items import Scope
    from tavkit.workflows.tools.tool import Caller

owner = options.together(
    click.option("--user", metavar="NAME", help="Use this user's memory."),
    click.option("--agent", metavar="NAME", help="Use this agent's memory."),
)
scope = options.together(owner, options.workspace)
story = click.option(
    "--story", metavar="ID", help="Use this story's memory, lore and world, at its head."
)


def timeout(default: float, help: str) -> Callable[[Any], Any]:
    seconds = click.FloatRange(0, 86_400, min_open=True)
    return click.option(
        "--timeout", type=seconds, default=default, show_default=True, metavar="SECONDS", help=help
    )


def warn(finding: Finding) -> None:
    """The `Report` of a command that serves a model: an error is the model's to hear of."""
    report(finding._replace(severity="warning"))


def scope_in(
    config: Config, folder: str, user: str | None, agent: str | None, workspace: str | None
) -> "Scope":
    """The scope of a session in `folder`, which is that folder's unless a workspace is named."""
    from tavkit.workflows.memory import scope_of

    name = config.get(WORKSPACE, workspace) or "."
    if os.sep in name or name in (".", ".."):  # Not from our own folder, which may be another's.
        name = os.path.join(folder, os.path.expanduser(name))
    return scope_of(config, user, agent, name)


def caller_in(folder: str, story: str | None, now: datetime, **named: str | None) -> "Caller":
    from tavkit.workflows.tools.tool import Caller

    config, folder = Config(), os.path.abspath(folder)
    return Caller(config, warn, now, scope_in(config, folder, **named), story, folder)
