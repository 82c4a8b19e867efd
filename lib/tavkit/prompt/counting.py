"""Token counts of cards and prompts, in all and by part."""

from typing import Any

from tavkit.base import jsonio, shapes
from tavkit.base.jsonio import Json
from tavkit.base.protocols import Tokenizer
from tavkit.prompt.blocks import Block
from tavkit.prompt.budget import REPLY_TOKENS, price

# What every prompt holds, and what only some do.
_PERMANENT = (
    "description",
    "personality",
    "scenario",
    "system_prompt",
    "post_history_instructions",
)
_PASSING = ("first_mes", "mes_example")
_MESSAGE = {"role": str, "name": str, "content": (str, list), "tool_calls": list}


def count_card(card: Json, tokenizer: Tokenizer) -> Json:
    """The texts of a V3 card that can reach a model, as written: no macro is run."""
    data = card["data"]
    note = (data.get("extensions") or {}).get("depth_prompt")
    entries = (data.get("character_book") or {}).get("entries") or []
    texts = {field: [data.get(field)] for field in _PERMANENT + _PASSING} | {
        "depth_prompt": [note.get("prompt")] if isinstance(note, dict) else [],
        "alternate_greetings": data.get("alternate_greetings") or [],
        "character_book": [entry.get("content") for entry in entries],
    }
    parts = {
        field: sum(tokenizer.count(text) for text in values if isinstance(text, str))
        for field, values in texts.items()
    }
    return {
        "name": data["name"],
        "tokens": sum(parts.values()),
        "permanent": sum(parts[field] for field in (*_PERMANENT, "depth_prompt")),
        "fields": {field: tokens for field, tokens in parts.items() if tokens},
    }


def count_prompt(prompt: Any, tokenizer: Tokenizer) -> Json:
    """A chat request, with the framing that a prompt's budget allows for it."""
    shapes.check(prompt, dict)
    shapes.check(prompt.get("messages"), [_MESSAGE], "messages")
    each = [price(_block(message), tokenizer.count) for message in prompt["messages"]]
    echo = {"id": prompt["id"]} if "id" in prompt else {}
    return echo | {"tokens": REPLY_TOKENS + sum(each), "messages": each}


def _block(message: Json) -> Block:
    text = message.get("content") or ""
    if isinstance(text, list):
        text = "".join(str(part.get("text") or "") for part in text if isinstance(part, dict))
    if calls := message.get("tool_calls"):
        text += jsonio.dumps(calls).decode()
    block = Block("", message.get("role") or "", text)
    block.name = message.get("name") or ""
    return block
