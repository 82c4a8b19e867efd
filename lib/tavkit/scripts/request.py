"""A scene that asks for its scripts to be run on its `text`."""

from tavkit.base import shapes
from tavkit.base.jsonio import Json
from tavkit.macros.engine import Macros
from tavkit.scene import Scene
from tavkit.scripts.runner import AI_OUTPUT, Scripts

_VIEWS = ("is_prompt", "is_markdown", "is_edit")
_SHAPE = {"placement": int, "depth": int} | dict.fromkeys(_VIEWS, bool)


def apply_scripts(scene: Scene, chosen: Json) -> Json:
    """`chosen` has fields that beat the scene's."""
    shapes.check(scene.record, _SHAPE)
    asked: Json = {"text": "", "placement": AI_OUTPUT}
    asked |= shapes.without_nulls(scene.record) | chosen
    views = {view: asked.get(view, False) for view in _VIEWS}
    scripts = Scripts(Macros(scene))
    text = scripts.apply(asked["text"], asked["placement"], depth=asked.get("depth"), **views)
    for finding in scripts.invalid():
        scene.report(finding)
    return {"text": text}
