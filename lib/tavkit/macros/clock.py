"""Macros that tell the time, from the scene's clock and in UTC."""

import re
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from tavkit.base.errors import TavError
from tavkit.base.times import parse_time
from tavkit.macros import moment
from tavkit.macros.macro import Macro

if TYPE_CHECKING:
    from tavkit.macros.expansion import Expansion

_INVALID = "Invalid date"
_FORMATTING = 30  # What a character of a layout costs.
_READING = 20_000  # What reading a date in an unusual spelling can cost.
# Spellings that a browser reads one way, though others would not: (pattern, the same spelled out).
_BROWSER_DATES = (
    (r"(?i)\A(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", ""),
    (r"(?i)\b(jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?", r"\1"),
    (r"\A(\d\d?/\d\d?/)([0-4]\d)\b", r"\g<1>20\2"),
    (r"\A(\d\d?/\d\d?/)([5-9]\d)\b", r"\g<1>19\2"),
    (r"\A(\d\d?)[-/.](\d\d?)[-/.](\d{4})\b", r"\3/\1/\2"),
    (r"\A(\d{4})-(\d\d)\Z", r"\1-\2-01"),
    (r"\A([A-Za-z]+),? (\d{4})\Z", r"\1 1 \2"),
    (r"\A(\d{4})\Z", r"\1-01-01"),
)
# Spellings that only chat files and people use: milliseconds, "@14h", "2:20pm" and Chinese dates.
_NOT_FOR_BROWSERS = r"(?i)\A\d{9,}\Z|@|\d[ap]m|年"


def _now(expansion: "Expansion", layout: str) -> str:
    expansion.macros.budget.spend(_FORMATTING * len(layout))
    return moment.formatted(expansion.scene.now, layout)


def _fixed(layout: str) -> Macro:
    return Macro(lambda expansion: _now(expansion, layout), varies=True)


def _time(expansion: "Expansion", zone: str = "") -> str:
    """An offset under 16 counts hours, and a larger one minutes."""
    found = re.fullmatch(r"UTC([+-][0-9]{1,12})", zone)
    offset = int(found[1]) if found else 0
    now = expansion.scene.now
    hour, minute = divmod(now.hour * 60 + now.minute + offset * (60 if abs(offset) < 16 else 1), 60)
    return moment.formatted(now.replace(hour=hour % 24, minute=minute), "LT")


def _read(expansion: "Expansion", value: Any) -> datetime | None:
    if isinstance(value, str):
        for pattern, ordered in _BROWSER_DATES:
            value = re.sub(pattern, ordered, value)
    expansion.macros.budget.spend(_READING)
    midnight = re.fullmatch(r"(.{10})[T ]24:00(?::00)?", str(value))
    try:
        return parse_time(midnight[1]) + timedelta(days=1) if midnight else parse_time(value)
    except (TavError, OverflowError):
        return None


def _difference(expansion: "Expansion", *texts: str) -> str:
    left, right = (None if re.search(_NOT_FOR_BROWSERS, t) else _read(expansion, t) for t in texts)
    if not left or not right:
        return _INVALID
    span = moment.humanized(left - right)
    return f"in {span}" if left > right else f"{span} ago"


def _idle(expansion: "Expansion") -> str:
    """The time since the user last wrote, the newest message aside."""
    shown = (message for message in reversed(expansion.scene.chat) if not message.get("is_system"))
    next(shown, None)
    sent = next((message.get("send_date") for message in shown if message.get("is_user")), None)
    if not sent:
        return "just now"
    then = _read(expansion, sent)
    return moment.humanized(expansion.scene.now - then) if then else _INVALID


ROWS = {
    "time": Macro(_time, 0, 1, varies=True),
    "date": _fixed("LL"),
    "weekday": _fixed("dddd"),
    "isotime": _fixed("HH:mm"),
    "isodate": _fixed("YYYY-MM-DD"),
    "datetimeformat": Macro(_now, 1, varies=True),
    "idleDuration idle_duration": Macro(_idle, varies=True),
    "timeDiff": Macro(_difference, 2),
}
