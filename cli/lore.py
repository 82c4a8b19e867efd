"""tav lore: the group, and the scan. The commands for authors are in lore_checks.py."""

from collections.abc import Iterator

import click

from tavkit.base.jsonio import Json
from tavkit.scene import Scene

from . import books
from .command import group
from .output import emit, styled
from .scene import each_scene, scene_options


@group
def lore() -> None:
    """Convert, trigger, test and explain lorebooks.

    $ tav lore trigger --card mira.png --text "Who keeps the lighthouse?" --explain
    $ tav lore lint harbour.json
    """


@lore.command()
@scene_options
@click.option("--explain", is_flag=True, help="Say why each entry did or did not fire.")
def trigger(scenes: Iterator[Scene], explain: bool) -> None:
    """Show which lorebook entries a chat activates, and where their text goes.

    $ tav lore trigger --card mira.png --text "Who keeps the lighthouse?" --explain
    """
    from tavkit.lore import scan

    emit(each_scene(scenes, lambda scene: scan.trigger(scene, explain)))


for command in books.COMMANDS:
    lore.add_command(command)
