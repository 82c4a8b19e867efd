"""The scene's settings that shape a prompt, with their defaults."""

from tavkit.base import shapes
from tavkit.base.jsonio import Json

DEFAULTS: Json = {
    "pin_examples": False,
    "strip_examples": False,
    "custom_stopping_strings": "",
    "custom_stopping_strings_macro": True,
    "memory_budget": 1200,
    "world_budget": 1500,
}
_SHAPE = {key: type(value) for key, value in DEFAULTS.items()} | {
    "custom_stopping_strings": (str, list)
}


def with_defaults(settings: Json) -> Json:
    shapes.check(settings, _SHAPE, "settings")
    return DEFAULTS | settings
