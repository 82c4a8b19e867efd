"""The plugin's own shapes of cards, presets, regex rules and settings, in SillyTavern's terms."""

from collections.abc import Iterator
from typing import Any

from tavkit.base import shapes
from tavkit.base.errors import Report
from tavkit.base.jsonio import Json
from tavkit.cards.convert import is_card, to_v3
from tavkit.formats import books, presets
from tavkit.prompt.preset import BUILT_IN

# In each table, the plugin's name comes first.
_CARD = {name: name for name in ("name", "description", "personality", "scenario", "creator")} | {
    "tags": "tags",
    "firstMes": "first_mes",
    "alternateGreetings": "alternate_greetings",
    "mesExample": "mes_example",
    "systemPrompt": "system_prompt",
    "postHistoryInstructions": "post_history_instructions",
    "creatorNotes": "creator_notes",
    "characterVersion": "character_version",
}
_CARD_EXTENSIONS = {"regexScripts": "regex_scripts", "depthPrompt": "depth_prompt"}
_PROMPT = {name: name for name in ("identifier", "name", "role", "content", "marker")} | {
    "depth": "injection_depth",
    "order": "injection_order",
    "forbidOverrides": "forbid_overrides",
    "injectionTrigger": "injection_trigger",
}
_SAMPLING = {
    "temperature": "temperature",
    "topP": "top_p",
    "maxTokens": "openai_max_tokens",
    "stop": "stop",
    "presencePenalty": "presence_penalty",
    "frequencyPenalty": "frequency_penalty",
}
_FORMATTING = {
    "worldInfo": "wi_format",
    "scenario": "scenario_format",
    "personality": "personality_format",
    "exampleChat": "new_example_chat_prompt",
}
_RULE = {name: name for name in ("id", "minDepth", "maxDepth", "substituteRegex", "trimStrings")}
_RULE |= {"name": "scriptName", "find": "findRegex", "replace": "replaceString"}
# A rule's scope: the roles that it has by default, and when a script of that kind runs.
_RULE_SCOPES: dict[str, tuple[list[str], Json]] = {
    "input": (["user"], {}),
    "output": (["assistant"], {"markdownOnly": True}),
    "prompt": (["user", "assistant"], {"promptOnly": True}),
}
_PLACEMENTS = {"user": 1, "assistant": 2}
_LORE_SETTINGS = {
    "scanDepth": "world_info_depth",
    "minActivations": "world_info_min_activations",
    "maxScanDepth": "world_info_min_activations_depth_max",
    "contextPercent": "world_info_budget",
    "tokenBudget": "world_info_budget_cap",
    "recursiveScan": "world_info_recursive",
    "maxRecursionSteps": "world_info_max_recursion_steps",
    "caseSensitive": "world_info_case_sensitive",
    "matchWholeWords": "world_info_match_whole_words",
    "includeNames": "world_info_include_names",
    "characterStrategy": "world_info_character_strategy",
    "useGroupScoring": "world_info_use_group_scoring",
}
_LORE_DEFAULTS = {"matchWholeWords": False, "recursiveScan": True, "tokenBudget": 8192}
_ENTRY_SHAPE = {"identifier": str, "markerId": str, "order": shapes.NUMBER}


def card(stored: Any, book: Any, report: Report) -> Json:
    """The card that was imported, with the edits made since. `book` is the one saved beside it."""
    shapes.check(stored, {"extensions": dict, "characterBook": dict})
    raw = stored.get("raw")
    original = to_v3(raw, report)["data"] if is_card(raw) else {}
    data = original | _renamed(stored, _CARD)
    extensions = original.get("extensions", {}) | (stored.get("extensions") or {})
    edited = {key: value for key, value in _renamed(stored, _CARD_EXTENSIONS).items() if value}
    data["extensions"] = extensions | edited
    own = stored.get("characterBook") or {}
    shapes.check(book := own if own.get("entries") else book or {}, dict)
    if book.get("entries"):
        book = data.get("character_book", {}) | _renamed(
            book, {"name": "name", "entries": "entries"}
        )
        if books.dialect_of(book) != "character-book":
            book = books.to_character_book(books.to_world_info(book, report))
        data["character_book"] = book
    elif "characterBook" in stored:
        data.pop("character_book", None)  # The user chose to leave it out.
    return to_v3({"spec": "chara_card_v3", "spec_version": "3.0", "data": data}, report)


def preset(stored: Any) -> Json:
    shapes.check(stored, {"entries": [_ENTRY_SHAPE], "sampling": dict, "formatting": dict})
    entries = sorted(stored.get("entries") or [], key=lambda entry: entry.get("order") or 0)
    prompts, order = [], []
    for entry in entries:
        name = entry.get("markerId") or entry.get("identifier")
        in_chat = int(entry.get("position") == "in-chat")
        own = {"identifier": name, "system_prompt": name in BUILT_IN, "injection_position": in_chat}
        prompts.append(_renamed(entry, _PROMPT) | own)
        order.append({"identifier": name, "enabled": entry.get("enabled") is not False})
    return presets.checked(
        _renamed(stored.get("sampling") or {}, _SAMPLING)
        | _renamed(stored.get("formatting") or {}, _FORMATTING)
        | {"prompts": prompts, "prompt_order": [{"character_id": presets.ORDER_ID, "order": order}]}
        | {"extensions": {"regex_scripts": stored.get("regexScripts") or []}}
    )


def scripts(rules: Any) -> Iterator[Json]:
    """A script for each scope of each rule."""
    shapes.check(rules, [{"find": str, "replace": str, "scopes": [str], "roles": [str]}])
    for rule in rules:
        for scope, (roles, moment) in _RULE_SCOPES.items():
            if scope in (rule.get("scopes") or ()):
                chosen = (rule.get("roles") or roles) if scope != "input" else roles
                placement = [_PLACEMENTS[role] for role in chosen if role in _PLACEMENTS]
                state = {"placement": placement, "disabled": rule.get("enabled") is False}
                yield _renamed(rule, _RULE) | state | moment


def lore_settings(given: Json) -> Json:
    return _renamed(_LORE_DEFAULTS | given, _LORE_SETTINGS)


def _renamed(record: Json, names: dict[str, str]) -> Json:
    return {
        ours: record[theirs] for theirs, ours in names.items() if record.get(theirs) is not None
    }
