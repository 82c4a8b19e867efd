"""Times as people and programs write them, read into one form. A time without a zone is UTC."""

import re
from datetime import UTC, datetime, timedelta

from tavkit.base.errors import TavError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECONDS_UNTIL_YEAR_5000 = 1e11  # A larger number counts milliseconds.
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DATES = ("%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d", "%Y年%m月%d日", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y")
_WORDED_DATES = ("%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y", "%d-%b-%Y", "%a %d %b %Y")
_CLOCKS = ("", "%H:%M", "%H:%M:%S", "%H:%M:%S %z", "%I:%M %p", "%I:%M%p", "%I:%M:%S %p")
# SillyTavern's older chats: "2023-5-12 @14h 03m 22s 123ms".
_TAVERN = r"(\d{4})-(\d\d?)-(\d\d?) ?@(\d\d?)h ?(\d\d?)m ?(\d\d?)s(?: ?(\d{1,3})ms)?"
_HINT = "Write it like 2025-01-31T12:00:00Z"


def parse_time(value: object) -> datetime:
    """Read ISO 8601, Unix seconds or milliseconds, or a date in another unambiguous spelling."""
    text = str(value).strip()
    try:
        if re.fullmatch(r"-?\d+(\.\d+)?", text) and not (isinstance(value, str) and len(text) < 9):
            number = float(text)
            scale = 1000 if abs(number) < _SECONDS_UNTIL_YEAR_5000 else 1
            return from_millis(number * scale)
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = _spelled(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise TavError(f"{text!r:.60} is not a time", hint=_HINT) from None


def parse_since(text: str, now: datetime) -> datetime:
    """Read a time, or an age such as 90m, 12h, 7d or 2w."""
    if age := re.fullmatch(r"(\d{1,4})([smhdw])", text.strip()):
        return now - timedelta(**{_UNITS[age[2]]: int(age[1])})
    return parse_time(text)


def from_millis(millis: float) -> datetime:
    return _EPOCH + timedelta(milliseconds=millis)


def to_millis(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(milliseconds=1)


def iso(moment: datetime) -> str:
    """The one spelling that we print, which is JavaScript's: 2025-01-31T12:00:00.000Z."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _spelled(text: str) -> datetime:
    if found := re.fullmatch(_TAVERN, text):
        year, month, day, hour, minute, second, millis = (int(n or 0) for n in found.groups())
        return datetime(year, month, day, hour, minute, second, millis * 1000)
    plain = re.sub(r" (UTC|GMT)$", "", " ".join(text.replace(",", " ").split()))
    clock = re.search(r"\d\d?:\d\d(:\d\d)?( ?[AaPp][Mm]| [-+]\d{4})?", plain)
    date = re.sub(r"^ on | at $", "", plain.replace(clock[0], "")).strip() if clock else plain
    days = _readings(date, _WORDED_DATES if re.search("[A-Za-z]", date) else _DATES)
    clocks = _readings(clock[0] if clock else "", _CLOCKS)
    if len(days) > 1:
        raise TavError(f"{text!r} may put the day or the month first", hint=_HINT)
    if not days or not clocks:
        raise ValueError(text)
    return datetime.combine(days.pop(), clocks.pop().timetz())


def _readings(text: str, layouts: tuple[str, ...]) -> set[datetime]:
    found = set()
    for layout in layouts:
        try:
            found.add(datetime.strptime(text, layout))
        except ValueError:
            continue
    return found
