"""An EJS template as a list of pieces. Beyond stock EJS, a tag's code may hold balanced tags."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tavkit.base.errors import TavError

TEXT, CODE, ESCAPED, RAW, COMMENT = "text", "code", "escaped", "raw", "comment"

_KINDS = {"<%": CODE, "<%_": CODE, "<%=": ESCAPED, "<%-": RAW, "<%#": COMMENT}
_LITERALS = {"<%%": "<%", "%%>": "%>"}
ESCAPE, END_ESCAPE = "<#escape-ejs>", "<#/escape-ejs>"
_SIGN = re.compile(f"<%%|%%>|<%[-=_#]?|[-_]?%>|{ESCAPE}")
_NEWLINE = re.compile(r"\r\n?|\n")
_BLANKS = " \t"


class Piece(NamedTuple):
    kind: str
    text: str
    line: int  # Where it starts, from 1.


class Unclosed(TavError):
    def __init__(self, sign: str, line: int) -> None:
        super().__init__(f"{sign} is never closed", place=f"line {line}")
        self.line = line


def parse(template: str) -> list[Piece]:
    return _Parser(template).run()


def without_tags(text: str) -> str:
    """A chat message as it is sent again: nothing in it runs twice."""
    kept, at = [], 0
    while (start := text.find("<%", at)) >= 0 and (end := text.find("%>", start + 2)) >= 0:
        kept.append(text[at:start])
        at = end + 2
    return "".join(kept) + text[at:]


def inert(text: str) -> str:
    """The same, fit to stand within a template, where even a stray `<%` would open a tag."""
    return without_tags(text).replace("<%", "<%%")


class _Parser:
    def __init__(self, template: str) -> None:
        self.template = template
        self.pieces: list[Piece] = []
        self.at, self.line = 0, 1
        self.literal = False  # After `<%%`, a closing sign is text too.
        self.eats_blanks = self.eats_newline = False
        self.last_escape_end = template.rfind(END_ESCAPE)

    def run(self) -> list[Piece]:
        while found := _SIGN.search(self.template, self.at):
            sign = found[0]
            self.text(self.take(found.start()), before=sign)
            self.at = found.end()
            if sign in _KINDS:
                self.tag(sign)
            elif sign in _LITERALS:
                self.pieces.append(Piece(TEXT, _LITERALS[sign], self.line))
                self.literal = True
            elif sign == ESCAPE:
                self.escape()
            else:
                self.text(sign * self.literal)
                self.close(sign)
        self.text(self.take(len(self.template)))
        return self.pieces

    def take(self, end: int) -> str:
        text, self.at = self.template[self.at : end], end
        self.line += text.count("\n")
        return text

    def text(self, text: str, before: str = "") -> None:
        if self.eats_blanks:
            text, self.eats_blanks = text.lstrip(_BLANKS), False
        if before == "<%_":
            text = text.rstrip(_BLANKS)
        if text and self.eats_newline:
            self.eats_newline = False
            text = text[found.end() :] if (found := _NEWLINE.match(text)) else text
        if text:
            self.pieces.append(Piece(TEXT, text, self.line - text.count("\n")))

    def tag(self, sign: str) -> None:
        line, depth = self.line, 1
        for found in self.signs():
            depth += 1 if found[0] in _KINDS else -1
            if not depth:
                self.pieces.append(Piece(_KINDS[sign], self.take(found.start()), line))
                self.at = found.end()
                self.close(found[0])
                return
        raise Unclosed(sign, line)

    def signs(self) -> Iterator[re.Match[str]]:
        for found in _SIGN.finditer(self.template, self.at):
            if found[0] not in _LITERALS and found[0] != ESCAPE:
                yield found

    def close(self, sign: str) -> None:
        self.literal, self.eats_blanks, self.eats_newline = False, sign == "_%>", sign != "%>"

    def escape(self) -> None:
        if self.last_escape_end < self.at:
            self.text(ESCAPE)
            return
        self.text(self.take(self.template.find(END_ESCAPE, self.at)))
        self.at += len(END_ESCAPE)
