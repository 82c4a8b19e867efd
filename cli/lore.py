"""tav lore: the group, and the commands that scan a chat."""

import functools
from collections.abc import Iterator

import click

from tavkit.base.errors import Finding, surviving
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.scene import Scene

from . import books, lore_checks, options
from .command import group
from .messages import progress, report
from .output import emit
from .scene import each_scene, scene_options


@group
def lore() -> None:
    """Convert, trigger, test and explain lorebooks.

    $ tav lore trigger --card mira.png --text "Who keeps the lighthouse?" --explain
    $ tav lore import mira.png | tav lore lint
    """


@lore.command()
@scene_options
@click.option("--explain", is_flag=True, help="Say why each entry did or did not fire.")
@click.option(
    "--timers", type=options.PATH, help="Go on from the timers of an earlier result in this file."
)
def trigger(scenes: Iterator[Scene], explain: bool, timers: str | None) -> None:
    """Show which entries a chat activates, and where their text goes.

    $ tav lore trigger --card mira.png --text "Who keeps the lighthouse?" --explain
    $ tav lore trigger --card mira.png --chat chat.jsonl --set world_info_depth=4 | jq -r .before
    $ tav lore trigger --scene scenes.jsonl
    """
    from tavkit.lore import scan

    carried = {}
    if timers:
        from tavkit.workflows.lore_inputs import read_timers

        carried["timers"] = read_timers(timers)

    def scanned(scene: Scene) -> Json:
        if not (scene.books or scene.world):
            linked = scene.card["data"]["extensions"].get("world")
            which = f"The card links {linked!r}: give it" if linked else "Give one"
            scene.report(Finding("no-book", f"there is no lorebook. {which} with --book"))
        scene.record = scene.record | carried
        return scan.trigger(scene, explain)

    emit(each_scene(scenes, scanned), view=lore_checks.view("activation"))


@lore.command()
@click.argument("chats", nargs=-1, type=options.PATH, metavar="[CHAT]...")
@scene_options
def stats(chats: tuple[str, ...], scenes: Iterator[Scene]) -> None:
    """Replay whole chats, and count what each entry costs.

    Gives fires and tokens for each entry, the dead entries, and the turns over budget.

    $ tav lore stats --card mira.png chat.jsonl
    $ tav lore stats --card mira.png --chat chat.jsonl --set max_context=8192 | jq .dead
    """
    from tavkit.lore.stats import Stats
    from tavkit.workflows.lore_inputs import with_chat

    shown = functools.partial(progress, label="Replaying")

    def counted(scene: Scene) -> Json:
        if not (scene.chat or chats):
            raise click.UsageError("No chat: name one or more, or use --chat or --story.")
        counts = Stats()
        if scene.chat:
            counts.replay(scene, "", shown)
        for path in chats:
            with surviving(report, path):
                counts.replay(with_chat(scene, path, Config(), report), path, shown)
        return counts.to_json()

    emit(each_scene(scenes, counted), view=lore_checks.view("statistics"))


for command in (*books.COMMANDS, *lore_checks.COMMANDS):
    lore.add_command(command)
