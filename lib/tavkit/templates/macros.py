"""Tavern Helper's variable macros, such as `{{format_message_variable::stat_data}}`.

They are filled in after templates have run, so nothing that a model stored is ever run.
"""

import re
from functools import reduce
from typing import Any

from tavkit.base import javascript as js
from tavkit.base import limits
from tavkit.base.errors import TavError
from tavkit.macros.card import dig
from tavkit.scene import Scene

SIGN = "_variable::"

_MACRO = r"(?i)\{\{(get|format)_(message|chat|character|preset|global)_variable::([^{}\n]*)\}\}"
_LONGEST_INDENT = 200


class VariableMacros:
    """All the texts that it fills share one allowance, since a few bytes can print a lot."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._room = scene, limits.TEMPLATE_OUTPUT_BYTES

    def filled(self, text: str) -> str:
        return re.sub(_MACRO, self._value, text) if SIGN in text else text

    def _value(self, found: re.Match[str]) -> str:
        from tavkit.templates.mvu.commands import steps
        from tavkit.templates.mvu.update import member

        value = _public(reduce(member, steps(found[3]), _scope(self._scene, found[2].lower())))
        shown = _formatted(value, found) if found[1].lower() == "format" else _text(value)
        self._room -= len(shown)
        if self._room < 0:
            most = limits.TEMPLATE_OUTPUT_BYTES // limits.MB
            raise TavError(f"the variable macros give more than {most} MB")
        return shown


def _text(value: Any) -> str:
    return value if isinstance(value, str) else js.stringify(value)


def _formatted(value: Any, macro: re.Match[str]) -> str:
    """A value as YAML, with its lines under the first."""
    if isinstance(value, (dict, list)):
        from tavkit.base import yamlio

        shown = yamlio.dumps(value).rstrip("\n")
    else:
        shown = _text(value)
    before = macro.string[max(0, macro.start() - _LONGEST_INDENT) : macro.start()]
    return shown.replace("\n", "\n" + " " * len(before.rpartition("\n")[2]))


def _scope(scene: Scene, name: str) -> Any:
    if name in ("character", "preset"):
        owner = scene.card["data"] if name == "character" else scene.preset
        return dig(owner, "extensions", "tavern_helper", "variables") or {}
    return scene.variables.get("local" if name == "chat" else name) or {}


def _public(value: Any) -> Any:
    """Names that start with $ are not for the model."""
    if isinstance(value, dict):
        return {key: _public(item) for key, item in value.items() if not key.startswith("$")}
    return list(map(_public, value)) if isinstance(value, list) else value
