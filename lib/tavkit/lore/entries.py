"""An entry is read where it lies, and only when asked: most of a large book is never looked at.

A field of an unusual type means what it would mean to JavaScript, so no book is refused here.
"""

import itertools
import math
import re
from collections.abc import Iterable
from functools import cached_property, cmp_to_key
from typing import Any

from tavkit.base import javascript
from tavkit.base.jsonio import Json
from tavkit.base.text import one_line

ACTIVATE, DONT_ACTIVATE = "@@activate", "@@dont_activate"
AND_ANY, NOT_ALL, NOT_ANY, AND_ALL = range(4)

# With any of these, even a constant entry may miss a turn.
_UNSTEADY = ("group", "cooldown", "delay", "delayUntilRecursion", "triggers")
_TITLE_WIDTH = 60


class Entry:
    rank = 0  # Its place in the order of the scan.
    fact: Json | None = None  # The world-state fact that it stands for.

    def __init__(self, scope: str, book: str, slot: str, data: Json) -> None:
        self.scope, self.slot, self.data = scope, slot, data
        # An entry that was saved with its book's name keeps it, whichever book it is in now.
        self.book = book if "world" not in data else javascript.string(data["world"])

    @property
    def uid(self) -> Any:
        return self.data["uid"]

    @property
    def id(self) -> str:
        """Entries that share this count as one."""
        return entry_id(self.book, self.uid)

    @property
    def name(self) -> str:
        """How a sentence names it."""
        return f'entry {self.uid} "{self.title}"'

    @cached_property
    def label(self) -> str:
        """How an error names it."""
        return f"{self.name} of {self.book}"

    @cached_property
    def title(self) -> str:
        names = (str(self.data.get("comment") or ""), ", ".join(self.keys), self.content)
        return one_line(next(filter(str.strip, names), ""), _TITLE_WIDTH)

    @property
    def keys(self) -> list[str]:
        return self.data.get("key") or []

    @property
    def secondary_keys(self) -> list[str]:
        """Those that count: an entry that is not selective has none."""
        return (self.data.get("selective") and self.data.get("keysecondary")) or []

    @property
    def logic(self) -> Any:
        return self.get("selectiveLogic", AND_ANY)

    @property
    def disabled(self) -> bool:
        return bool(self.data.get("disable")) and self.number("disable") == 1

    @property
    def content(self) -> str:
        """Its text without the decorators, and with macros unexpanded."""
        return self._parts[1]

    @property
    def decorators(self) -> list[str]:
        return self._parts[0]

    @property
    def groups(self) -> list[str]:
        names = javascript.string(self.data.get("group") or "")
        return [name for name in re.split(f",[{javascript.WHITESPACE}]*", names) if name]

    @property
    def chance(self) -> float:
        """The percentage of rolls that it passes."""
        return self.number("probability") if self.data.get("useProbability") else 100

    @property
    def constant(self) -> bool:
        """Whether it needs no key."""
        wanted = bool(self.data.get("constant")) and DONT_ACTIVATE not in self.decorators
        return wanted or ACTIVATE in self.decorators

    @property
    def steady(self) -> bool:
        """Whether, having fired, it will do so on every turn that has room for it."""
        return self.constant and self.chance >= 100 and not any(map(self.data.get, _UNSTEADY))

    def get(self, field: str, default: Any) -> Any:
        value = self.data.get(field)
        return default if value is None else value

    def number(self, field: str, default: float = 0) -> float:
        value = self.get(field, default)
        return value if type(value) is int and abs(value) < 2**53 else javascript.number(value)

    def whole(self, field: str) -> int | None:
        number = self.number(field, math.nan)
        return int(number) if math.isfinite(number) else None

    def reference(self) -> Json:
        return {"book": self.book, "uid": self.uid, "title": self.title}

    @cached_property
    def fingerprint(self) -> int:
        """The hash by which SillyTavern's timers know it."""
        seen = {"uid": self.uid, "world": self.book} | self.data
        seen |= {"decorators": self.decorators, "content": self.content}
        return javascript.string_hash(javascript.stringify(seen))

    @cached_property
    def _parts(self) -> tuple[list[str], str]:
        return _split_decorators(self.data.get("content") or "")


def entry_id(book: str, uid: Any) -> str:
    return f"{book}.{uid}"


def read_entries(scope: str, name: str, book: Json) -> list[Entry]:
    rows = book["entries"]
    return [Entry(scope, name, slot, rows[slot]) for slot in javascript.ordered_keys(rows)]


def by_order(entries: Iterable[Entry]) -> list[Entry]:
    """Highest `order` first. An entry that has none ties with every other."""
    rows = list(entries)
    if all(type(entry.data.get("order")) is int for entry in rows):
        return sorted(rows, key=lambda entry: -entry.data["order"])
    orders = {e: e.number("order") if "order" in e.data else math.nan for e in rows}

    def compare(one: Entry, other: Entry) -> int:
        return (orders[one] < orders[other]) - (orders[one] > orders[other])

    return sorted(rows, key=cmp_to_key(compare))


def _split_decorators(content: str) -> tuple[list[str], str]:
    """Leading @@ lines are decorators. An @@@ line counts only after one that was not known."""
    if not content.startswith("@@"):
        return [], content
    lines = content.split("\n")
    head = list(itertools.takewhile(lambda line: line.startswith("@@"), lines))
    known: list[str] = []
    wanting = False
    for line in head:
        is_fallback = line.startswith("@@@")
        if wanting or not is_fallback:
            name = line[is_fallback:]
            wanting = not name.startswith((ACTIVATE, DONT_ACTIVATE))
            known += [] if wanting else [name]
    # Content that is nothing but decorators is kept whole.
    return known, "\n".join(lines[len(head) :] or lines)
