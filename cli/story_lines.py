"""Prose in the columns of a terminal, where a Chinese character takes two."""

import re
import sys
from unicodedata import combining, east_asian_width

_WIDEST = 100  # Longer lines are hard to read.
# A line may break after a space, and between the characters of scripts that have none.
_UNSPACED = "\u2e80-\u9fff\uff00-\uffef"
_WORD = f"[{_UNSPACED}][、。，！？：；」』）”…]* *|[^ {_UNSPACED}]+ *| +"


def columns() -> int:
    import shutil

    return max(shutil.get_terminal_size().columns - 1, 20)


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (east_asian_width(char) in "WF") for char in text if not combining(char))


def clipped(text: str, most: int) -> str:
    return text if width(text) <= most else _start(text, most - 1) + "…"


def wrapped(text: str) -> list[str]:
    """The lines of a printable text. In a pipe they stay as they are."""
    if not sys.stdout.isatty():
        return text.split("\n")
    most, lines = min(columns(), _WIDEST), []
    for paragraph in text.expandtabs(4).split("\n"):
        line, used = "", 0
        for word in re.findall(_WORD, paragraph):
            if used and used + width(word.rstrip(" ")) > most:
                lines.append(line.rstrip(" "))
                line, used = "", 0
            while (start := _start(word, most)) != word and word[len(start)] != " ":
                lines.append(start)
                word = word[len(start) :]
            line, used = line + word, used + width(word)
        lines.append(line)
    return lines


def _start(text: str, most: int) -> str:
    """The longest start of a text that fits so many columns."""
    start = text[:most]
    while (over := width(start) - most) > 0:
        start = start[: -((over + 1) // 2)]
    return start
