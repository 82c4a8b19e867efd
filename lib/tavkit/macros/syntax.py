"""Tokens to calls. No text is an error: what is not a whole macro stays as it was written.

After a mistake, reading goes on at the token where SillyTavern's goes on, since that decides
which of the macros around it still run.
"""

import re
from collections.abc import Iterator

from tavkit.base import limits
from tavkit.base.errors import TavError
from tavkit.macros.budget import Budget
from tavkit.macros.tokens import NAME, tokens

TOO_DEEP = f"macros are nested more than {limits.MACRO_NESTING_LEVELS} levels deep"

Span = tuple[int, int]

_BARE = re.compile(r"\{\{(" + NAME + r")\}\}")
_TOKEN = 40  # What reading one costs. Nested text is read again at every level.
_OPENERS = {"open", "bare"}
_HEADS = {"flag", "scope", "comment", "name"}
_WORDS = _OPENERS | {"text", "colon"}
_IN_PROSE = _OPENERS | {"prose", "end"}
_IN_MACRO = _WORDS | _IN_PROSE | {"colons", "close"}


class Call:
    """`{{flags name::arguments}}`, or `{{scope name operator value}}` for a variable."""

    flags = scope = operator = ""
    closed = True  # It has its `}}`.
    cut_off = False  # Only its `}}` is missing.
    closer = False  # It ends a block, as `{{/if}}` does.

    def __init__(self, start: int, end: int, name: str = "") -> None:
        self.start, self.end, self.name = start, end, name
        self.arguments: list[Span] = []  # Without the white space around them.
        self.inner: list[Call] = []  # The calls in its arguments.


def parse(text: str, budget: Budget) -> list[Call]:
    """The outermost calls of a text, closed or not."""
    budget.spend(len(text))
    names = list(_BARE.finditer(text))
    if len(names) == text.count("{{"):  # Most texts hold nothing but the likes of `{{char}}`.
        return [Call(*found.span(), found[1]) for found in names]
    reader = _Reader(text)
    budget.spend(_TOKEN * len(reader.tokens))
    return list(reader.calls())


def runnable(calls: list[Call]) -> list[Call]:
    """The closed calls, with those inside one that is never closed."""
    return [found for call in calls for found in ([call] if call.closed else runnable(call.inner))]


class _Reader:
    def __init__(self, text: str) -> None:
        self.text, self.tokens, self.at = text, list(tokens(text)), 0
        self.kinds = [token[0] for token in self.tokens] + ["end"]
        self.taken = 0  # Where the last token that belongs to a call ends.

    def calls(self) -> Iterator[Call]:
        while (kind := self.kinds[self.at]) != "end":
            if kind == "bare" or (kind == "open" and self.kinds[self.at + 1] in _HEADS):
                yield self.call(0)
            else:
                self.at += 1

    def call(self, depth: int) -> Call:
        if depth > limits.MACRO_NESTING_LEVELS:
            raise TavError(TOO_DEEP)
        kind, start, end = self.tokens[self.at]
        call, written = Call(start, end), self.take(kind)
        if kind == "bare":
            call.name = written[2:-2]
            return call
        stops = _IN_MACRO if depth else _IN_PROSE
        while flag := self.take("flag"):
            call.flags += flag
        if scope := self.take("scope"):
            call.scope, understood = scope, self.variable(call, stops, depth)
        else:
            call.name = self.take("name") or self.take("comment")
            understood = bool(call.name) and self.arguments(call, depth)
        call.closed = understood and bool(self.expect("close", stops))
        call.cut_off = understood and not call.closed and self.kinds[self.at] in stops - {"end"}
        call.end = self.taken
        if not call.closed:
            self.skip_to(stops)
        return call

    def arguments(self, call: Call, depth: int) -> bool:
        """Read `::a::b`, or else one argument after a colon or a space."""
        first = self.at
        if self.kinds[first] == "colons":
            while self.take("colons"):
                self.argument(call, _WORDS, depth)
        elif self.take("colon") or self.kinds[first] in _WORDS:
            self.argument(call, _WORDS | {"colons"}, depth)
        call.closer = "/" in call.flags or (call.name == "//" and self.opens_with_slash(call))
        return True

    def opens_with_slash(self, comment: Call) -> bool:
        at = comment.arguments[0][0] if comment.arguments else len(self.text)
        return self.text.startswith("/", at)

    def variable(self, call: Call, stops: set[str], depth: int) -> bool:
        call.name = self.expect("variable", {"close"})
        if not call.name:
            self.skip_to(stops | {"close"})
            return self.kinds[self.at] == "close"
        if operator := self.take("operator"):
            self.argument(call, _WORDS, depth)
        call.operator = operator or self.take("step")
        return True

    def argument(self, call: Call, kinds: set[str], depth: int) -> None:
        start = self.tokens[self.at][1]
        while (kind := self.kinds[self.at]) in kinds:
            if kind in _OPENERS:
                call.inner.append(self.call(depth + 1))
            else:
                self.take(kind)
        call.arguments.append((start, max(start, self.taken)))

    def take(self, kind: str) -> str:
        found, start, end = self.tokens[self.at]
        if found != kind:
            return ""
        self.at, self.taken = self.at + 1, end
        return self.text[start:end]

    def expect(self, kind: str, stops: set[str]) -> str:
        """Take a token, forgiving one stray token before it."""
        if self.kinds[self.at] not in (kind, *stops) and self.kinds[self.at + 1] == kind:
            self.at += 1
        return self.take(kind)

    def skip_to(self, stops: set[str]) -> None:
        while self.kinds[self.at] not in stops:
            self.at += 1
