"""The entry point. A group's module is imported only when one of its commands is run."""

import gc
import importlib
import os
import sys
from typing import Any

import click

from tavkit import __version__
from tavkit.base.errors import TavError, naming

from . import messages
from .command import Group

# Name: (module, summary). The module holds a command or group of the same name.
COMMANDS = {
    "card": ("cards", "Read, convert, check and edit character cards."),
    "lore": ("lore", "Convert, trigger, test and explain lorebooks."),
    "macro": ("macros", "Expand SillyTavern macros."),
    "regex": ("regex", "Read and apply regex scripts."),
    "template": ("templates", "Render EJS templates."),
    "preset": ("presets", "Read, check and share Chat Completion presets."),
    "chat": ("chats", "Read SillyTavern chats."),
    "prompt": ("prompt", "Build prompts and count tokens."),
    "asset": ("assets", "Keep named cards, books, presets, personas and scripts."),
    "story": ("story", "Play branching stories."),
    "world": ("world", "Keep the facts of a story's world."),
    "memory": ("memory", "Store and search long-term memory."),
    "session": ("sessions", "Read dsh session logs."),
    "dream": ("dream", "Turn dsh sessions into lessons."),
    "prefs": ("prefs", "Set models, effort and retries in dsh's settings."),
    "model": ("model", "Talk to a model."),
    "tool": ("tools", "List and call the tools that a model can use."),
    "mcp": ("mcp", "Serve the model tools over MCP on stdio."),
    "hook": ("hook", "Answer a prompt-submit hook with recalled evidence."),
    "dsh": ("dsh", "Mount the tools, recall and dreams in dsh."),
    "upkeep": ("upkeep", "Take in new logs, compress, embed if configured, and dream."),
    "doctor": ("doctor", "Show the configuration and check the installation."),
}
INTERRUPTED, PIPE_CLOSED = 130, 141  # What a shell reports for these two signals.


class Root(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f".{COMMANDS[cmd_name][0]}", __package__)
        command: click.Command = getattr(module, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with naming():
                super().invoke(ctx)
                sys.stdout.flush()
        except BrokenPipeError:
            ctx.exit(PIPE_CLOSED)


@click.group(cls=Root, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="tav %(version)s")
def tav() -> None:
    """Character cards, lorebooks, prompts, stories and agent memory as small Unix commands.

    Commands read JSON from files or standard input and print JSON Lines. The exit status is 0
    when done, 1 when a check found something, and 2 on trouble.

    $ tav card import mira.png | jq '.data.tags += ["noir"]' | tav card export -o mira.charx
    $ tav lore trigger --card mira.png --text "Who keeps the lighthouse?" --explain
    """


def main() -> None:
    # Imports and parsed JSON make many objects and few cycles, so collect rarely.
    gc.set_threshold(200_000)
    status = _run()
    try:
        sys.stdout.flush()
    except OSError:  # Python would complain of the unwritten rest as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()  # Spares the collector a last walk over everything.
    sys.exit(status)


def _run() -> int:
    try:
        return max(tav.main(prog_name="tav", standalone_mode=False) or 0, messages.exit_status())
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "tav"
        messages.say(f"{error.format_message()} See '{path} --help'.")
    except (TavError, click.ClickException) as error:
        messages.say(str(error))
    except (click.Abort, KeyboardInterrupt):
        return INTERRUPTED
    return 2
