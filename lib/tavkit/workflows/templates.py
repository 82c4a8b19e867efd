"""Rendering one text on a scene, as a prompt, a story or a display would."""

from tavkit import files
from tavkit.base import jsonio, shapes
from tavkit.base.errors import naming
from tavkit.base.jsonio import Json
from tavkit.base.text import decode
from tavkit.macros.engine import Macros
from tavkit.scene import Scene
from tavkit.templates import messages, stored


def read_values(path: str) -> Json:
    """Initial variables from a file of JSON or YAML."""
    from tavkit.base import yamlio

    with naming(files.display_name(path)):
        text = decode(files.read_bytes(path))
        values: Json = jsonio.loads(text) if text.lstrip().startswith("{") else yamlio.loads(text)
        shapes.check(values, dict)
    return values


def render(scene: Scene, text: str, use: str = "prompt", initial: Json | None = None) -> Json:
    """The text and the variables afterwards. `use` is prompt, reply, greeting or display."""
    stored.kept(scene)
    if initial:
        scene.variables["initial"] = scene.variables.get("initial", {}) | initial
    if use == "prompt":
        text = messages.render(scene, text)
    elif use == "display":
        text = messages.displayed(scene, text, len(scene.chat))
    elif use == "greeting":
        text = messages.settle(scene, "assistant", Macros(scene).expand(text), greeting=True)
    else:
        text = messages.settle(scene, "assistant", text)
    return {"text": text, "variables": scene.variables}
