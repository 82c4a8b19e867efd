"""One regex script: when it runs, what it looks for, and what it puts in place of a match.

Fields are read as loosely as SillyTavern reads them, so a wrong type is never an error.
"""

import re
from collections.abc import Callable
from typing import Any

from tavkit.base import javascript as js
from tavkit.base.jsonio import Json
from tavkit.base.text import one_line
from tavkit.macros.card import as_text
from tavkit.scripts.regexes import Match, Regex

_RAW, _ESCAPED = 1, 2  # Values of substituteRegex: expand the macros in the pattern, and how.
_LINE = r"[^\n\r\u2028\u2029]+"
_ESCAPES = {ord(sign): "\\" + sign for sign in ".^$*+?{}[]\\/|()"} | {
    ord(control): "\\" + letter for control, letter in zip("\n\r\t\v\f\0", "nrtvf0", strict=True)
}


class Script:
    def __init__(self, record: Json) -> None:
        self.record = record
        self.pattern = as_text(record.get("findRegex"))
        name = one_line(as_text(record.get("scriptName")) or self.pattern, 60)
        self.label = f'regex script "{name}"'
        self.trims = [as_text(text) for text in _listed(record.get("trimStrings"))]
        mode = js.number(record.get("substituteRegex"))
        self.expands_pattern = mode in (_RAW, _ESCAPED)
        self.escape = (lambda text: text.translate(_ESCAPES)) if mode == _ESCAPED else None
        # A depth that is missing or out of range sets no bound.
        least, most = (
            -2 if record.get(key) is None else js.number(record[key])
            for key in ("minDepth", "maxDepth")
        )
        self._least = least if least >= -1 else float("-inf")
        self._most = most if most >= 0 else float("inf")
        self._placements = _listed(record.get("placement"))
        self._template: list[str] = []

    def suits(self, *, is_prompt: bool, is_markdown: bool, is_edit: bool) -> bool:
        """A script without an "only" flag changes the stored text, so it runs for neither view."""
        for_display, for_prompt, on_edit = (
            js.truthy(self.record.get(key)) for key in ("markdownOnly", "promptOnly", "runOnEdit")
        )
        if is_edit and not on_edit:
            return False
        if for_display or for_prompt:
            return (for_display and is_markdown) or (for_prompt and is_prompt)
        return not (is_markdown or is_prompt)

    def reaches(self, placement: int, depth: float | None) -> bool:
        in_depth = depth is None or self._least <= depth <= self._most
        return in_depth and placement in self._placements

    def regex(self, pattern: str) -> Regex:
        """Read `/source/flags` or a bare source. Only its first line counts."""
        line = re.search(_LINE, pattern)
        if not line:
            return Regex("(?!)", "", self.label)
        source, slash, tail = line[0][1:].rpartition("/")
        if not (line[0].startswith("/") and slash and source):
            return Regex(line[0], "", self.label)
        flags = re.split("[^a-zA-Z]", tail, maxsplit=1)[0]
        if len(set(flags) & set("gmixXsuUAJ")) < len(flags):
            return Regex(pattern, "", self.label)  # With such flags, the slashes are text too.
        return Regex(source, flags, self.label)

    @property
    def template(self) -> list[str]:
        """The replacement: text at even places, and references such as `1` or `<name>` between."""
        if not self._template:
            text = re.sub(r"(?ai)\{\{match\}\}", "$0", as_text(self.record.get("replaceString")))
            self._template = re.split(r"\$([0-9]+|<[^>]{1,999}>)", text)
        return self._template

    def replacement(self, match: Match, text: str, trim: Callable[[str], str]) -> list[str]:
        """The pieces that take the place of one match in `text`, before macros."""
        numbered, named, offset = match
        # Past the last group, SillyTavern's numbers reach the match's offset and the whole text.
        values = [*numbered, str(offset or ""), text]
        pieces = self.template.copy()
        for index in range(1, len(pieces), 2):
            reference = pieces[index]
            if reference.startswith("<"):
                value = (named or {}).get(reference[1:-1])
            else:
                value = values[int(number)] if (number := float(reference)) < len(values) else ""
            pieces[index] = trim(value) if value else ""
        return pieces


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
