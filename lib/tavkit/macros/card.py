"""The texts of a card and persona that macros can quote, after the chat's own overrides."""

import re
from collections.abc import Callable
from typing import Any

from tavkit.base import javascript as js
from tavkit.macros.settings import setting
from tavkit.scene import Scene


def dig(value: Any, *keys: str) -> Any:
    """The value under a path of keys, or None, whatever the types on the way."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def as_text(value: Any) -> str:
    return "" if value is None else js.string(value)


def _card(*keys: str) -> Callable[[Scene], Any]:
    return lambda scene: dig(scene.card, "data", *keys)


def _overridable(key: str) -> Callable[[Scene], Any]:
    return lambda scene: scene.chat_metadata.get(key) or dig(scene.card, "data", key)


def _preferred(switch: str, read: Callable[[Scene], Any]) -> Callable[[Scene], Any]:
    return lambda scene: read(scene) if setting(scene, switch) else ""


# In the order in which a generation expands them, which shows when they set variables.
FIELDS: dict[str, Callable[[Scene], Any]] = {
    "system": _preferred("prefer_character_prompt", _overridable("system_prompt")),
    "mes_examples": _overridable("mes_example"),
    "description": _card("description"),
    "personality": _card("personality"),
    "persona": lambda scene: scene.persona.get("description"),
    "scenario": _overridable("scenario"),
    "jailbreak": _preferred("prefer_character_jailbreak", _card("post_history_instructions")),
    "version": _card("character_version"),
    "depth_prompt": _card("extensions", "depth_prompt", "prompt"),
    "creator_notes": _card("creator_notes"),
    "first_message": _card("first_mes"),
}


def raw_field(scene: Scene, name: str) -> str:
    return as_text(FIELDS[name](scene))


def alternate_greetings(scene: Scene) -> list[str]:
    greetings = dig(scene.card, "data", "alternate_greetings")
    return [as_text(text) for text in greetings] if isinstance(greetings, list) else []


def example_blocks(text: str) -> list[str]:
    """Example dialogue cut at each `<START>`, every block with that heading and a last newline."""
    if text in ("", "<START>"):
        return []
    blocks = re.split("(?ai)<START>", text)
    return [f"<START>\n{js.trim(block)}\n" for block in blocks[text.startswith("<START>") :]]
