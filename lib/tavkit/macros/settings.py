"""The settings that macros read, with the values of a new SillyTavern install."""

from typing import Any

from tavkit.base.jsonio import Json
from tavkit.scene import Scene

DEFAULTS: Json = {
    "prefer_character_prompt": True,
    "prefer_character_jailbreak": True,
    "collapse_newlines": False,
    "instruct": {
        "enabled": False,
        "input_sequence": "### Instruction:",
        "output_sequence": "### Response:",
        "system_sequence": "### Input:",
        **dict.fromkeys(("input_suffix", "output_suffix", "system_suffix"), "\n\n"),
    },
    "sysprompt": {
        "content": "Write {{char}}'s next reply in a fictional chat between {{char}} and {{user}}."
    },
    "context": {"example_separator": "***", "chat_start": "***"},
    "reasoning": {"prefix": "<think>", "suffix": "</think>", "separator": "\n"},
}


def setting(scene: Scene, name: str) -> Any:
    return scene.settings.get(name, DEFAULTS[name])


def section(scene: Scene, name: str) -> Json:
    """A group of settings, which is empty while it is switched off."""
    given = setting(scene, name)
    merged: Json = DEFAULTS[name] | (given if isinstance(given, dict) else {})
    return merged if merged.get("enabled", True) else {}
