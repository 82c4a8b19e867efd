"""Macros that report on the chat and the settings."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tavkit.base import javascript as js
from tavkit.macros.card import as_text, dig
from tavkit.macros.macro import Macro
from tavkit.macros.settings import section
from tavkit.scene import Scene

if TYPE_CHECKING:
    from tavkit.macros.expansion import Expansion

# Macro names: a section of the settings, and its keys, of which the first with a value counts.
_SETTINGS = {
    "instructStoryStringPrefix": "instruct story_string_prefix",
    "instructStoryStringSuffix": "instruct story_string_suffix",
    "instructUserPrefix instructInput": "instruct input_sequence",
    "instructUserSuffix": "instruct input_suffix",
    "instructAssistantPrefix instructOutput": "instruct output_sequence",
    "instructAssistantSuffix instructSeparator": "instruct output_suffix",
    "instructSystemPrefix": "instruct system_sequence",
    "instructSystemSuffix": "instruct system_suffix",
    "instructSystemInstructionPrefix": "instruct last_system_sequence",
    "instructFirstUserPrefix instructFirstInput": "instruct first_input_sequence input_sequence",
    "instructLastUserPrefix instructLastInput": "instruct last_input_sequence input_sequence",
    "instructFirstAssistantPrefix instructFirstOutputPrefix": (
        "instruct first_output_sequence output_sequence"
    ),
    "instructLastAssistantPrefix instructLastOutputPrefix": (
        "instruct last_output_sequence output_sequence"
    ),
    "instructStop": "instruct stop_sequence",
    "instructUserFiller": "instruct user_alignment_message",
    "defaultSystemPrompt instructSystem instructSystemPrompt": "sysprompt content",
    "exampleSeparator chatSeparator": "context example_separator",
    "chatStart": "context chat_start",
    "reasoningPrefix": "reasoning prefix",
    "reasoningSuffix": "reasoning suffix",
    "reasoningSeparator": "reasoning separator",
}


def _setting(scene: Scene, path: str) -> Any:
    name, *keys = path.split()
    return next(filter(None, map(section(scene, name).get, keys)), None)


def _system_prompt(expansion: "Expansion") -> str:
    prompt = section(expansion.scene, "sysprompt")
    return (expansion.field("system") or as_text(prompt["content"])) if prompt else ""


def _context(scene: Scene) -> float:
    return js.number(scene.max_context or scene.preset.get("openai_max_context", 4095))


def _response(scene: Scene) -> float:
    return 0 if scene.max_context else js.number(scene.preset.get("openai_max_tokens", 300))


def _last_id(scene: Scene, is_user: bool | None = None) -> int | None:
    """The newest message, or the newest shown one of one side. A swipe being written is not one."""
    for index in reversed(range(len(scene.chat))):
        message = scene.chat[index]
        swipes, swipe = message.get("swipes"), _number(message.get("swipe_id"))
        if isinstance(swipes, list) and swipe is not None and swipe >= len(swipes):
            continue
        if is_user is None or (
            not message.get("is_system") and bool(message.get("is_user")) == is_user
        ):
            return index
    return None


def _last_text(is_user: bool | None = None) -> Macro:
    def run(expansion: "Expansion") -> str:
        index, chat = _last_id(expansion.scene, is_user), expansion.scene.chat
        return "" if index is None else expansion.macros.quoted(as_text(chat[index].get("mes")))

    return Macro(run, varies=True)


def _swipe_count(scene: Scene) -> int | None:
    swipes = scene.chat[-1].get("swipes") if scene.chat else None
    return len(swipes) if isinstance(swipes, list) else None


def _swipe_number(scene: Scene) -> float | None:
    swipe = _number(scene.chat[-1].get("swipe_id")) if scene.chat else None
    return None if swipe is None else swipe + 1


def _number(value: Any) -> float | None:
    return value if type(value) in (int, float) else None


def _fixed(read: Callable[..., Any], *arguments: Any) -> Macro:
    return Macro(lambda expansion: as_text(read(expansion.scene, *arguments)))


def _of_turn(read: Callable[..., Any], *arguments: Any) -> Macro:
    return Macro(_fixed(read, *arguments).run, varies=True)


ROWS = {
    "lastMessage": _last_text(),
    "lastUserMessage": _last_text(True),
    "lastCharMessage": _last_text(False),
    "lastMessageId": _of_turn(_last_id),
    "lastSwipeId": _of_turn(_swipe_count),
    "currentSwipeId": _of_turn(_swipe_number),
    "allChatRange": _of_turn(lambda s: f"0-{len(s.chat) - 1}" if s.chat else ""),
    "firstIncludedMessageId": _of_turn(
        lambda s: _number(s.chat_metadata.get("lastInContextMessageId"))
    ),
    "firstDisplayedMessageId": _of_turn(lambda s: 0 if s.chat else None),
    "lastGenerationType": _of_turn(lambda s: s.type),
    "authorsNote": _fixed(lambda s: s.authors_note.get("note_prompt")),
    "charAuthorsNote": _fixed(lambda s: dig(s.authors_note, "chara", "prompt")),
    "model": _fixed(lambda s: s.model),
    "maxContext maxContextTokens": _fixed(_context),
    "maxResponse maxResponseTokens": _fixed(_response),
    "maxPrompt maxPromptTokens": _fixed(lambda s: _context(s) - _response(s)),
    "systemPrompt": Macro(_system_prompt, quotes="system"),
    **{names: _fixed(_setting, path) for names, path in _SETTINGS.items()},
}
