"""What a generation has prepared by the time it scans for lore. The scan and the prompt share it.

Macros can write variables, so each part is expanded once, and in SillyTavern's order.
"""

import copy

from tavkit.base import javascript, shapes
from tavkit.base.jsonio import Json
from tavkit.lore.history import Chat, History
from tavkit.macros.engine import Macros
from tavkit.scene import Scene
from tavkit.scripts.runner import USER_INPUT, Scripts

_REASONING = {
    "add_to_prompts": False,
    "max_additions": 1,
    "prefix": "<think>",
    "suffix": "</think>",
    "separator": "\n",
}
DEFAULTS: Json = {"user_prompt_bias": "", "reasoning": _REASONING}

_SETTINGS_SHAPE = {
    "user_prompt_bias": str,
    "reasoning": {name: type(value) for name, value in _REASONING.items()},
}
_SIZES = {"openai_max_context": 4095, "openai_max_tokens": 300}
_PRESET_SHAPE = dict.fromkeys(_SIZES, shapes.NUMBER) | {"send_if_empty": str}
_CHARA_BEFORE, _CHARA_AFTER = 1, 2


class Generation:
    def __init__(self, scene: Scene) -> None:
        shapes.check(scene.settings, _SETTINGS_SHAPE, "settings")
        shapes.check(scene.preset, _PRESET_SHAPE, "preset")
        shapes.check(scene.record, {"quiet_prompt": str})
        chat = Chat(scene.chat)
        if scene.type == "regenerate" and chat and not chat[-1].get("is_user"):
            chat = chat.first(len(chat) - 1)
        self.scene = copy.copy(scene)
        self.scene.chat = chat
        self.macros = Macros(self.scene)
        self.scripts = Scripts(self.macros)
        self.quiet_prompt = self.macros.expand(scene.record.get("quiet_prompt") or "")
        self.bias = self.macros.expand(_bias(self.scene))
        self._send_if_empty(chat)
        self.fields = self.macros.fields()
        if chat:
            greeting = self.macros.expand(chat[0].get("mes") or "", label="the first message")
            chat.put(0, chat[0] | {"mes": greeting})
        self.history = History(chat, self.macros, self.scripts)
        reasoning = _REASONING | shapes.without_nulls(scene.settings.get("reasoning", {}))
        self.history.add_reasoning(reasoning)
        self.note = _authors_note(self.scene)
        self.context = scene.max_context or context_of(scene.preset)

    def scanned_notes(self) -> dict[str, str]:
        """The texts, beside the chat, that every entry is matched against."""
        notes = {"depth prompt": self.fields["depth_prompt"], "author's note": self.note or ""}
        notes = notes if self.scene.authors_note["allowWIScan"] else {}
        notes["quiet prompt"] = self.quiet_prompt
        return {name: self.macros.expand(text, label=f"the {name}") for name, text in notes.items()}

    def _send_if_empty(self, chat: Chat) -> None:
        """When nothing was typed, a preset may speak for the user."""
        scene = self.scene
        text = javascript.trim(scene.preset.get("send_if_empty") or "")
        if text and scene.type == "normal" and not scene.record.get("typed"):
            text = self.macros.expand(self.scripts.apply(text, USER_INPUT))
            chat.put(len(chat), {"name": scene.persona["name"], "is_user": True, "mes": text})


def context_of(preset: Json) -> int:
    """The tokens that a preset leaves for the prompt."""
    sizes = _SIZES | shapes.without_nulls(preset)
    return int(sizes["openai_max_context"] - sizes["openai_max_tokens"])


def _bias(scene: Scene) -> str:
    """The start of the reply: that of the last message not from the character, else the setting."""
    if scene.type in ("continue", "impersonate"):
        return ""
    for index in reversed(range(len(scene.chat) - (scene.type == "swipe"))):
        message = scene.chat[index]
        extra = message.get("extra") or {}
        if message.get("is_user") or message.get("is_system") or extra.get("type") == "narrator":
            if javascript.trim(bias := str(extra.get("bias") or "")):
                return bias
            break
    return str(scene.settings.get("user_prompt_bias", ""))


def _authors_note(scene: Scene) -> str | None:
    """The note, with the character's own. None on the turns that its interval skips."""
    note, interval = scene.authors_note, scene.authors_note["note_interval"]
    if interval != 1:
        turns = sum(bool(message.get("is_user")) for message in scene.chat)
        if interval <= 0 or not turns or turns % interval:
            return None
    text: str = note["note_prompt"]
    chara = note.get("chara") or {}
    if not chara.get("useChara"):
        return text
    own: str = chara.get("prompt") or ""
    if chara.get("position") == _CHARA_BEFORE:
        return f"{own}\n{text}"
    return f"{text}\n{own}" if chara.get("position") == _CHARA_AFTER else own
