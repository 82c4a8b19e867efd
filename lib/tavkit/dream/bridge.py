"""The block of lessons in an instructions file. No byte outside it changes.

Its marker lines are dsh-dream's, so that either tool can refresh what the other wrote.
"""

import json
import re
from collections.abc import Sequence

from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.base.text import one_line, printable

START = "<!-- dsh-dream:lessons:start（自动生成，请勿手工编辑块内内容） -->"
END = "<!-- dsh-dream:lessons:end -->"
_HEADING = "## 梦境沉淀（dsh-dream 自动生成）"
# A marker that is only mentioned within a line of prose is none.
_MARKER_LINE = r"(?m)^[\ufeff \t]*(<!-- dsh-dream:lessons:(start|end)[^\n>]*-->)[ \t]*\r?$"


def block(lessons: Sequence[Json]) -> str:
    """The block for {lesson, count} records."""
    items = [
        f"- {_inert(record['lesson'])}"
        + f"（反复梦到 {record['count']} 次）" * (record["count"] > 1)
        for record in lessons
    ]
    return "\n".join([START, "", _HEADING, "", *items, "", END])


def with_block(document: bytes, new: str) -> tuple[bytes, str]:
    """The document with its block replaced or one appended, in its own encoding and line ends.

    Also says which happened: "replaced", "appended" or "unchanged".
    """
    codec = _codec(document)
    errors = "surrogateescape" if codec == "utf-8" else "surrogatepass"
    try:
        text = document.decode(codec, errors)
    except UnicodeDecodeError:
        raise TavError("is not UTF-8 or UTF-16 text") from None
    newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
    new = new.replace("\n", newline)
    if span := _span(text):
        result, action = text[: span[0]] + new + text[span[1] :], "replaced"
    else:
        breaks = len(re.findall("\n", text[len(text.rstrip("\r\n")) :])) if text else 2
        result, action = text + newline * (2 - breaks) + new + newline, "appended"
    return result.encode(codec, errors), "unchanged" if result == text else action


def _span(text: str) -> tuple[int, int] | None:
    markers = list(re.finditer(_MARKER_LINE, text))
    if not markers:
        return None
    if [marker[2] for marker in markers] != ["start", "end"]:
        lines = (f"{m[2]} on line {text.count(chr(10), 0, m.start()) + 1}" for m in markers[:4])
        cause = f"the lessons' markers are unbalanced ({', '.join(lines)})"
        raise TavError(cause, hint="Leave one start and one end, in that order, or neither")
    return markers[0].start(1), markers[1].end(1)


def _codec(document: bytes) -> str:
    """One that keeps a byte-order mark as a character, so that it is written back as it was."""
    name = json.detect_encoding(document).removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        return name + ("-le" if document.startswith(b"\xff") else "-be")
    return name


def _inert(lesson: str) -> str:
    """One line that can neither open nor close a comment, and so holds no marker."""
    return printable(one_line(lesson)).replace("<!--", "&lt;!--").replace("-->", "--&gt;")
