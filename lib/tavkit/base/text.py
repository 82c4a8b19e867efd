"""Bytes to text, and text made fit for a terminal or a strict encoder."""

import json
import re

from tavkit.base.errors import TavError

# C0 and C1 controls but tab and line feed, bidirectional overrides, and lone surrogates.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


class NotText(TavError):
    """Bytes in none of the encodings that `decode` reads."""


def decode(data: bytes) -> str:
    """Read UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        place = f"byte {error.start}"
        raise NotText("not UTF-8 or UTF-16 text", place=place, hint="Save it as UTF-8") from None


def printable(text: str) -> str:
    """Spell out, as JSON escapes, the characters that could drive a terminal."""
    return re.sub(_UNPRINTABLE, lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))


def one_line(text: str, width: int | None = None) -> str:
    """Fold white space, and clip to `width` characters."""
    line = " ".join(text.split())
    return line if width is None else clip(line, width)


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def amount(number: int, one: str, many: str = "") -> str:
    """A number with its noun: "1 entry", "2 entries"."""
    return f"{number} {one if number == 1 else many or one + 's'}"


def well_formed(text: str) -> str:
    """Replace lone surrogates, which SQLite, tokenizers and UTF-8 cannot hold."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
