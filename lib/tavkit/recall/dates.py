"""The days that a query speaks of, in English, Chinese, Japanese, Korean or figures."""

import math
import re
from collections.abc import Iterator
from datetime import date
from functools import cache
from itertools import chain, pairwise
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
_NUMERALS = "〇一二三四五六七八九"
_SPELLED = f"[{_NUMERALS}零]{{4}}(?=年)|([二三]?十[{_NUMERALS}]?|[{_NUMERALS}两兩])(?=[月日号號天])"
_COUNTS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7}
_DAYS_AGO = (("day", "ago"), ("days", "ago"), ("天", "前"), ("日", "前"), ("일", "전"))
# How many days ago a phrase starts and ends. A phrase comes before any that is a part of it.
_RELATIVE = {
    (2, 2): ("day before yesterday", "前天", "一昨日", "おととい", "그저께"),
    (1, 1): ("yesterday", "last night", "昨天", "昨晚", "昨夜", "昨日", "きのう", "어제", "어젯밤"),
    (13, 1): ("last week", "上周", "上週", "上个星期", "上星期", "先週", "지난주", "지난 주"),
}
_LAST_MONTH = ("last month", "上个月", "上個月", "先月", "지난달", "지난 달")
_FADE_DAYS = 7  # An event is told in the days after it, and less often in those before.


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
    figures = text if text.isascii() else re.sub(_SPELLED, _in_figures, text)
    said = words(figures)
    padded = ["", "", *said, "", "", ""]
    found = [p for at in range(len(said)) if (p := _period_at(padded[at : at + 6]))]
    named = {period.year for period in found}
    found += [Period(year) for word in said if (year := _year(word)) and year not in named]
    return found + list(_relative(text.lower(), said, today))


@cache
def date_words() -> frozenset[str]:
    """The words that a date is made of, besides figures."""
    phrases = chain(*_RELATIVE.values(), *_DAYS_AGO, _LAST_MONTH, _MONTH_MARKS, _DAY_MARKS)
    return frozenset((*_MONTH_NUMBERS, *_COUNTS, *_NUMERALS, *"年十년", *words(" ".join(phrases))))


def _relative(text: str, said: list[str], today: date) -> Iterator[Period]:
    def days_ago(start: int, end: int) -> Period:
        first = date.fromordinal(max(1, today.toordinal() - start))
        return Period(first.year, first.month, first.day, start - end + 1)

    for span, phrases in _RELATIVE.items():
        for phrase in filter(text.__contains__, phrases):
            text = text.replace(phrase, " ")
            yield days_ago(*span)
    if any(phrase in text for phrase in _LAST_MONTH):
        yield days_ago(today.day, today.day)._replace(day=0)
    for word, unit in zip(said, pairwise(said[1:]), strict=False):
        if unit in _DAYS_AGO and (count := _number(word) or _COUNTS.get(word)):
            yield days_ago(count, count)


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
        return Period(_year(last), month, _day(first.partition("t")[0]) or _day(first))
    return None


def _in_figures(spelled: re.Match[str]) -> str:
    digits = spelled[0].translate(str.maketrans(_NUMERALS + "零两兩", "0123456789022"))
    tens, ten, units = digits.partition("十")
    return f"{tens or 1}{units or 0}" if ten else digits


def _first_of(year: int, month: int) -> int:
    return date(min(year + month // 13, 9999), (month - 1) % 12 + 1, 1).toordinal()


def _number(word: str) -> int:
    return int(word) if len(word) < 5 and word.isdecimal() else 0


def _year(word: str) -> int:
    return number if 1900 <= (number := _number(word)) < 2200 else 0


def _day(word: str) -> int:
    number = _number(word[:-2] if word.endswith(("st", "nd", "rd", "th")) else word)
    return number if number <= 31 else 0
