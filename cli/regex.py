"""`tav regex`."""

import shutil
from collections.abc import Iterator
from typing import Any

import click

from tavkit.base.errors import surviving
from tavkit.base.jsonio import Json
from tavkit.base.text import one_line
from tavkit.config import Config
from tavkit.scene import Scene
from tavkit.scripts.request import apply_scripts
from tavkit.scripts.runner import PLACEMENTS
from tavkit.workflows import inputs

from . import options
from .command import group
from .macros import text_view
from .messages import report
from .output import emit, styled
from .scene import each_scene, text_scene_options

_NOTES = {"promptOnly": "for prompts", "markdownOnly": "for display", "disabled": "disabled"}


@group
def regex() -> None:
    """Read and apply regex scripts.

    $ tav regex apply --script tidy.json --text "She smiled... and left."
    """


@regex.command("import")
@options.paths
def import_(paths: list[str]) -> None:
    """Print the regex scripts of files, cards or presets, one to a line.

    $ tav regex import tidy.json mira.png preset.json
    """

    def scripts() -> Iterator[Json]:
        config = Config()
        for path in paths:
            with surviving(report):
                yield from inputs.load_scripts(path, config, report)

    emit(scripts(), columns=("scriptName", "findRegex", "replaceString"), view=_script)


def _script(script: Json) -> str:
    places = [name for name, code in PLACEMENTS.items() if code in (script.get("placement") or ())]
    notes = [", ".join(places) or "no placement", *(n for f, n in _NOTES.items() if script.get(f))]
    width = shutil.get_terminal_size().columns - len("  find  ")
    lines = [f"{styled(one_line(str(script.get('scriptName'))), bold=True)} ({'; '.join(notes)})"]
    for label, field in (("find", "findRegex"), ("put ", "replaceString")):
        lines.append(f"  {label}  {styled(one_line(str(script.get(field) or ''), width))}")
    return "\n".join(lines)


@regex.command()
@text_scene_options
@click.option(
    "--placement",
    type=click.Choice(list(PLACEMENTS)),
    help="What the text is. The default is output: a reply of the model.",
)
@click.option("--depth", type=int, help="How many messages follow the text in the chat.")
@click.option("--prompt", "is_prompt", is_flag=True, help="Run the scripts for outgoing prompts.")
@click.option("--display", "is_markdown", is_flag=True, help="Run the scripts for display.")
@click.option("--edit", "is_edit", is_flag=True, help="Run only the scripts that run on edits.")
def apply(scenes: Iterator[Scene], placement: str | None, **given: Any) -> None:
    """Run a text through the global, preset and card scripts, in that order.

    Without --prompt or --display, the scripts that change the stored message are run.

    $ tav regex apply --script tidy.json --text "She smiled... and left."
    $ tav regex apply --card mira.png --preset preset.json --prompt --depth 4 --text "Hello."
    """
    given["placement"] = PLACEMENTS.get(placement or "")
    chosen = {
        key: value for key, value in given.items() if value is not None and value is not False
    }
    emit(each_scene(scenes, lambda scene: apply_scripts(scene, chosen)), view=text_view)
