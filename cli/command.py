"""The click classes of every command: examples in the help, and --format.

The lines of a docstring that start with "$ " are its examples.
"""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import click

FORMATS = ("jsonl", "json", "yaml", "table")


class _WithExamples(click.Command):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        lines = inspect.cleandoc(self.help or "").splitlines()
        self.examples = [line[2:] for line in lines if line.startswith("$ ")]
        self.help = "\n".join(line for line in lines if not line.startswith("$ ")).strip()

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.examples:
            with formatter.section("Examples"):
                formatter.write("".join(f"  {example}\n" for example in self.examples))


class Command(_WithExamples):
    """`formats` are the choices of --format. A command that prints no records has none."""

    def __init__(self, *args: Any, formats: Sequence[str] = FORMATS, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if formats:
            option = click.Option(
                ["--format"],
                type=click.Choice(formats),
                expose_value=False,
                callback=lambda ctx, _, value: ctx.meta.update(format=value),
                help="The default is JSON Lines, or a readable form on a terminal.",
            )
            self.params.append(option)


class Group(_WithExamples, click.Group):
    command_class = Command

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def group(function: Callable[..., None]) -> Group:
    return click.group(cls=Group)(function)
