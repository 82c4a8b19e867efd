"""The options that open a story, for `tav story` and `tav world`."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import click

from tavkit import files
from tavkit.base.text import decode
from tavkit.config import STORY, Config
from tavkit.workflows.stories.session import opened

from . import options
from .messages import report

AnyCommand = Callable[..., None]

_STORY = click.option("--story", metavar="ID", help="The story. The default is $TAV_STORY.")
_INITIAL = click.option(
    "--initial", metavar="CARD", help="What new stories of this card start from, not one story."
)
_NOW = click.option("--now", type=options.Time(), help="Use this time as the clock.")

name = click.option("--name", metavar="ID", help="The new story's id, such as mira-1 by default.")


def floor(purpose: str, *names: str, required: bool = False) -> Callable[[AnyCommand], AnyCommand]:
    help = f"{purpose}: a number, counted from the end if negative, or an id such as f17."
    declared = names or ("--floor",)
    return click.option(*declared, "ref", metavar="FLOOR", required=required, help=help)


def on_story(
    *, write: bool = False, clock: bool = False, dice: bool = False, initial: bool = False
) -> Callable[[AnyCommand], AnyCommand]:
    """Give a command the open story as its first argument."""

    def decorate(command: AnyCommand) -> AnyCommand:
        @functools.wraps(command)
        def run(story: str | None, initial: str | None = None, **params: Any) -> None:
            config = Config()
            now, seed = params.pop("now", None), params.pop("seed", None)
            story_id = _story_id(config, story, initial)
            with opened(story_id, config, report, write=write, now=now, seed=seed) as session:
                command(session, **params)

        wanted = {_STORY: True, _INITIAL: initial, _NOW: clock or dice, options.seed: dice}
        return options.together(*filter(wanted.get, wanted))(run)

    return decorate


def text_or_stdin(text: str | None) -> str:
    """The argument, or what is piped in, without the line end that a pipe adds."""
    if text is None and sys.stdin.isatty():
        raise click.UsageError("No text: give it as an argument, or pipe it in.")
    if text is None or text == "-":
        return decode(files.read_bytes("-")).replace("\r\n", "\n").removesuffix("\n")
    return text


def _story_id(config: Config, story: str | None, initial: str | None) -> str:
    if story and initial:
        raise click.UsageError("Give --story or --initial, not both.")
    if initial:
        from tavkit.workflows.story_initial import initial_story

        return initial_story(initial, config, report)
    if story_id := config.get(STORY, story):
        return story_id
    raise click.UsageError("No story: give --story, or set TAV_STORY to one of `tav story list`.")
