"""`tav macro`."""

from collections.abc import Iterator

from tavkit.base import jsonio
from tavkit.base.jsonio import Json
from tavkit.macros.engine import Macros
from tavkit.scene import Scene

from .command import group
from .output import emit, styled
from .scene import each_scene, text_scene_options


@group
def macro() -> None:
    """Expand SillyTavern macros.

    $ tav macro expand --card mira.png --text "{{char}} rolls {{roll::2d6}}." --seed 1
    """


@macro.command()
@text_scene_options
def expand(scenes: Iterator[Scene]) -> None:
    """Expand the macros in a text, and print it with the variables afterwards.

    $ tav macro expand --card mira.png --text "{{char}} rolls {{roll::2d6}}." --seed 1
    $ tav macro expand --text "{{.hp -= 3}}{{.hp}}" --set variables.local.hp=10
    $ echo "It is {{weekday}}." | tav macro expand --now 2025-01-01 | jq -r .text
    """

    def expanded(scene: Scene) -> Json:
        text = Macros(scene).expand(scene.record.get("text") or "")
        return {"text": text, "variables": scene.variables}

    emit(each_scene(scenes, expanded), view=text_view)


def text_view(result: Json) -> str:
    """The text as it reads, and under it each variable in its short form."""
    lines = [styled(str(result["id"]), bold=True)] if "id" in result else []
    lines.append(styled(result["text"].removesuffix("\n")))
    for sign, scope in ((".", "local"), ("$", "global")):
        for name, value in result.get("variables", {}).get(scope, {}).items():
            lines.append(styled(f"{sign}{name} = {jsonio.dumps(value).decode()}", dim=True))
    return "\n".join(lines)
