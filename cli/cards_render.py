"""`card render`."""

import sys
from datetime import datetime
from functools import reduce

import click

from tavkit import files
from tavkit.base.errors import in_file
from tavkit.config import Config
from tavkit.workflows.card_files import opened, origin_of

from . import messages, options
from .cards_input import resolved
from .command import Command
from .output import write_bytes
from .scene import changed, set_option


@click.command(cls=Command, formats=())
@options.path
@options.output
@click.option(
    "--allow-host",
    "hosts",
    multiple=True,
    metavar="HOST",
    help="Let the page load from this host. '*' is any host. Repeatable.",
)
@click.option("--persona", help="A persona, for {{user}}.")
@click.option("--preset", help="A preset, for its regex scripts.")
@click.option("--script", "scripts", multiple=True, help="Global regex scripts. Repeatable.")
@set_option
@options.seed
@options.now
def render(
    path: str,
    output: str | None,
    force: bool,
    hosts: tuple[str, ...],
    persona: str | None,
    preset: str | None,
    scripts: tuple[str, ...],
    changes: tuple[str, ...],
    seed: int | None,
    now: datetime,
) -> None:
    """Write a card as one self-contained HTML page.

    It has the portrait, the greetings to flip through, and the card's own HTML in sandboxed frames.
    It loads nothing from the network, images included, unless --allow-host names the host.

    $ tav card render mira.png -o mira.html
    $ tav card render mira.png --allow-host files.catbox.moe > mira.html
    """
    from tavkit.cards.page.network import Network
    from tavkit.workflows import card_render, scenes

    if output in (None, "-") and sys.stdout.isatty():
        raise click.UsageError("A terminal cannot show a page. Name a file with -o.")
    network, config = Network(hosts), Config()
    # No default asset applies: a page is for sharing, and the user's persona is private.
    fixed = {"seed": seed, "now": now.isoformat()}
    setting = scenes.gather(
        fixed, config, messages.report, persona=persona, preset=preset, script_refs=scripts
    )
    setting = reduce(changed, changes, setting)
    with opened(path := resolved(path), messages.report) as package:
        report = in_file(messages.report, origin_of(package, path))
        page = card_render.render(package, setting, network, config, report)
    if output is None or output == "-":
        write_bytes(page)
    else:
        files.write_bytes(output, page, replace=force)
