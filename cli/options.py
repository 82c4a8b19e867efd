"""Arguments and options that several commands share, each declared once."""

import sys
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

import click

from tavkit.base.errors import TavError, fail_on_errors, naming

from .messages import report

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(allow_dash=True, readable=False)  # The library says what is wrong with a path.


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several options as one decorator."""

    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def or_stdin(paths: Sequence[str]) -> list[str]:
    """The paths given, else standard input unless that is a terminal."""
    if not paths and (sys.stdin is None or sys.stdin.isatty()):
        raise click.UsageError("No input: name a file, or pipe one in.")
    return list(paths) or ["-"]


def read_patch(path: str | None, assignments: Sequence[str], inputs: Sequence[str]) -> list[Any]:
    """The operations of --patch, once it and --set are known to make sense."""
    from tavkit import files
    from tavkit.base import patching

    if not (path or assignments):
        raise click.UsageError("Give --patch or --set.")
    if path == "-" and "-" in inputs:
        raise click.UsageError("The input and the patch cannot both come from standard input.")
    for assignment in assignments:
        patching.parse_assignment(assignment)
    if not path:
        return []
    records = files.read_records([path], fail_on_errors(report))
    with naming(files.display_name(path)):
        return patching.read_patch(record for _, _, record in records)


class Time(click.ParamType[datetime]):
    """A moment; with `ages`, also so long ago, such as 7d."""

    name = "time"

    def __init__(self, *, ages: bool = False) -> None:
        self.ages = ages

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, datetime):
            return value
        from tavkit.base.times import parse_since, parse_time

        clock = ctx.params.get("now") if ctx else None
        try:
            if self.ages:
                return parse_since(
                    value, clock if isinstance(clock, datetime) else datetime.now(UTC)
                )
            return parse_time(value)
        except TavError as error:
            self.fail(f"{error}.", param, ctx)


paths = click.argument(
    "paths",
    nargs=-1,
    type=PATH,
    metavar="[PATH]...",
    callback=lambda _, __, given: or_stdin(given),
)
path = click.argument(
    "path",
    required=False,
    type=PATH,
    callback=lambda _, __, given: or_stdin([given] if given else [])[0],
)
force = click.option("--force", is_flag=True, help="Replace an existing output file.")
output = together(
    click.option("-o", "--output", type=PATH, help="Write this file in place of stdout."), force
)
patch_file = click.option("-p", "--patch", "patch_file", type=PATH, help="A JSON Patch to apply.")
in_place = click.option("--in-place", is_flag=True, help="Rewrite the input files.")
dry_run = click.option(
    "--dry-run", is_flag=True, help="Show what would change, and change nothing."
)
seed = click.option("--seed", type=int, help="Seed the dice, so that a run can be repeated.")
now = click.option(
    "--now",
    type=Time(),
    is_eager=True,  # Ages such as 7d count back from it.
    default=lambda: datetime.now(UTC),
    help="Use this time as the clock.",
)
since = click.option(
    "--since", type=Time(ages=True), help="Only from this time or age (7d, 12h) on."
)
workspace = click.option(
    "--workspace", metavar="NAME", help="A name or folder to use in place of the current project."
)
all_workspaces = click.option("--all-workspaces", is_flag=True, help="Look in every workspace.")
