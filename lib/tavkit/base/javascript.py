"""JSON values as JavaScript sees them, wherever SillyTavern's answer depends on that."""

import math
import re
from collections.abc import Iterable
from typing import Any

from tavkit.base import jsonio

# What `trim` removes and `\s` matches. Python's set lacks U+FEFF and has five controls more.
WHITESPACE = (
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
_DECIMAL = r"(?a)[+-]?(?:Infinity|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)"
_PREFIXED = r"0(?:[xX][0-9a-fA-F]+|[oO][0-7]+|[bB][01]+)"
_WORD = 0xFFFFFFFF


def trim(text: str) -> str:
    return text.strip(WHITESPACE)


def length(text: str) -> int:
    """The number of UTF-16 units."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def rejoined(text: str) -> str:
    """Make one character again of surrogate halves that came to stand side by side."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def truthy(value: Any) -> bool:
    return isinstance(value, (list, dict)) or (bool(value) and value == value)


def number(value: Any) -> float:
    """`Number(value)`. None is null, and so 0."""
    if isinstance(value, (str, list, dict)):
        text = trim(string(value)) or "0"
        if re.fullmatch(_DECIMAL, text):
            return float(text)
        if not re.fullmatch(_PREFIXED, text):
            return math.nan
        value = int(text, 0)
    try:
        return float(value or 0)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def string(value: Any) -> str:
    """`String(value)`."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return ",".join("" if item is None else string(item) for item in value)
    return "[object Object]" if isinstance(value, dict) else _scalar(value)


def stringify(value: Any) -> str:
    """`JSON.stringify(value)`."""
    if isinstance(value, str):
        return jsonio.dumps(value).decode()
    if isinstance(value, list):
        return f"[{','.join(map(stringify, value))}]"
    if isinstance(value, dict):
        keys = ordered_keys(value)
        return "{" + ",".join(f"{stringify(key)}:{stringify(value[key])}" for key in keys) + "}"
    return _scalar(value) if math.isfinite(number(value)) else "null"


def ordered_keys(value: Iterable[str]) -> list[str]:
    """`Object.keys(value)`: array indexes in rising order, then the rest as they came."""
    return sorted(value, key=lambda key: int(key) if is_index(key) else _WORD)


def is_index(key: str) -> bool:
    """Whether a property name is a position in an array."""
    plain = key.isdigit() and key.isascii() and (key[0] != "0" or key == "0")
    return plain and (len(key) < 10 or (len(key) == 10 and int(key) < _WORD))


def string_hash(text: str) -> int:
    """cyrb53 over UTF-16 units, by which SillyTavern knows a text again."""
    low, high = 0xDEADBEEF, 0x41C6CE57
    for unit in memoryview(text.encode("utf-16", "surrogatepass")).cast("H")[1:]:
        low, high = (low ^ unit) * 2654435761 & _WORD, (high ^ unit) * 1597334677 & _WORD

    def mixed(one: int, other: int) -> int:
        return ((one ^ one >> 16) * 2246822507 ^ (other ^ other >> 13) * 3266489909) & _WORD

    low = mixed(low, high)
    return (mixed(high, low) & 0x1FFFFF) << 32 | low


def _scalar(value: float | None) -> str:
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    value = number(value)
    if not math.isfinite(value):
        return repr(value).replace("inf", "Infinity").replace("nan", "NaN")
    # Both languages print the same shortest digits, but switch to exponents at other sizes.
    mantissa, _, exponent = repr(abs(value)).partition("e")
    power, digits = int(exponent or 0), mantissa.replace(".", "")
    if not exponent:
        text = mantissa.removesuffix(".0")
    elif 0 < power < 21:
        text = digits.ljust(power + 1, "0")
    elif -7 < power < 0:
        text = "0." + "0" * (-power - 1) + digits
    else:
        text = f"{mantissa}e{power:+}"
    return "-" * (value < 0) + text
