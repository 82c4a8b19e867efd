"""A streamed answer, put together. It is a reply only once the server has said why it ended."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tavkit.base import jsonio
from tavkit.base.jsonio import Json
from tavkit.base.text import well_formed
from tavkit.model.errors import ModelError, refusal

Listener = Callable[[str], None]

_CUT_SHORT = ("length", "content_filter")
_BROKE_OFF = ("error", "network_error", "insufficient_system_resource", "abort")
_REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_text")
_OPEN, _CLOSE = "<think>", "</think>"
# Our name for a count, and where servers put it.
_USAGE = {
    "prompt_tokens": ["prompt_tokens"],
    "completion_tokens": ["completion_tokens"],
    "total_tokens": ["total_tokens"],
    "cached_tokens": [
        "prompt_tokens_details.cached_tokens",
        "prompt_cache_hit_tokens",
        "cached_tokens",
    ],
    "reasoning_tokens": ["completion_tokens_details.reasoning_tokens"],
}


class Reply(NamedTuple):
    """Each tool call is `{id, name, arguments}`, with the arguments as the model wrote them."""

    text: str
    reasoning: str
    tool_calls: list[Json]
    finish_reason: str
    usage: dict[str, int]

    @property
    def is_cut(self) -> bool:
        """Whether the token limit or a filter ended the answer."""
        return self.finish_reason in _CUT_SHORT

    def to_json(self) -> Json:
        optional = ("reasoning", "tool_calls")
        return {key: value for key, value in self._asdict().items() if value or key not in optional}

    def message(self) -> Json:
        """The assistant's message, to go before the results of its tool calls."""
        message: Json = {"role": "assistant", "content": self.text}
        if self.tool_calls:
            message["tool_calls"] = [
                {
                    "id": call["id"],
                    "type": "function",
                    "function": {"name": call["name"], "arguments": call["arguments"]},
                }
                for call in self.tool_calls
            ]
            if self.reasoning:  # DeepSeek refuses a tool step that comes back without it.
                message["reasoning_content"] = self.reasoning
        return message


class _Stream:
    def __init__(self, listener: Listener | None) -> None:
        self.listener = listener
        self.pieces: list[str] = []

    def add(self, piece: str) -> None:
        if piece:
            self.pieces.append(piece)
            if self.listener:
                self.listener(piece)

    def __str__(self) -> str:
        return well_formed("".join(self.pieces))  # An emoji may be split between two chunks.


class Assembly:
    """Takes the chunks of one attempt."""

    def __init__(self, on_text: Listener | None, on_reasoning: Listener | None) -> None:
        self.text, self.reasoning = _Stream(on_text), _Stream(on_reasoning)
        self.calls: list[tuple[Json, _Stream]] = []
        self.call_at: dict[Any, int] = {}
        self.finish_reason = ""
        self.usage: dict[str, int] = {}
        # Some servers leave the reasoning at the start of the text, in <think> tags.
        self.state = "start"  # Then "thinking" and "thought" if they do, and at last "text".
        self.held = ""

    def add(self, chunk: Any) -> None:
        try:
            if error := chunk.get("error"):
                status = error.get("code") if isinstance(error, dict) else None
                raise refusal(status if isinstance(status, int) and status < 600 else 500, chunk)
            self._count(chunk.get("usage"))
            for choice in chunk.get("choices") or ():
                if not choice.get("index"):
                    self._take(choice.get("delta") or choice.get("message") or {})
                    reason = (choice.get("finish_reason") or "").strip()
                    self.finish_reason = reason or self.finish_reason
        except (AttributeError, TypeError) as error:
            raise ModelError("SERVER", "the answer is not a chat completion") from error

    def reply(self) -> Reply:
        if not self.finish_reason:
            if self.text.pieces or self.reasoning.pieces or self.calls or self.held:
                raise ModelError("TRANSPORT", "the stream ended before the answer did")
            raise ModelError("EMPTY_RESPONSE", "the stream was empty")
        if self.finish_reason in _BROKE_OFF:
            raise ModelError("SERVER", f"the server broke off its answer ({self.finish_reason})")
        (self.reasoning if self.state == "thinking" else self.text).add(self.held)
        calls = [
            call | {"id": call["id"] or f"call_{number}", "arguments": str(arguments) or "{}"}
            for number, (call, arguments) in enumerate(self.calls, 1)
        ]
        text = str(self.text)
        if not text.strip() and not calls:
            if self.finish_reason in _CUT_SHORT:
                raise ModelError("CUT_OFF", f"cut off before any answer ({self.finish_reason})")
            raise ModelError("EMPTY_RESPONSE", "the answer was empty")
        return Reply(text, str(self.reasoning), calls, self.finish_reason, self.usage)

    def _take(self, delta: Json) -> None:
        thoughts = (delta.get(field) for field in _REASONING_FIELDS)
        self.reasoning.add(next((t for t in thoughts if t and isinstance(t, str)), ""))
        content = delta.get("content") or delta.get("refusal") or ""
        if isinstance(content, list):
            content = "".join(part.get("text") or "" for part in content)
        self._sort(self.held + content)
        for part in delta.get("tool_calls") or ():
            self._add_to_call(part)

    def _sort(self, content: str) -> None:
        """Pass content on as text or reasoning, holding back what may be half a tag."""
        self.held = ""
        if self.state == "start":
            opening = content.lstrip()
            if opening.startswith(_OPEN):
                self.state, content = "thinking", opening.removeprefix(_OPEN)
            elif _OPEN.startswith(opening):
                self.held = content
                return
        if self.state == "thinking":
            thought, closed, content = content.partition(_CLOSE)
            if not closed:
                thought, self.held = thought[: -len(_CLOSE)], thought[-len(_CLOSE) :]
            self.reasoning.add(thought)
            self.state = "thought" if closed else "thinking"
        if content := content.lstrip() if self.state == "thought" else content:
            self.state = "text"
            self.text.add(content)

    def _add_to_call(self, part: Json) -> None:
        index, name = part.get("index"), part.get("id") or ""
        at = self.call_at.get(index)
        # Some servers give every call the same index, or none: a new id starts a new call.
        if at is None or (name and self.calls[at][0]["id"] not in ("", name)):
            at = self.call_at[index] = len(self.calls)
            self.calls.append(({"id": "", "name": ""}, _Stream(None)))
        call, arguments = self.calls[at]
        function = part.get("function") or {}
        call.update(id=call["id"] or name, name=call["name"] or function.get("name") or "")
        piece = function.get("arguments") or ""
        arguments.add(piece if isinstance(piece, str) else jsonio.dumps(piece).decode())

    def _count(self, usage: Any) -> None:
        for name, paths in _USAGE.items() if usage else ():
            for path in paths:
                count = usage
                for key in path.split("."):
                    count = count.get(key) if isinstance(count, dict) else None
                if isinstance(count, int):
                    self.usage[name] = count
                    break
