"""Just enough reading of JavaScript to tell its code from its strings and comments."""

import re

_NOT_CODE = re.compile(
    r"""
      //[^\n]* | /\*.*?(?:\*/|\Z)
    | '(?:[^'\\\n]|\\.)*+'? | "(?:[^"\\\n]|\\.)*+"? | `(?:[^`\\]|\\.)*+`?
    | (?<=[(,=:\[!&|?;])[ ]?/(?![*/])(?:[^/\\\n\[]|\\.|\[[^\]\n]{0,99}+\]){1,200}+/
    """,
    re.VERBOSE | re.DOTALL,
)


def bare(code: str) -> str:
    """The code at the same offsets, with comments as spaces and literals as quotation marks."""
    return _NOT_CODE.sub(_blank, code)


def _blank(found: re.Match[str]) -> str:
    filler = " " if found[0].startswith(("//", "/*")) else '"'
    return "\n".join(filler * len(line) for line in found[0].split("\n"))
