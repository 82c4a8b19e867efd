"""`card export`, `pack` and `unpack`."""

import sys
import tempfile
from collections.abc import Sequence
from typing import Any

import click

from tavkit.base.errors import in_file
from tavkit.cards.package import PIECE
from tavkit.workflows import card_export
from tavkit.workflows.card_export import Shelf, Target
from tavkit.workflows.card_files import opened, origin_of

from . import messages, options
from .cards_input import each_card, listed, resolved
from .command import Command
from .output import emit, write, write_bytes

_asset_options = options.together(
    click.option("--avatar", type=options.PATH, help="Use this image as the portrait."),
    click.option("--no-assets", is_flag=True, help="Leave out the card's portrait and assets."),
    options.force,
)
_target_options = options.together(
    click.option("-o", "--output", type=options.PATH, help="The file to write, for one card."),
    click.option(
        "--to",
        type=click.Choice(card_export.CONTAINERS, case_sensitive=False),
        help="The container. The default follows the output's extension, else it is json.",
    ),
    click.option(
        "--spec",
        type=click.Choice(("v3", "v2", "v1"), case_sensitive=False),
        default="v3",
        show_default=True,
        help="The version of the card format.",
    ),
    _asset_options,
)


@click.command(cls=Command)
@options.paths
@click.option("-d", "--directory", type=click.Path(), help="The folder to write many cards into.")
@_target_options
def export(
    paths: list[str], directory: str | None, output: str | None, force: bool, **choices: Any
) -> None:
    """Write cards as PNG, JSON, YAML or CHARX.

    Whatever the target cannot hold is listed on standard error. In a folder, each card keeps the
    name of its source, a name that is taken gets a number, and identical files are left alone.

    $ tav card export mira.png -o mira.charx
    $ tav card export library/ --to json -d plain/
    $ tav card import mira.png | jq '.data.tags += ["noir"]' | tav card export -o noir.png
    """
    if directory is None:
        _export_one(paths, output, _target(output, **choices), force)
        return
    if output or not choices["to"]:
        raise click.UsageError("-d goes with --to, and without -o.")
    found = listed(paths, skip=directory)
    shelf = Shelf(directory, _target(None, **choices), replace=force, inputs=found)
    emit(each_card(found, shelf.add, writes=True), columns=("name", "path", "status"))


@click.command(cls=Command, formats=())
@click.argument("folder", type=click.Path(readable=False))
@_target_options
def pack(folder: str, output: str | None, force: bool, **choices: Any) -> None:
    """Make one file of an unpacked card, with the same bytes each time.

    $ tav card pack mira/ -o mira.png --force
    """
    _export_one([folder], output, _target(output, **choices), force)


@click.command(cls=Command, formats=())
@click.argument("source", type=options.PATH, metavar="CARD")
@click.argument("folder", type=click.Path(), required=False)
@click.option("-o", "-d", "--directory", type=click.Path(), help="Another way to name FOLDER.")
@_asset_options
def unpack(
    source: str,
    folder: str | None,
    directory: str | None,
    avatar: str | None,
    no_assets: bool,
    force: bool,
) -> None:
    """Make a folder of a card, to keep in git.

    It holds YAML, a Markdown file for each long text, and the images. FOLDER is named after the
    card's file unless given. Every command takes it for one card.

    $ tav card unpack mira.png mira/
    """
    from tavkit.workflows import card_folders

    target = _target(None, None, "v3", avatar, no_assets)
    with opened(path := resolved(source), messages.report) as package:
        report = in_file(messages.report, origin_of(package, path))
        with card_export.gathered(package, target, report) as whole:
            folder = folder or directory or card_export.stem(whole.card)
            card_folders.unpack(whole, folder, report, replace=force)


def _target(
    output: str | None, to: str | None, spec: str, avatar: str | None, no_assets: bool
) -> Target:
    container = to or (card_export.container_for(output) if output and output != "-" else "json")
    image = card_export.load_avatar(avatar) if avatar else None
    return Target(container, spec, image, not no_assets)


def _export_one(refs: Sequence[str], output: str | None, target: Target, force: bool) -> None:
    paths = listed(refs)
    if len(paths) != 1:
        raise click.UsageError(f"Found {len(paths)} files. For many cards, give --to and -d.")
    with opened(paths[0], messages.report) as package:
        report = in_file(messages.report, origin_of(package, paths[0]))
        if output and output != "-":
            card_export.export_file(package, output, target, report, replace=force)
            return
        is_text = target.container in ("json", "yaml")
        if sys.stdout.isatty() and not is_text:
            raise click.UsageError("A terminal cannot show this. Name a file with -o.")
        with tempfile.SpooledTemporaryFile(PIECE) as spool:
            card_export.export(package, spool, target, report)
            spool.seek(0)
            if is_text:
                write(spool.read().decode())
            while piece := spool.read(PIECE):
                write_bytes(piece)
