"""The last stages: blocks become the messages and the parameters of a chat request."""

from collections.abc import Iterator
from contextlib import suppress

from tavkit.base import jsonio, shapes
from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.prompt.draft import Draft

# The preset's key: the request's key, its type, and the value that asks for nothing. That value is
# not sent, since a provider may refuse a key that it does not know.
SAMPLERS: dict[str, tuple[str, object, object]] = {
    "temperature": ("temperature", shapes.NUMBER, None),
    "top_p": ("top_p", shapes.NUMBER, None),
    "frequency_penalty": ("frequency_penalty", shapes.NUMBER, None),
    "presence_penalty": ("presence_penalty", shapes.NUMBER, None),
    "top_k": ("top_k", shapes.NUMBER, 0),
    "top_a": ("top_a", shapes.NUMBER, 0),
    "min_p": ("min_p", shapes.NUMBER, 0),
    "repetition_penalty": ("repetition_penalty", shapes.NUMBER, 1),
    "openai_max_tokens": ("max_tokens", shapes.NUMBER, 0),
    "seed": ("seed", int, -1),
    "n": ("n", int, 1),
    "reasoning_effort": ("reasoning_effort", str, "auto"),
    "verbosity": ("verbosity", str, "auto"),
}
_SHAPE = {key: row[1] for key, row in SAMPLERS.items()} | {"stop": (str, list)}
_ONE_REPLY = ("continue", "impersonate", "quiet")


def write_messages(draft: Draft) -> None:
    """Under squashing, a run of unnamed system blocks is one message."""
    squashing, run_is_open = draft.preset["squash_system_messages"], False
    messages: list[Json] = []
    for block in draft.blocks:
        if not block.text:
            run_is_open &= block.role == "system"
            continue
        joins = squashing and block.role == "system" and not block.name and not block.heading
        if joins and run_is_open:
            messages[-1]["content"] += "\n" + block.text
        elif block.name:
            messages.append({"role": block.role, "content": block.text, "name": block.name})
        else:
            messages.append({"role": block.role, "content": block.text})
        block.message, run_is_open = len(messages) - 1, joins
    if draft.scene.model.startswith(("o1", "openai/o1")):  # These take no system messages.
        for message in messages:
            message["role"] = "user" if message["role"] == "system" else message["role"]
    draft.messages = messages


def write_params(draft: Draft) -> None:
    shapes.check(draft.preset, _SHAPE, "preset")
    params = {
        name: draft.preset[key]
        for key, (name, _, neutral) in SAMPLERS.items()
        if draft.preset.get(key, neutral) not in (neutral, "")
    }
    if params.get("reasoning_effort") == "min":
        params["reasoning_effort"] = "minimal"
    if draft.scene.type in _ONE_REPLY:
        params.pop("n", None)
    if stops := list(dict.fromkeys(filter(None, _stops(draft)))):
        params["stop"] = stops
    draft.params = params


def _stops(draft: Draft) -> Iterator[str]:
    """SillyTavern keeps stop strings in its settings, as the text of a JSON list."""
    own, given = draft.preset.get("stop") or [], draft.settings["custom_stopping_strings"] or []
    own = [own] if isinstance(own, str) else own
    shapes.check(own, [str], "preset", "stop")
    with suppress(TavError):
        given = jsonio.loads(given) if isinstance(given, str) else given
    shapes.check(given, list, "settings", "custom_stopping_strings")
    for text in own + [text for text in given if isinstance(text, str)]:
        expanding = draft.settings["custom_stopping_strings_macro"]
        yield draft.macros.expand(text, label="stop strings") if expanding else text
