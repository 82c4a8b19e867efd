"""Dates and durations as Moment.js writes them in US English, for a time in UTC."""

import math
import re
from collections.abc import Callable
from datetime import date, datetime, timedelta

from tavkit.base.times import to_millis

_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday"
_PRESETS = {
    "LTS": "h:mm:ss A",
    "LT": "h:mm A",
    "LLLL": "dddd, MMMM D, YYYY h:mm A",
    "LLL": "MMMM D, YYYY h:mm A",
    "LL": "MMMM D, YYYY",
    "L": "MM/DD/YYYY",
    "llll": "ddd, MMM D, YYYY h:mm A",
    "lll": "MMM D, YYYY h:mm A",
    "ll": "MMM D, YYYY",
    "l": "M/D/YYYY",
}
_BRACKETED = r"\[[^\[]*\]"
# A unit's name, its seconds, and the count from which the next unit takes over.
_UNITS = (
    ("a minute", 60, 45),
    ("an hour", 3600, 22),
    ("a day", 86400, 26),
    ("a month", 86400 * 146097 / 4800, 11),
    ("a year", 86400 * 146097 / 400, math.inf),
)


def _weekday(moment: datetime) -> int:
    return moment.isoweekday() % 7


def _saturday(moment: datetime) -> date:
    """A US week belongs to the year of its last day."""
    return date.fromordinal(min(moment.toordinal() + 6 - _weekday(moment), date.max.toordinal()))


def _day_of_year(day: date) -> int:
    return day.timetuple().tm_yday


# Tokens for one number. Each is padded to its own length; one that ends in "o" is an ordinal.
_NUMBERS: dict[str, Callable[[datetime], int]] = {
    "Y y YYYY YYYYY yy yyy yyyy yo": lambda t: t.year,
    "YY": lambda t: t.year % 100,
    "Q Qo": lambda t: (t.month + 2) // 3,
    "M MM Mo": lambda t: t.month,
    "D DD Do": lambda t: t.day,
    "DDDo": _day_of_year,
    "d do e": _weekday,
    "E": datetime.isoweekday,
    "w ww wo": lambda t: (_day_of_year(_saturday(t)) + 6) // 7,
    "gggg ggggg": lambda t: _saturday(t).year,
    "gg": lambda t: _saturday(t).year % 100,
    "W WW Wo": lambda t: t.isocalendar().week,
    "GGGG GGGGG": lambda t: t.isocalendar().year,
    "GG": lambda t: t.isocalendar().year % 100,
    "H HH": lambda t: t.hour,
    "h hh": lambda t: t.hour % 12 or 12,
    "k kk": lambda t: t.hour or 24,
    "m mm": lambda t: t.minute,
    "s ss": lambda t: t.second,
    "X": lambda t: to_millis(t) // 1000,
    "x": to_millis,
}
_WORDS: dict[str, Callable[[datetime], str]] = {
    "YYYYYY": lambda t: f"+{t.year:06}",
    "MMMM": lambda t: _MONTHS.split()[t.month - 1],
    "MMM": lambda t: _MONTHS.split()[t.month - 1][:3],
    "DDDD": lambda t: f"{_day_of_year(t):03}",
    "DDD": lambda t: str(_day_of_year(t)),
    "dddd": lambda t: _DAYS.split()[_weekday(t)],
    "ddd": lambda t: _DAYS.split()[_weekday(t)][:3],
    "dd": lambda t: _DAYS.split()[_weekday(t)][:2],
    "A": lambda t: "AM" if t.hour < 12 else "PM",
    "a": lambda t: "am" if t.hour < 12 else "pm",
    "NNNN": lambda _: "Anno Domini",
    **dict.fromkeys(("N", "NN", "NNN", "NNNNN"), lambda _: "AD"),
    "Z": lambda _: "+00:00",
    "ZZ": lambda _: "+0000",
    **dict.fromkeys(("z", "zz"), lambda _: ""),
}
_NUMBER_OF = {token: read for tokens, read in _NUMBERS.items() for token in tokens.split()}
_TOKENS = "|".join(sorted([*_NUMBER_OF, *_WORDS], key=len, reverse=True))


def formatted(moment: datetime, layout: str) -> str:
    """Text in square brackets, or after a backslash, is kept as it is."""
    presets = rf"{_BRACKETED}|\\?(?:{'|'.join(_PRESETS)})"
    layout = re.sub(presets, lambda found: _PRESETS.get(found[0], found[0]), layout)
    tokens = rf"{_BRACKETED}|\\?(?:[wW]\||{_TOKENS}|S{{1,9}}|.)|\n"
    return "".join(
        _token(moment, token) for token in re.findall(tokens, layout or "YYYY-MM-DDTHH:mm:ssZ")
    )


def _token(moment: datetime, token: str) -> str:
    if token in _WORDS:
        return _WORDS[token](moment)
    if token in _NUMBER_OF:
        number = _NUMBER_OF[token](moment)
        return _ordinal(number) if token.endswith("o") else f"{number:0{len(token)}}"
    if token.startswith("S"):
        return f"{moment.microsecond // 1000:03}000000"[: len(token)]
    if token.startswith("[") and len(token) > 1:
        return token[1:-1]
    return token.strip("\\\r\n")


def _ordinal(number: int) -> str:
    suffixes = {} if number % 100 // 10 == 1 else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{suffixes.get(number % 10, 'th')}"


def humanized(span: timedelta) -> str:
    """A rough length of time, such as "an hour" or "3 days"."""
    seconds = abs(span.total_seconds())
    if seconds < 44.5:
        return "a few seconds"
    counts = ((one, math.floor(seconds / size + 0.5), limit) for one, size, limit in _UNITS)
    one, count = next((one, count) for one, count, limit in counts if count < limit)
    return one if count <= 1 else f"{count} {one.split()[1]}s"
