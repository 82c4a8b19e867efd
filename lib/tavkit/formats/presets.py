"""Chat Completion presets: reading, connection secrets, and lint."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from tavkit.base import jsonio, shapes
from tavkit.base.errors import Finding, TavError
from tavkit.base.jsonio import Json, pointer
from tavkit.formats.scripts import embedded_scripts

# SillyTavern uses the order of this made-up character for every chat.
ORDER_ID = 100001
SECRETS = (
    "reverse_proxy",
    "proxy_password",
    "custom_url",
    "custom_include_body",
    "custom_exclude_body",
    "custom_include_headers",
    "vertexai_region",
    "vertexai_express_project_id",
    "azure_base_url",
    "azure_deployment_name",
    "workers_ai_account_id",
    "api_url_scale",
)

# A key that only another kind of file has: what that file is.
_OTHER_FILES = {
    "input_sequence": "an instruct template",
    "story_string": "a context template",
    "instruct": "an export of Advanced Formatting templates",
    "rep_pen": "a Text Completion preset",
    "spec": "a card",
    "entries": "a lorebook",
    "findRegex": "a regex script",
}
_TELLING_KEYS = ("prompts", "prompt_order", "temperature", "openai_max_context", "top_p")
_NUMBERS = (
    *("temperature", "top_p", "top_k", "top_a", "min_p", "seed", "n"),
    *("frequency_penalty", "presence_penalty", "repetition_penalty"),
    *("openai_max_context", "openai_max_tokens"),
)
_PROMPT_SHAPE = {"identifier": str, "name": str, "role": str, "content": str}
_SHAPE = {
    "prompts": [_PROMPT_SHAPE],
    "prompt_order": [{"order": [{"identifier": str}]}],
}


def read_preset(document: Any) -> Json:
    """A whole preset, or the Prompt Manager's export of its prompt list."""
    shapes.check(document, dict)
    if "prompts" not in document:
        for key, kind in _OTHER_FILES.items():
            if key in document:
                raise TavError(f"is {kind}, not a Chat Completion preset")
        if isinstance(data := document.get("data"), dict) and "prompts" in data:
            order = [{"character_id": ORDER_ID, "order": data.get("prompt_order") or []}]
            document = data | {"prompt_order": order}
    if not any(key in document for key in _TELLING_KEYS):
        raise TavError("is not a Chat Completion preset: it has neither prompts nor samplers")
    return checked(document)


def checked(preset: Json) -> Json:
    """The preset, once its prompts and scripts are known to have the right types."""
    shapes.check(preset, _SHAPE)
    embedded_scripts(preset)
    # SillyTavern loads these through form fields, so "0.8" is as good as 0.8 there.
    return preset | {key: jsonio.loads(preset[key]) for key in _NUMBERS if _is_quoted(preset, key)}


def _is_quoted(preset: Json, key: str) -> bool:
    value = preset.get(key)
    return isinstance(value, str) and bool(re.fullmatch(r"(?a)-?(0|[1-9]\d*)(\.\d+)?", value))


def without_secrets(preset: Json) -> Json:
    return {key: value for key, value in preset.items() if not (key in SECRETS and value)}


def secrets_in(preset: Json) -> list[str]:
    return [key for key in SECRETS if preset.get(key)]


def lint(preset: Json) -> Iterator[Finding]:
    for key in secrets_in(preset):
        message = "holds a connection secret. `tav preset export` leaves it out"
        yield Finding("connection-secret", message, pointer=pointer(key))
    yield from lint_order(preset)


def lint_order(preset: Json) -> Iterator[Finding]:
    """Find the prompts that SillyTavern would silently not send."""
    defined = [prompt.get("identifier") for prompt in preset.get("prompts") or []]
    for name, count in Counter(defined).items():
        if count > 1:
            place = pointer("prompts", defined.index(name))
            yield Finding("duplicate-prompt", f"{name!r} is defined {count} times", "error", place)
    lists = preset.get("prompt_order") or []
    at = next(
        (i for i, row in enumerate(lists) if str(row.get("character_id")) == str(ORDER_ID)), -1
    )
    if at < 0:
        if defined:
            message = f"has no order for character {ORDER_ID}, so the default order is used"
            yield Finding("no-order", message, pointer="/prompt_order")
        return
    ordered = [item.get("identifier") for item in lists[at].get("order") or []]
    known, listed = set(defined), set(ordered)
    for index, name in enumerate(ordered):
        if name not in known:
            place = pointer("prompt_order", at, "order", index)
            yield Finding("dangling-prompt", f"names the missing prompt {name!r}", "error", place)
    for index, name in enumerate(defined):
        if name not in listed:
            message = f"{name!r} is not in the order, so it is never sent"
            yield Finding("unordered-prompt", message, pointer=pointer("prompts", index))
