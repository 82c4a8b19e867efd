"""Macros write variables here and templates write them in the sandbox, so each side sends the
other what it changed, as {scope: {set, removed}}. The other end is in js/variables.js."""

from typing import Any

from tavkit.base import jsonio, shapes
from tavkit.base.errors import naming
from tavkit.base.jsonio import Json
from tavkit.scene import Scene
from tavkit.templates.stored import SCOPES

_CHANGES = {scope: {"set": dict, "removed": [str]} for scope in SCOPES}


class Exchange:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._agreed: dict[str, dict[str, bytes]] = {scope: {} for scope in SCOPES}

    def news(self) -> Json:
        """What the sandbox has not yet heard of."""
        changes = {}
        for scope, before in self._agreed.items():
            held = self._scene.variables.get(scope) or {}
            self._agreed[scope] = now = {name: jsonio.dumps(value) for name, value in held.items()}
            if now != before:
                changed = {name: held[name] for name in now if now[name] != before.get(name)}
                changes[scope] = {"set": changed, "removed": [*before.keys() - now.keys()]}
        return changes

    def take(self, changes: Any) -> None:
        """Write the sandbox's changes into the scene."""
        with naming(place="templates"):
            shapes.check(changes, _CHANGES)
        for scope in filter(changes.get, SCOPES):
            held, agreed = self._scene.variables.setdefault(scope, {}), self._agreed[scope]
            for name in changes[scope].get("removed") or ():
                held.pop(name, None)
                agreed.pop(name, None)
            for name, value in (changes[scope].get("set") or {}).items():
                held[name], agreed[name] = value, jsonio.dumps(value)
