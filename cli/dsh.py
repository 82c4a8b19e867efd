"""tav dsh: mount the tools, recall and the dream skill in dsh."""

import os
import sys

import click

from tavkit.base.jsonio import Json
from tavkit.base.text import printable
from tavkit.config import AGENT, USER, Config, workspace_of

from . import mount_options, options
from .command import group
from .messages import report
from .output import emit, styled


@group
def dsh() -> None:
    """Mount the tools, recall and dreams in dsh.

    $ tav dsh install
    $ tav dsh status
    """


@dsh.command()
@mount_options.scope
@mount_options.story
@click.option("--force", is_flag=True, help="Replace a plugin or skill file that was edited.")
@options.dry_run
def install(force: bool, dry_run: bool, **scope: str | None) -> None:
    """Give every dsh profile the tools, automatic recall and the dream skill.

    Prints the files that changed, and the line for cron. Each session gets the memory of its own
    folder, unless --workspace names one for all. Run it again after tavkit is upgraded or moved.

    $ tav dsh install --dry-run
    $ tav dsh install | jq -r .cron
    """
    from tavkit.workflows.mount import install as flow

    config = Config()
    for setting in (USER, AGENT):  # Neither dsh nor cron may have this shell's variables.
        name, origin = config.lookup(setting)
        scope[setting.name] = scope[setting.name] or (name if origin.startswith("$") else None)
    scope["workspace"] = scope["workspace"] and workspace_of(scope["workspace"])
    command = os.path.abspath(sys.argv[0])
    emit([flow.install(config, report, command, scope, force=force, dry_run=dry_run)], view=_done)


@dsh.command()
@options.dry_run
def uninstall(dry_run: bool) -> None:
    """Give dsh's files back as they were. Memory and dreams are kept.

    $ tav dsh uninstall
    """
    from tavkit.workflows.mount import install as flow

    emit([flow.uninstall(Config(), report, dry_run=dry_run)], view=_done)


@dsh.command()
def status() -> None:
    """Say which parts are mounted, and what would keep one from working.

    $ tav dsh status
    """
    from tavkit.workflows.mount.home import Home

    emit(Home(Config()).status(), view=_part)


def _done(outcome: Json) -> str:
    is_dry = "diff" in outcome
    lines = [
        f"{'would be ' * is_dry}{change['action']:8} {printable(change['path'])}"
        for change in outcome["changes"]
    ] or ["Nothing to change."]
    if outcome.get("diff"):
        lines += ["", printable(outcome["diff"].rstrip("\n"))]
    if "cron" in outcome and not is_dry:
        advice = (
            "Restart dsh if it is running. For summaries and dreams, add this with `crontab -e`:"
        )
        lines += ["", advice, "", styled(outcome["cron"], bold=True)]
    return "\n".join(lines)


def _part(record: Json) -> str:
    state, colour = ("mounted", "green") if record["mounted"] else ("not mounted", "yellow")
    line = f"{record['part']:7} {styled(f'{state:12}', fg=colour)} {printable(record['path'])}"
    trouble = f"\n        It {record['problem']}. {record['fix']}." if record["problem"] else ""
    return line + printable(trouble)
