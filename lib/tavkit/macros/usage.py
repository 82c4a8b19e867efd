"""What a text depends on and changes, found without running it. Both sides of a condition count."""

import re

from tavkit.base import javascript as js
from tavkit.base import limits
from tavkit.macros import blocks, card, variables
from tavkit.macros.budget import Budget
from tavkit.macros.engine import Usage
from tavkit.macros.expansion import modernized
from tavkit.macros.syntax import Call, Span
from tavkit.macros.table import MACROS
from tavkit.macros.tokens import VARIABLE
from tavkit.scene import Scene


def usage_of(text: str, scene: Scene) -> Usage:
    survey = _Survey(scene)
    survey.budget.allow_for(len(text))
    survey.text(modernized(text), 0, True)
    return survey.usage


class _Survey:
    """`sure` is false within what may not run, where setting a variable does not settle it."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.usage, self.budget = scene, Usage(), Budget()
        self.settled: set[tuple[str, str]] = set()
        self.quoted: set[str] = set()

    def text(self, text: str, depth: int, sure: bool) -> None:
        if "{{" not in text or depth > limits.MACRO_NESTING_LEVELS:
            return
        for call, closer in blocks.pair(text, MACROS, self.budget):
            self.call(text, call, (call.end, closer.start) if closer else None, depth, sure)

    def call(self, text: str, call: Call, body: Span | None, depth: int, sure: bool) -> None:
        name = "" if call.scope else call.name.lower()
        lazy = name == "if" or call.operator.startswith(("??", "||"))
        arguments = [text[start:end] for start, end in [*call.arguments, *filter(None, [body])]]
        if call.scope:  # A variable's value is not read again, so its broken calls run too.
            for inner in call.inner:
                self.call(text, inner, None, depth + 1, sure and not lazy)
        else:
            for argument in arguments:
                self.text(argument, depth + 1, sure and not lazy)
        if call.scope:
            self.variable(variables.SCOPES[call.scope], call.name, variables.access(call), sure)
        elif name == "if" and arguments:
            self.condition(js.trim(arguments[0].removeprefix("!")), depth)
        elif (macro := MACROS.get(name)) and macro.takes(len(arguments)):
            self.usage.varies |= macro.varies
            if macro.variable:
                self.variable(macro.variable[0], arguments[0], macro.variable[1], sure)
            if macro.quotes and macro.quotes not in self.quoted:
                self.quote(macro.quotes, depth)

    def condition(self, text: str, depth: int) -> None:
        if re.fullmatch(f"[.$]?{VARIABLE}", text):
            self.text("{{" + text + "}}", depth + 1, False)

    def variable(self, scope: str, name: str, access: str, sure: bool) -> None:
        key = (scope, name)
        self.usage.varies |= "{{" in name
        if "r" in access and key not in self.settled:
            self.usage.read.add(key)
        if "w" in access:
            self.usage.written.add(key)
        if access == "w" and sure:
            self.settled.add(key)

    def quote(self, field: str, depth: int) -> None:
        self.quoted.add(field)
        others = card.alternate_greetings(self.scene) if field == "first_message" else []
        for text in (card.raw_field(self.scene, field), *others):
            self.text(modernized(text), depth + 1, False)
