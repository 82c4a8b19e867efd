"""The scene's settings for scripted cards, with their defaults."""

from typing import Any

from tavkit.base import shapes
from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.scene import Scene

DEFAULTS: Json = {"templates": True, "template_inject": False, "template_entries": "disabled"}

_SHAPE = {key: type(value) for key, value in DEFAULTS.items()}
_ENTRIES = ("disabled", "enabled", "all")


def setting(scene: Scene, name: str) -> Any:
    if name not in scene.settings:
        return DEFAULTS[name]
    shapes.check(scene.settings, _SHAPE, "settings")
    if name == "template_entries" and scene.settings[name] not in _ENTRIES:
        raise TavError(f"must be one of {', '.join(_ENTRIES)}", place=f"/settings/{name}")
    return scene.settings[name]
