"""Pieces become the source of an async function, on the lines that they had in the template.

The code notes its position as it goes, which is all that can be read from it when it runs away.
A position is a template's number times LINES, plus a line.
"""

import re
from collections.abc import Iterable

from tavkit.base import jsonio
from tavkit.templates.code import bare
from tavkit.templates.syntax import CODE, COMMENT, ESCAPED, TEXT, Piece

LINES = 2**24

# Where a statement is sure to begin, unless it is a `while` that ends a `do`.
_STATEMENT = re.compile(r"[;{}]\s*+(?=(?:const|let|var) +[\w$\[{]|(?:if|for|while) *\()")
# These two keep a function for later turns, with the variables around it, which `eval` reaches.
_KEEPING = re.compile(r"(?<![\w$.])(?:define|activateRegex)(?=\s*\()(?!\s*\([\w$, ]*\)\s*\{)")
_WITH_REACH = "__keeping({}, (__name) => eval(__name))"


def compiled(pieces: Iterable[Piece], number: int) -> str:
    parts = [f"(async function __template{number}(__context, __append, __escape) {{"]
    parts.append("with (__context) {")
    line = 1
    for piece in pieces:
        if piece.kind == COMMENT or not (piece.kind == TEXT or piece.text.strip()):
            continue
        if piece.line > line:
            parts.append("\n" * (piece.line - line))
            line = piece.line
        if piece.kind == TEXT:
            parts.append(f";__append({jsonio.dumps(piece.text).decode()})")
        else:
            parts.append(_statement(piece, number * LINES + piece.line))
            line += parts[-1].count("\n")
    return "".join(parts) + "\n}})"


def _statement(piece: Piece, position: int) -> str:
    code = piece.text
    first = position + code.count("\n", 0, len(code) - len(code.lstrip()))
    if "\n" in code.strip() or "define" in code or "activateRegex" in code:
        code = _annotated(code, position)
    if piece.kind != CODE and (body := code.rstrip()).endswith(";"):
        code = body[:-1] + code[len(body) :]
    if "//" in code[code.rfind("\n") + 1 :]:
        code += "\n"
    if piece.kind != CODE:
        code = f"__append(__escape({code}))" if piece.kind == ESCAPED else f"__append({code})"
    return f";__position={first};{code}"


def _annotated(code: str, position: int) -> str:
    plain = bare(code)
    edits = [(*found.span(), _WITH_REACH.format(found[0])) for found in _KEEPING.finditer(plain)]
    # One template literal within another is past what `bare` can follow.
    if not re.search(r"\$\{[^}`]{0,200}`", code):
        has_do, counted = re.search(r"\bdo\b", plain), 0
        for found in _STATEMENT.finditer(plain):
            at = found.end()
            if "\n" in found[0] and not (has_do and plain.startswith("while", at)):
                position, counted = position + code.count("\n", counted, at), at
                edits.append((at, at, f"__position={position};"))
    parts: list[str] = []
    at = 0
    for start, end, text in sorted(edits):
        parts += code[at:start], text
        at = end
    return "".join(parts) + code[at:]
