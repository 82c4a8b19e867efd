"""Personas: `{name, description, position, depth, role, lorebook}`, alone or from SillyTavern."""

from typing import Any

from tavkit.base import shapes
from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json

DEFAULT_PERSONA = {"name": "User", "description": "", "position": 0, "depth": 2, "role": 0}
PERSONA_SHAPE = {key: type(value) for key, value in DEFAULT_PERSONA.items()} | {"lorebook": str}


def read_personas(document: Any) -> list[Json]:
    """The personas of a document. From SillyTavern's export, its default comes first."""
    shapes.check(document, {"personas": dict, "persona_descriptions": dict, "default_persona": str})
    personas = [document]
    if names := document.get("personas"):
        details = document.get("persona_descriptions") or {}
        shapes.check(details, dict.fromkeys(names, dict), "persona_descriptions")
        default = document.get("default_persona")
        personas = [
            (details.get(avatar) or {})
            | {"name": names[avatar], "avatar": avatar}
            | ({"default": True} if avatar == default else {})
            for avatar in sorted(names, key=lambda avatar: avatar != default)
        ]
    for persona in personas:
        shapes.check(persona, PERSONA_SHAPE)
        if not persona.get("name") or "spec" in persona or "entries" in persona:
            raise TavError("is not a persona", hint="It needs a `name` and a `description`")
    return personas
