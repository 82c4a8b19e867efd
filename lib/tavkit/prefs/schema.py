"""The types that dsh demands of its model settings, as tables.

A shape is a `Kind`, a mapping of fields, or a list of one shape. The field "*" stands for all
others; without it they are ignored, as in dsh. No message quotes a value, which may be a key.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from tavkit.prefs.channels import APIS, LEVELS, OFFICIAL_TIERS, VARIABLE_NAME
from tavkit.prefs.request import THINKING_FORMATS
from tavkit.prefs.values import Path, Tagged

Kind = tuple[Callable[[Any], object], str]  # A test, and what to say when it fails.

_LONGEST_TIMER_MS = 2**31 - 1
_LARGEST_COUNT = 2**53 - 1
# For the other fields, dsh reads an empty value as a missing one.
_NEVER_EMPTY = {"baseURL", "displayName", "apiKeyEnv", "retryPolicy", "provider", "model"}


def _one_of(*words: str) -> Kind:
    return (lambda value: value in words), f"must be one of {', '.join(words)}"


def _number(least: float, most: float, words: str, *, whole: bool = False) -> Kind:
    def fits(value: Any) -> bool:
        in_range = type(value) in (int, float) and least <= value <= most
        return in_range and not (whole and value % 1)

    return fits, f"must be {words}"


def _matching(pattern: str, problem: str) -> Kind:
    return (lambda value: isinstance(value, str) and re.fullmatch(pattern, value)), problem


def _are_tiers(value: Any) -> bool:
    if not isinstance(value, dict):
        return value is False
    spelled = all(word is None or isinstance(word, (str, Tagged)) for word in value.values())
    return spelled and set(value) <= set(LEVELS)


def _are_codes(value: Any) -> bool:
    worded = isinstance(value, list) and all(code and isinstance(code, str) for code in value)
    return worded and 0 < len(value) == len(set(value))


def _is_variable(value: Any) -> bool:
    names = ("thinking.enabled", "thinking.effort", "thinking.budget")
    return value.get("$var") in names if isinstance(value, dict) else not isinstance(value, list)


_TEXT = _matching("(?s).+", "must be text, in quotes if it looks like a number")
_FLAG: Kind = (lambda value: isinstance(value, bool)), "must be true or false"
_SIZE = _number(1, _LARGEST_COUNT, "a whole number above 0", whole=True)
_COUNT = _number(0, _LARGEST_COUNT, "a whole number, 0 or more", whole=True)
_DELAY = _number(1e-9, _LONGEST_TIMER_MS, "a number of milliseconds above 0")
_UNKNOWN: Kind = (lambda value: False), "is not a field that dsh accepts here"
_VARIABLES = {"*": (_is_variable, "must be a plain value, or {$var: thinking.effort} or the like")}
_INPUT = [_one_of("text", "image")]
_KEY_NAME = _matching(VARIABLE_NAME, "must be the name of a variable, never the key")

_RETRY_POLICY = {
    "mode": _one_of("normal", "always"),
    "maxRetries": _COUNT,
    "retryableCodes": (_are_codes, "must be a list of different codes, such as [RATE_LIMIT]"),
    "backoff": {
        "initialDelayMs": _DELAY,
        "maxDelayMs": _DELAY,
        "jitterRatio": _number(0, 1, "a number from 0 to 1"),
        "*": _UNKNOWN,
    },
    "*": _UNKNOWN,
}
_IGNORED: Kind = (lambda value: True), ""
_ENDLESS_POLICY = _RETRY_POLICY | {"maxRetries": _IGNORED, "retryableCodes": _IGNORED}

_CHAT, _RESPONSES, _ANTHROPIC = APIS
# A `compat` switch: its shape, and the APIs that take it.
COMPAT: dict[str, tuple[Any, tuple[str, ...]]] = {
    "supportsStore": (_FLAG, (_CHAT,)),
    "supportsDeveloperRole": (_FLAG, (_CHAT, _RESPONSES)),
    "supportsReasoningEffort": (_FLAG, (_CHAT,)),
    "supportsUsageInStreaming": (_FLAG, (_CHAT,)),
    "supportsFinishReason": (_FLAG, (_CHAT,)),
    "maxTokensField": (_one_of("max_completion_tokens", "max_tokens"), (_CHAT,)),
    "requiresToolResultName": (_FLAG, (_CHAT,)),
    "requiresAssistantAfterToolResult": (_FLAG, (_CHAT,)),
    "requiresThinkingAsText": (_FLAG, (_CHAT,)),
    "requiresReasoningContentOnAssistantMessages": (_FLAG, (_CHAT,)),
    "thinkingFormat": (_one_of(*THINKING_FORMATS), (_CHAT,)),
    "chatTemplateKwargs": (_VARIABLES, (_CHAT,)),
    "chatTemplateArgs": (_VARIABLES, (_CHAT,)),
    "supportsThinkingTokenBudget": (_FLAG, (_CHAT,)),
    "thinkingTokenBudgetField": (
        _one_of("thinking_token_budget", "thinking_budget", "thinking_budget_tokens"),
        (_CHAT,),
    ),
    "vllmPriority": (_number(-_LARGEST_COUNT, _LARGEST_COUNT, "whole", whole=True), (_CHAT,)),
    "supportsMaxOutputTokens": (_FLAG, (_RESPONSES,)),
    "supportsStrictMode": (_FLAG, (_CHAT, _RESPONSES)),
    "cacheControlFormat": (_one_of("anthropic"), (_CHAT,)),
    "supportsLongCacheRetention": (_FLAG, APIS),
    "supportsEagerToolInputStreaming": (_FLAG, (_ANTHROPIC,)),
    "supportsCacheControlOnTools": (_FLAG, (_ANTHROPIC,)),
    "supportsTemperature": (_FLAG, (_ANTHROPIC,)),
    "forceAdaptiveThinking": (_FLAG, (_ANTHROPIC,)),
    "allowEmptySignature": (_FLAG, (_ANTHROPIC,)),
    "supportsStrictTools": (_FLAG, (_ANTHROPIC,)),
}
_COMPAT = {name: shape for name, (shape, _) in COMPAT.items()}

_SIZED_MODEL = {"id": _TEXT, "name": _TEXT, "contextWindow": _SIZE, "maxTokens": _SIZE}
_MODEL = _SIZED_MODEL | {
    "input": _INPUT,
    "compat": _COMPAT,
    "reasoningEfforts": (
        _are_tiers,
        f"must be false, or map efforts ({', '.join(LEVELS)}) to the words to send",
    ),
}
_CONNECTION = {
    "baseURL": _TEXT,
    "apiKeyEnv": _KEY_NAME,
    "defaultContextWindow": _SIZE,
    "streamIdleTimeoutMs": _DELAY,
    "retryPolicy": _RETRY_POLICY,
}
PROVIDER = _CONNECTION | {
    "displayName": _TEXT,
    "api": _one_of(*APIS),
    "models": [_MODEL],
    "modelOverrides": {"*": _MODEL},
    "compat": _COMPAT,
    "defaultMaxTokens": _SIZE,
    "defaultInput": _INPUT,
    "headers": {"*": _matching("[^\0\r\n\u0100-\U0010ffff]*", "must be one line of Latin text")},
    "reasoning": _one_of(*LEVELS),
    "thinkingBudgets": {"*": _number(0, _LARGEST_COUNT, "a number of tokens")},
    "cacheRetention": _one_of("none", "short", "long"),
    "transport": _one_of("sse", "websocket", "websocket-cached", "auto"),
    "timeoutMs": _COUNT,
    "websocketConnectTimeoutMs": _COUNT,
    "maxRequestImageBytes": _SIZE,
    "requestImagePixelBudget": _SIZE,
    "requestImageMaxBytes": _SIZE,
    "provider": _UNKNOWN,
    "maxRetries": _UNKNOWN,
    "maxRetryDelayMs": _UNKNOWN,
}
OFFICIAL_PROVIDER = _CONNECTION | {
    "thinking": _one_of("enabled", "disabled"),
    "reasoningEffort": _one_of(*OFFICIAL_TIERS),
    "maxTokens": _SIZE,
    "models": [_SIZED_MODEL],
    "protocol": _UNKNOWN,
}
DEFAULT_MODEL = {"provider": _TEXT, "model": _TEXT, "reasoningEffort": _TEXT}


def faults(value: Any, shape: Any, path: Path) -> Iterator[tuple[Path, str]]:
    """Yield each place where a value does not fit, and what is wrong there."""
    if isinstance(value, Tagged):
        return
    if isinstance(shape, tuple):
        if not shape[0](value):
            yield path, shape[1]
    elif type(value) is not type(shape):
        yield path, "must be a list" if isinstance(shape, list) else "must be a mapping"
    elif isinstance(shape, list):
        for index, item in enumerate(value):
            if "id" in shape[0] and isinstance(item, dict) and item.get("id") is None:
                yield (*path, index, "id"), "is missing"
            yield from faults(item, shape[0], (*path, index))
    else:
        yield from _field_faults(value, shape, path)


def _field_faults(value: Any, shape: Any, path: Path) -> Iterator[tuple[Path, str]]:
    if shape is _RETRY_POLICY:
        if value.get("mode") is None:
            yield (*path, "mode"), "is missing"
        shape = _ENDLESS_POLICY if value.get("mode") == "always" else shape
    for name, item in value.items():
        field = shape.get(name, shape.get("*"))
        if field and (item is not None or name in _NEVER_EMPTY or field is _UNKNOWN):
            yield from faults(item, field, (*path, name))
