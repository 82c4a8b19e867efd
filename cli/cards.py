"""`tav card`. Each command's module is loaded when it is run, so that `import` starts quickly."""

import importlib
import sys

import click

from tavkit.base import jsonio

from . import options
from .cards_input import each_card, listed
from .command import Group
from .output import chosen_format, emit, write_bytes

# Command: the module that holds it.
_MODULES = {
    "export": "cards_write",
    "show": "cards_inspect",
    "lint": "cards_inspect",
    "diff": "cards_inspect",
    "patch": "cards_change",
    "edit": "cards_change",
    "unpack": "cards_write",
    "pack": "cards_write",
    "dedupe": "cards_inspect",
    "render": "cards_render",
}


class _Cards(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *_MODULES]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return self.commands.get(cmd_name)
        module = importlib.import_module(f".{_MODULES[cmd_name]}", __package__)
        command: click.Command = getattr(module, cmd_name)
        return command


@click.group(cls=_Cards)
def card() -> None:
    """Read, convert, check and edit character cards.

    A card is a PNG, JSON, YAML, CHARX, WebP or BYAF file, an unpacked folder, or an asset's name.

    $ tav card import mira.png | jq '.data.tags += ["noir"]' | tav card export -o mira.charx
    """


@card.command("import")
@options.paths
def import_(paths: list[str]) -> None:
    """Print cards as Character Card V3, one to a line.

    Folders are searched for cards. Each record has `_source`, by which `export` finds the portrait
    and assets again.

    $ tav card import mira.png
    $ tav card import library/ | jq -r .data.name
    """
    found = listed(paths)
    if chosen_format() == "jsonl" and not sys.stdout.isatty():
        # Lines pass between processes much faster than records do.
        for line in each_card(found, lambda package, _: jsonio.dumps(package.card) + b"\n"):
            write_bytes(line)
    else:
        emit(each_card(found, lambda package, _: package.card))
