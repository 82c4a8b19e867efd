"""One text being expanded: left to right, arguments before their macro, results never read again.

A macro that is unknown or wrongly called stays in the text, with its arguments expanded.
"""

import re
from collections.abc import Callable, Mapping
from functools import cached_property

from tavkit.base import javascript as js
from tavkit.base import limits
from tavkit.base.errors import TavError
from tavkit.macros import blocks, variables
from tavkit.macros.budget import STEP
from tavkit.macros.card import as_text, dig
from tavkit.macros.engine import ELSE_MARK, LEGACY_NAME, Macros
from tavkit.macros.macro import Macro, Misuse
from tavkit.macros.syntax import TOO_DEEP, Call, Span
from tavkit.macros.table import MACROS

_LEGACY_NAMES = {"bot": "char", "charifnotgroup": "charIfNotGroup"}


class Expansion:
    """What a macro of the table is given. `call`, `in_block` and `origin` describe its call."""

    call: Call
    in_block = False
    origin = 0  # Where the call starts in the whole text, in UTF-16 units. Kept only for `pick`.

    def __init__(
        self,
        macros: Macros,
        text: str,
        names: Mapping[str, str | None],
        original: str | None,
        extra: Mapping[str, str] | None,
        card: bool,
        escape: Callable[[str], str] | None,
    ) -> None:
        self.macros, self.scene, self.text, self.original = macros, macros.scene, text, original
        self._names, self._card, self._escape = names, card, escape
        self._extra = {name.lower(): _constant(value) for name, value in (extra or {}).items()}
        self._fields: dict[str, str] = {}
        self._picks = "pick" in text.lower()
        self._depth = 0

    def name(self, whose: str, default: str | None = None) -> str:
        """The name given for "user", "char" or "group", else `default`, else the scene's."""
        own = self.scene.persona if whose == "user" else self.scene.card.get("data")
        choices = (self._names[whose], default, as_text(dig(own, "name")))
        return next(name for name in choices if name is not None)

    def field(self, name: str) -> str:
        """A card field. Its macros run once for this text, however often it is quoted."""
        if name not in self._fields:
            self._fields[name] = self.macros.field(name) if self._card else ""
        return self._fields[name]

    @cached_property
    def alternate_greetings(self) -> list[str]:
        return self.macros.alternate_greetings() if self._card else []

    @cached_property
    def text_hash(self) -> int:
        return js.string_hash(self.text)

    def evaluate(self, text: str, origin: int = 0) -> str:
        """Expand a text, with the older spellings read first and the escapes undone last."""
        text = self._walk(modernized(text), origin)
        if "\\" in text:
            text = re.sub(r"\\([{}])", r"\1", text)
        if "{{" in text:
            text = blocks.close_trims(text)
        return text.replace(ELSE_MARK, "")

    def _walk(self, text: str, origin: int) -> str:
        if "{{" not in text:
            return text
        if self._depth > limits.MACRO_NESTING_LEVELS:
            raise TavError(TOO_DEEP)
        self._depth += 1
        pieces: list[str] = []
        at = 0
        for call, closer in blocks.pair(text, MACROS, self.macros.budget):
            body = (call.end, closer.start) if closer else None
            pieces += text[at : call.start], self._run(text, origin, call, body)
            at = (closer or call).end
        self._depth -= 1
        return "".join(pieces) + text[at:]

    def _run(self, text: str, origin: int, call: Call, body: Span | None = None) -> str:
        try:
            if call.scope:
                result = variables.shorthand(self, call, lambda: self._value(text, origin, call))
            else:
                result = self._macro(text, origin, call, body)
            self.macros.budget.spend(STEP + len(result))
        except TavError as error:
            if not error.cause.startswith(("{{", TOO_DEEP)):
                error.cause = f"{{{{{call.scope}{call.name[:40]}}}}} {error.cause}"
            raise
        return result

    def _value(self, text: str, origin: int, call: Call) -> str:
        """What follows a variable's operator. Blocks mean nothing here."""
        values = [self._run(text, origin, inner) for inner in call.inner]
        start, end = call.arguments[0]
        # A call that is cut off swallows the text up to the next call, and that after the last.
        limits = [inner.start for inner in call.inner[1:]] + [end]
        spans = [
            (inner.start, limit if inner.cut_off else inner.end)
            for inner, limit in zip(call.inner, limits, strict=False)
        ]
        if any(inner.cut_off for inner in call.inner):
            end = start
        return js.trim(_splice(text, (start, end), spans, values))

    def _macro(self, text: str, origin: int, call: Call, body: Span | None) -> str:
        name = call.name.lower()
        macro = self._extra.get(name) or MACROS.get(name)
        spans = [*call.arguments, body] if body else call.arguments
        arguments = [text[start:end] for start, end in spans]
        if spans and not (macro and macro.lazy):
            origins = [self._moved(origin, text, start) for start, _ in spans]
            arguments = list(map(self._walk, arguments, origins))
            if body and "#" not in call.flags:
                arguments[-1] = blocks.dedent(arguments[-1])
        if macro and macro.takes(len(arguments)):
            self.call, self.in_block = call, bool(body)
            self.origin = self._moved(origin, text, call.start)
            try:
                result = macro.run(self, *arguments)
            except Misuse:
                pass
            else:
                return self._escape(result) if self._escape else result
        inside = (call.start + 2, call.end - 2 * call.closed)
        return "{{" + _splice(text, inside, spans, arguments) + "}}"

    def _moved(self, origin: int, text: str, by: int) -> int:
        if not self._picks:
            return 0
        self.macros.budget.spend(by / STEP)
        return origin + js.length(text[:by])


def modernized(text: str) -> str:
    """Respell `<USER>` and its kind, and `{{time_UTC+2}}`."""
    if "{{" in text and "_" in text:
        text = re.sub(r"(?ai)\{\{time_(UTC[+-]\d+)\}\}", r"{{time::\1}}", text)
    return LEGACY_NAME.sub(_modern_name, text) if "<" in text else text


def _constant(value: str) -> Macro:
    return Macro(lambda _: value)


def _modern_name(found: re.Match[str]) -> str:
    name = found[1].lower()
    return "{{" + _LEGACY_NAMES.get(name, name) + "}}"


def _splice(text: str, whole: Span, spans: list[Span], values: list[str]) -> str:
    """A stretch of text with values in the place of its spans. An empty span is passed over."""
    pieces: list[str] = []
    at, last = whole
    for (start, end), value in zip(spans, values, strict=True):
        if start < end:
            pieces += text[at:start], value
            at = end
    return "".join(pieces) + text[at:last]
