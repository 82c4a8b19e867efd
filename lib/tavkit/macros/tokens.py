"""Text to tokens. Outside braces only `{{` matters; inside, each part of a macro has its own signs.

Where a macro stops making sense, the scan falls back to whatever surrounds it, without a token.
"""

import re
from collections.abc import Iterator
from functools import cache

from tavkit.base.javascript import WHITESPACE

NAME = r"[a-zA-Z][a-zA-Z0-9_-]*"
VARIABLE = r"[a-zA-Z](?:[a-zA-Z0-9_-]*[a-zA-Z0-9_])?"

Token = tuple[str, int, int]  # Kind, start, end.

_OPEN = rf"(?P<bare>{{{{{NAME}}}}})|(?P<open>{{{{)"
_ASSIGNMENTS = r"\?\?=?|\|\|=?|[-+=!<>]=|[<>=]"
# For each part of a macro, the tokens that it may hold.
_SIGNS = {
    "prose": r"(?P<prose>(?:[^{]+|{(?!{)|{(?={{))+)|" + _OPEN,
    "head": r"(?P<close>}})|(?P<comment>//)|(?P<scope>[.$])|(?P<flag>[!?~#/>])"
    rf"|(?P<name>{NAME})[^{WHITESPACE}:|}}]*",  # What clings to a name is passed over.
    "variable": f"(?P<variable>{VARIABLE})",
    "operator": rf"(?P<step>\+\+|--)|(?P<operator>{_ASSIGNMENTS})",
    "arguments": _OPEN + r"|(?P<colons>::)|(?P<colon>:)|(?P<text>(?:[^:{}]+|{(?!{)|}(?!}))+)",
    "value": _OPEN + r"|(?P<text>(?:[^{}]+|{(?!{)|}(?!}))+)",
}
# The part that a token leads into, and whether that takes the place of the current one.
_LEADS = {
    "open": ("head", False),
    "comment": ("arguments", False),
    "name": ("arguments", False),
    "scope": ("variable", False),
    "variable": ("operator", True),
    "operator": ("value", True),
}


@cache
def _signs(part: str) -> re.Pattern[str]:
    return re.compile(_SIGNS[part])


def tokens(text: str) -> Iterator[Token]:
    parts, at, size = ["prose"], 0, len(text)
    while at < size:
        if len(parts) > 1 and text[at] in WHITESPACE:
            at += 1
        elif found := _signs(parts[-1]).match(text, at):
            kind = found.lastgroup or ""
            end = at + len(found[0].rstrip(WHITESPACE)) if kind == "text" else found.end(kind)
            yield kind, at, end
            at = found.end()
            if kind == "close":
                parts.pop()
            elif kind in _LEADS:
                part, replaces = _LEADS[kind]
                parts[len(parts) - replaces :] = [part]
        else:
            parts.pop()
    yield "end", size, size
