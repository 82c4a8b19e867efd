"""Values as models write them: JSON, JavaScript literals, arithmetic, and JSON with slips.

Commas may be missing or left over, keys and words unquoted, quotation marks within a string
unescaped, and the end cut off.
"""

import math
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tavkit.base import javascript as js
from tavkit.base import limits
from tavkit.base.errors import TavError

STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`(?:[^`\\]|\\.)*+`"""
# A quotation mark closes its string only before what can follow a value.
_AFTER_VALUE = r"""[ \t]*+(?:[,:;}\]\r\n]|\Z|/[/*]|\# )|[ \t]++(?:['"`{\[]|\w++:)"""
_STRING = re.compile(rf"""(['"`])(?:\\.|(?!\1(?:{_AFTER_VALUE}))[^\\])*+\1""", re.DOTALL)
_SPACE = re.compile(r"(?:\s|(?://|# )[^\n]*|/\*.*?(?:\*/|\Z))*+", re.DOTALL)
_KEY = re.compile(r"[^:,{}\[\]\n]+")
_WORD = re.compile(r"(?:\([^()\n]*+\)|(?!\s//|\s# )[^,}\]\n])++")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPES = dict(zip("nrtbfv0\n", [*"\n\r\t\b\f\v\0", ""], strict=True))
_WORDS = {"true": True, "false": False, "null": None, "undefined": None}
_WORDS |= {"True": True, "False": False, "None": None}

_TERM = re.compile(r"\s*((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[A-Za-z][\w.]*|\*\*|\S)")
_DATE = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?")
# Sign: (how tightly it binds, what it does)
_OPERATORS: dict[str, tuple[int, Callable[[float, float], float]]] = {
    "+": (1, operator.add),
    "-": (1, operator.sub),
    "*": (2, operator.mul),
    "/": (2, operator.truediv),
    "%": (2, operator.mod),
    "^": (3, math.pow),
    "**": (3, math.pow),
}
_POWER = 3
_CONSTANTS = {"pi": math.pi, "e": math.e}
_FROM_MATH = ("floor", "ceil", "trunc", "sqrt", "pow", "exp", "log", "log2", "log10", "sin", "cos")
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "abs": abs,
    "min": min,
    "max": max,
    "round": lambda x, places=0: math.floor(x * 10.0**places + 0.5) / 10.0**places,
    **{name: getattr(math, name) for name in _FROM_MATH},
}


def loads(text: str) -> Any:
    """The one value that a text holds."""
    reader = _Reader(text)
    value = reader.value(0)
    if reader.peek() not in ("", ";"):
        raise reader.fault()
    return value


def argument(text: str) -> Any:
    """An argument of a command. What is nothing else is text."""
    text = text.strip()
    if not text.startswith(tuple("'\"`[{")):
        return _word(text)
    try:
        return loads(text)
    except TavError:
        if text[0] in "[{":
            raise
        return text.strip(text[0])  # Such as 'the keeper's lamp'.


def tidy(number: float) -> int | float:
    """To 12 significant digits, so that 0.1 + 0.2 is 0.3."""
    return whole(float(f"{number:.12g}"))


def whole(number: float) -> int | float:
    """A number as JSON should hold it: 3, not 3.0."""
    if not math.isfinite(number):
        raise TavError("the result is not a number")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _word(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if text and math.isfinite(number := js.number(text)):
        return whole(number)
    if not _DATE.match(text):
        with suppress(ArithmeticError, ValueError, TypeError, LookupError, TavError):
            return tidy(_Arithmetic(text).result())
    return text


def _unescaped(found: re.Match[str]) -> str:
    code = found[1] or found[2]
    return chr(int(code, 16)) if code else _ESCAPES.get(found[3], found[3])


class _Reader:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0

    def read(self, pattern: re.Pattern[str]) -> str:
        if not (found := pattern.match(self.text, self.at)):
            raise self.fault()
        self.at = found.end()
        return found[0]

    def peek(self) -> str:
        self.read(_SPACE)
        return self.text[self.at : self.at + 1]

    def fault(self) -> TavError:
        rest = self.text[self.at : self.at + 20]
        line = self.text.count("\n", 0, self.at) + 1
        cause = f"cannot read a value at {rest!r}" if rest else "a value is missing"
        return TavError(cause, place=f"line {line}")

    def value(self, depth: int) -> Any:
        if depth > limits.MVU_NESTING:
            raise TavError(f"a value is nested more than {limits.MVU_NESTING} levels deep")
        sign = self.peek()
        if sign == "[":
            items = []
            self.at += 1
            while self.has_more("]"):
                items.append(self.value(depth + 1))
            return items
        if sign == "{":
            members = {}
            self.at += 1
            while self.has_more("}"):
                key = self.key()
                members[key] = self.value(depth + 1)
            return members
        return self.string() if sign and sign in "'\"`" else _word(self.read(_WORD).strip())

    def has_more(self, closer: str) -> bool:
        while (sign := self.peek()) == ",":
            self.at += 1
        self.at += sign == closer
        return sign not in ("", "]", "}")

    def key(self) -> str:
        key = self.string() if self.peek() in "'\"`" else self.read(_KEY).strip()
        if self.peek() != ":":
            raise self.fault()
        self.at += 1
        return key

    def string(self) -> str:
        text = self.read(_STRING)[1:-1]
        return js.rejoined(_ESCAPE.sub(_unescaped, text)) if "\\" in text else text


class _Arithmetic:
    def __init__(self, text: str) -> None:
        self.terms: list[str] = ["", *reversed(_TERM.findall(text))]

    def result(self) -> float:
        value = self.sum(0, 0)
        self.expect("")
        return value

    def expect(self, term: str) -> None:
        if self.terms.pop() != term:
            raise ValueError(term)

    def sum(self, least: int, depth: int) -> float:
        """A run of operands joined by signs that bind at least so tightly."""
        value = self.operand(depth + 1)
        while (row := _OPERATORS.get(self.terms[-1])) and row[0] >= least:
            self.terms.pop()
            value = row[1](value, self.sum(min(row[0] + 1, _POWER), depth + 1))
        return value

    def operand(self, depth: int) -> float:
        if depth > limits.MVU_NESTING:
            raise ValueError(depth)
        term = self.terms.pop()
        name = term.lower().removeprefix("math.")
        if term in ("+", "-"):
            return self.sum(_POWER, depth) * (-1 if term == "-" else 1)
        if term == "(":
            [value] = self.arguments(depth)
            return value
        if name in _FUNCTIONS:
            self.expect("(")
            return float(_FUNCTIONS[name](*self.arguments(depth)))
        return _CONSTANTS[name] if name[:1].isalpha() else float(term)

    def arguments(self, depth: int) -> list[float]:
        values = [self.sum(0, depth)]
        while self.terms[-1] == ",":
            self.terms.pop()
            values.append(self.sum(0, depth))
        self.expect(")")
        return values
