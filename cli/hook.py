"""tav hook: recall for a prompt. To a hook's caller, exit status 2 means "block the prompt"."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any

import click

from tavkit import files
from tavkit.base import jsonio
from tavkit.base.errors import naming
from tavkit.config import Config

from . import mount_options, options
from .command import Command
from .messages import say
from .output import write_bytes
from .watchdog import ending_within


@contextmanager
def _excused() -> Iterator[None]:
    try:
        yield
    except click.exceptions.Exit:
        raise
    except BrokenPipeError:
        raise click.exceptions.Exit(0) from None
    except Exception as error:
        cause = error.format_message() if isinstance(error, click.UsageError) else error
        with suppress(OSError):
            say(f"recall failed: {cause}")
        raise click.exceptions.Exit(0) from None


class _NeverFailing(Command):
    def make_context(self, *args: Any, **kwargs: Any) -> click.Context:
        with _excused():
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> None:
        with _excused():
            super().invoke(ctx)


@click.command(cls=_NeverFailing, formats=())
@click.option("--budget", type=click.IntRange(1), metavar="TOKENS", help="Most evidence to add.")
@click.option("-k", type=click.IntRange(1), help="Most memories to quote.")
@mount_options.timeout(5, "Answer by then with what there is.")
@mount_options.scope
@options.now
def hook(
    budget: int | None, k: int | None, timeout: float, now: datetime, **named: str | None
) -> None:
    """Answer a prompt-submit hook with recalled evidence.

    Reads {session_id, cwd, prompt} from standard input, takes in what is new in that folder's dsh
    logs, and prints {hookSpecificOutput}, or nothing when nothing is relevant. It leaves out what
    the session still has in context, and always exits with 0.

    $ echo '{"session_id": "s1", "cwd": ".", "prompt": "When does the pump run?"}' | tav hook
    """
    from tavkit.workflows.hook import answers, read_event

    best = [b""]

    def give_up() -> None:
        write_bytes(best[-1])
        say(f"warning: recall was cut short after {timeout:g} s")

    options.or_stdin([])
    try:
        with ending_within(timeout, give_up, status=0):
            with naming("stdin"):
                event = read_event(jsonio.loads(files.read_bytes("-")))
            config, warn = Config(), mount_options.warn
            scope = mount_options.scope_in(config, event.folder, **named)
            for answer in answers(config, event, scope, warn, now=now, budget=budget, k=k):
                best.append(jsonio.dumps(answer) + b"\n")
    finally:
        write_bytes(best[-1])
