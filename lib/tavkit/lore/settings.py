"""The settings of a scan. What a scene leaves out is as in a new SillyTavern install."""

import math
from typing import Any

from tavkit.base import javascript, shapes
from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json, pointer

_PREFIX = "world_info_"


class Settings:
    """Each attribute is the `world_info_` setting of that name."""

    depth: float = 2
    min_activations: float = 0
    min_activations_depth_max: float = 0
    max_recursion_steps: float = 0
    budget: float = 25
    budget_cap: float = 0
    character_strategy: float = 1
    include_names: bool = True
    recursive: bool = True
    case_sensitive: bool = False
    match_whole_words: bool = True
    use_group_scoring: bool = False
    overflow_alert: bool = False  # Only a pop-up in SillyTavern. Results always tell.

    def __init__(self, given: Json) -> None:
        for key in given.keys() & DEFAULTS.keys():
            setattr(self, key.removeprefix(_PREFIX), _checked(key, given[key]))


DEFAULTS = {_PREFIX + name: getattr(Settings, name) for name in Settings.__annotations__}


def _checked(key: str, value: Any) -> float:
    if isinstance(DEFAULTS[key], bool):
        if value not in (0, 1):
            shapes.check(value, bool, "settings", key)
        return bool(value)
    number = javascript.number(value)
    if not math.isfinite(number):
        raise TavError(f"must be a number, not {value!r:.40}", place=pointer("settings", key))
    return number
