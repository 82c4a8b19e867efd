"""The options that choose dsh sessions and say where the logs and the journal are."""

import functools
import os
from collections.abc import Callable
from typing import Any

import click

from tavkit.config import Config
from tavkit.workflows.sessions import Selection, named_workspace

from . import options

Callback = Callable[..., None]

_FOLDERS = {
    "sessions_dir": "Read dsh's logs here, not in $DSH_HOME/sessions.",
    "journal_dir": "Keep dreams.jsonl here, not in $DSH_HOME/.dsh-dream.",
}


def folders(*names: str) -> Callable[[Callback], Callback]:
    """Gives the command a `config`, in which the options of these folders beat their settings."""

    def decorate(function: Callback) -> Callback:
        @functools.wraps(function)
        def command(**given: Any) -> None:
            chosen = {f"TAV_{name.upper()}": path for name in names if (path := given.pop(name))}
            function(config=Config(os.environ | chosen), **given)

        for name in reversed(names):
            flag = "--" + name.replace("_", "-")
            click.option(flag, type=options.PATH, metavar="DIR", help=_FOLDERS[name])(command)
        return command

    return decorate


def selection_options(function: Callback) -> Callback:
    """Gives the command a `selection`. It needs `folders` above it."""

    @options.since
    @click.option(
        "--cwd",
        type=options.PATH,
        metavar="DIR",
        help="Only sessions held in or below this folder.",
    )
    @click.option(
        "--workspace", type=options.PATH, metavar="DIR", help="Only this project's sessions."
    )
    @options.all_workspaces
    @click.option("--subagents", is_flag=True, help="Take subagents' sessions too.")
    @functools.wraps(function)
    def command(config: Config, workspace: str | None, all_workspaces: bool, **given: Any) -> None:
        project = None if all_workspaces else named_workspace(config, workspace)
        selection = Selection(project, given.pop("cwd"), given.pop("since"), given.pop("subagents"))
        function(config=config, selection=selection, **given)

    return command


max_sessions = click.option(
    "--max-sessions", type=click.IntRange(1), metavar="N", help="Only the N that were last written."
)
