"""`tav template`."""

from collections.abc import Iterator

import click

from tavkit.base.jsonio import Json
from tavkit.scene import Scene

from . import options
from .command import group
from .output import emit
from .scene import each_scene, text_scene_options


@group
def template() -> None:
    """Render EJS templates.

    $ tav template render --card mira.png --text "<%= charName %> rolls <%= _.random(1, 6) %>."
    """


@template.command()
@text_scene_options
@click.option(
    "--as",
    "use",
    type=click.Choice(["prompt", "reply", "greeting", "display"]),
    default="prompt",
    help="Treat the text as part of a prompt (the default), a new message, or one to show.",
)
@click.option("--vars", "values", type=options.PATH, help="Initial variables, in JSON or YAML.")
def render(scenes: Iterator[Scene], use: str, values: str | None) -> None:
    """Run the templates in a text, and print it with the variables afterwards. Nothing is stored.

    A reply or a greeting also has its MVU commands carried out.

    $ tav template render --text "<%= _.sum([1, 2]) %>"
    $ tav template render --text "<%= decvar('hp', 3) %> left" --set variables.local.hp=10
    $ tav template render --card mira.png --as reply --text "Ouch. _.add('hp', -3);"
    """
    from tavkit.workflows import templates

    initial = templates.read_values(values) if values else {}

    def rendered(scene: Scene) -> Json:
        return templates.render(scene, scene.record.get("text") or "", use, initial)

    emit(each_scene(scenes, rendered))
