"""Tavern Helper's variable macros, such as `{{format_message_variable::stat_data}}`.

They are filled in after templates have run, so nothing that a model stored is ever run.
"""

import re
from typing import Any

from tavkit.base import javascript as js
from tavkit.base import limits
from tavkit.base.errors import TavError
from tavkit.base.limits import MB
from tavkit.macros.card import dig
from tavkit.scene import Scene

SIGN = "_variable::"

_MACRO = r"(?i)\{\{(get|format)_(message|chat|character|preset|global)_variable::([^{}\n]*)\}\}"
_LONGEST_INDENT = 200


def filled(scene: Scene, text: str) -> str:
    if SIGN not in text:
        return text
    from tavkit.templates.mvu.commands import steps
    from tavkit.templates.mvu.update import member

    room = limits.TEMPLATE_OUTPUT_BYTES

    def fill(found: re.Match[str]) -> str:
        nonlocal room
        value = _scope(scene, found[2].lower())
        for key in steps(found[3]):
            value = member(value, key)
        if found[1].lower() == "get" or not isinstance(value, (dict, list)):
            shown = value if isinstance(value, str) else js.stringify(_public(value))
        else:
            from tavkit.base import yamlio

            shown = yamlio.dumps(_public(value)).rstrip("\n")
        if found[1].lower() == "format":  # Its lines stay under the first.
            before = text[max(0, found.start() - _LONGEST_INDENT) : found.start()]
            shown = shown.replace("\n", "\n" + " " * len(before.rpartition("\n")[2]))
        if (room := room - len(shown)) < 0:
            raise TavError(
                f"the variable macros give more than {limits.TEMPLATE_OUTPUT_BYTES // MB} MB"
            )
        return shown

    return re.sub(_MACRO, fill, text)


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
