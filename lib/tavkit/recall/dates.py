"""The days that a query speaks of, in English, Chinese, Japanese, Korean or figures."""

import math
import re
from datetime import date, timedelta
from itertools import chain
from typing import NamedTuple

from tavkit.recall.lexicon import MONTHS
from tavkit.recall.words import words

_EPOCH = date(1970, 1, 1).toordinal()
_MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(MONTHS, 1)
    for spelling in (name, name[:3], *["sept"] * (number == 9))
}
_ALSO_WORDS = ("may", "march", "april", "june", "august")  # Verbs and names.
_BEFORE_A_MONTH = ("in", "of", "during", "since", "early", "late", "mid", "last", "this")
_MONTH_MARKS, _DAY_MARKS = ("月", "월"), ("日", "号", "號", "일")
_NUMERALS = "一二三四五六七八九"
_SPELLED = f"(?=[{_NUMERALS}十])(?:([二三]?)(十))?([{_NUMERALS}]?)(?=[月日号號])"
# How many days ago a phrase starts and ends.
_RELATIVE = {
    (1, 1): ("yesterday", "last night", "昨天", "昨晚", "昨日", "어제"),
    (2, 2): ("前天",),
    (13, 1): ("last week", "上周", "先週"),
}
_FADE_DAYS = 7  # An event is told in the days after it, and less often in those before.

# The words that a date is made of, besides figures.
_PHRASES = " ".join(chain(*_RELATIVE.values(), _MONTH_MARKS, _DAY_MARKS, "年十", _NUMERALS))
DATE_WORDS = frozenset((*_MONTH_NUMBERS, *_PHRASES.split(), *_PHRASES))


class Period(NamedTuple):
    """A day, a month or a year. Year 0 stands for any year."""

    year: int
    month: int = 0
    day: int = 0
    length: int = 1  # In days, when a day is given.

    def nearness(self, day: int) -> float:
        """1 for a day (counted from 1970) inside the period, and less the further it is."""
        today = day + _EPOCH
        year = self.year or date.fromordinal(today).year
        first = _first_of(year, self.month or 1)
        if self.day:
            first += self.day - 1
            last = first + self.length - 1
        else:
            last = _first_of(year, (self.month or 12) + 1) - 1
        return math.exp(-max(0, today - last, 3 * (first - today)) / _FADE_DAYS)


def periods(text: str, today: date) -> list[Period]:
    """The periods that a query names."""
    said = words(re.sub(_SPELLED, _in_figures, text) if "月" in text else text)
    padded = ["", "", *said, "", "", ""]
    found = [p for at in range(len(said)) if (p := _period_at(padded[at : at + 6]))]
    named = {period.year for period in found}
    found += [Period(year) for word in said if (year := _year(word)) and year not in named]
    line = " ".join(padded)
    for (start, end), phrases in _RELATIVE.items():
        if any(f" {phrase} " in line for phrase in phrases):
            first = today - timedelta(start)
            found.append(Period(first.year, first.month, first.day, start - end + 1))
    return found


def _period_at(window: list[str]) -> Period | None:
    """The period whose month is the third of six words."""
    second_last, last, word, first, second, third = window
    if month := _MONTH_NUMBERS.get(word):
        day = _day(first) or _day(last) or (_day(second_last) if last == "of" else 0)
        year = _year(first) or _year(second)
        plain = word in MONTHS and (word not in _ALSO_WORDS or last in _BEFORE_A_MONTH)
        return Period(year, month, day) if day or year or plain else None
    if not 0 < (month := _number(word)) <= 12:
        return None
    if first in _MONTH_MARKS:
        return Period(_year(second_last), month, _day(second) if third in _DAY_MARKS else 0)
    if _year(last) and len(word) + bool(_day(first)) > 1:
        return Period(_year(last), month, _day(first))
    return None


def _in_figures(spelled: re.Match[str]) -> str:
    tens, ten, units = spelled.groups()
    value = {numeral: number for number, numeral in enumerate(_NUMERALS, 1)}
    return str(10 * value.get(tens, bool(ten)) + value.get(units, 0))


def _first_of(year: int, month: int) -> int:
    return date(min(year + month // 13, 9999), (month - 1) % 12 + 1, 1).toordinal()


def _number(word: str) -> int:
    return int(word) if len(word) < 5 and word.isdecimal() else 0


def _year(word: str) -> int:
    return number if 1900 <= (number := _number(word)) < 2200 else 0


def _day(word: str) -> int:
    number = _number(word[:-2] if word.endswith(("st", "nd", "rd", "th")) else word)
    return number if number <= 31 else 0
