"""The default preset. Whatever another preset leaves out is taken from it."""

from tavkit.base import shapes
from tavkit.base.jsonio import Json
from tavkit.formats.presets import ORDER_ID

MEMORIES, WORLD = "agentMemory", "worldState"
EXAMPLES, CHAT = "dialogueExamples", "chatHistory"

# The prompts that every preset has, in their default order. A marker has no text of its own.
_BUILT_IN = {
    "main": "You are {{char}} in a story told together with {{user}}. Write what {{char}} says"
    " and does next, in character, and leave the words and choices of {{user}} to {{user}}.",
    "worldInfoBefore": None,
    "personaDescription": None,
    "charDescription": None,
    "charPersonality": None,
    "scenario": None,
    "enhanceDefinitions": "Where the description of {{char}} is silent, draw on what you know.",
    "nsfw": "",
    "worldInfoAfter": None,
    EXAMPLES: None,
    WORLD: None,
    MEMORIES: None,
    CHAT: None,
    "jailbreak": "",
}
BUILT_IN = {
    name: {"identifier": name, "name": name, "system_prompt": True}
    | ({"marker": True} if text is None else {"role": "system", "content": text})
    for name, text in _BUILT_IN.items()
}
_ORDER = [{"identifier": name, "enabled": name != "enhanceDefinitions"} for name in BUILT_IN]

DEFAULT: Json = {
    "openai_max_context": 32768,
    "new_chat_prompt": "[The story begins.]",
    "new_example_chat_prompt": "[A sample of how they talk, not a part of the story.]",
    "impersonation_prompt": "[This once, write the next message as {{user}}, in the manner of"
    " their earlier ones. Write nothing for {{char}}.]",
    "continue_nudge_prompt": "[Your last message broke off. Go on from its final word.]",
    "continue_prefill": False,
    "continue_postfix": " ",
    "group_nudge_prompt": "",
    "send_if_empty": "",
    "wi_format": "{0}",
    "scenario_format": "{{scenario}}",
    "personality_format": "{{personality}}",
    "memory_format": "[Remembered from earlier:\n{0}]",
    "world_format": "[True at this point in the story:\n{0}]",
    "names_behavior": 0,
    "squash_system_messages": False,
    "prompts": list(BUILT_IN.values()),
    "prompt_order": [{"character_id": ORDER_ID, "order": _ORDER}],
}
# Where presets from before the Prompt Manager keep their prompts.
_OLDER = {"main_prompt": "main", "nsfw_prompt": "nsfw", "jailbreak_prompt": "jailbreak"}
_SHAPE = {key: type(value) for key, value in DEFAULT.items() if isinstance(value, (str, bool))}
_SHAPE |= dict.fromkeys(_OLDER, str)


def with_defaults(preset: Json) -> Json:
    shapes.check(preset, _SHAPE, "preset")
    older = [
        BUILT_IN[name] | {"content": preset[key]} for key, name in _OLDER.items() if preset.get(key)
    ]
    return DEFAULT | ({"prompts": older} if older else {}) | shapes.without_nulls(preset)


def definitions(preset: Json) -> dict[str, Json]:
    """Prompts by identifier. Of two with the same, the first counts."""
    return BUILT_IN | {prompt.get("identifier"): prompt for prompt in reversed(preset["prompts"])}


def order(preset: Json) -> list[Json]:
    rows = (row for row in preset["prompt_order"] if str(row.get("character_id")) == str(ORDER_ID))
    return next((row.get("order") for row in rows), None) or _ORDER
