"""Lorebook entries that a title or a decorator gives a job of their own."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from tavkit.lore.entries import Entry
from tavkit.scene import Scene, ScopedBook
from tavkit.templates.settings import setting

GENERATE, RENDER, INJECT = "generate", "render", "inject"
INITIAL, INITVAR = "initial", "initvar"

# Decorators that do what a title does: the job, and where.
_AS_TITLES = {
    "@@generate_before": (GENERATE, "BEFORE"),
    "@@generate_after": (GENERATE, "AFTER"),
    "@@render_before": (RENDER, "BEFORE"),
    "@@render_after": (RENDER, "AFTER"),
    "@@initial_variables": (INITIAL, ""),
}
DECORATORS = frozenset(_AS_TITLES) | {
    *("@@if", "@@preprocessing", "@@private", "@@always_enabled", "@@iframe"),
    *("@@preload", "@@only_preload", "@@dont_preload", "@@message_formatting"),
}
_TITLES = (
    r"\s*(?:\[GENERATE:(?P<generate>(?:-?[0-9]{1,9}:)?(?:BEFORE|AFTER)(?=\])|REGEX:.*(?=\]))"
    r"|\[RENDER:(?P<render>BEFORE|AFTER)\]|@INJECT(?P<inject>.*)|\[InitialVariables\](?P<initial>))"
)
_TITLE_WORDS = r"\[(?:GENERATE|RENDER|InitialV|(?i:initvar))|@INJECT"


class Source(NamedTuple):
    """A text to run, with its name for errors. `line` is where it starts in what is so named."""

    label: str
    text: str
    line: int = 1


class Scripted:
    """An entry as templates read it. `where` is the rest of a special title."""

    def __init__(self, entry: Entry, book: str) -> None:
        self.entry, self.book = entry, book
        content: str = entry.data.get("content") or ""
        lines = content.split("\n") if content.startswith("@@") else []
        self.head = list(takewhile(lambda line: line.startswith("@@"), lines))
        self.body = "\n".join(lines[len(self.head) :]) if self.head else content
        words = (line.strip().partition(" ") for line in self.head)
        self.decorators = {name: argument.strip() for name, _, argument in words}
        title = str(entry.data.get("comment") or "")
        self.job, self.where = "", ""
        if "[initvar]" in title.lower():
            self.job = INITVAR
        elif title.lstrip().startswith(("[", "@")) and (found := re.match(_TITLES, title)):
            self.job, self.where = str(found.lastgroup), found[str(found.lastgroup)]
        for name in sorted(_AS_TITLES.keys() & self.decorators.keys()):
            self.job, self.where = _AS_TITLES[name]

    @property
    def source(self) -> Source:
        return Source(self.entry.label, self.body, len(self.head) + 1)

    @property
    def test(self) -> str:
        """The expression of its `@@if`, fit to stand in brackets."""
        test = self.decorators.get("@@if", "").rstrip(";")
        return test + "\n" * ("//" in test)

    @property
    def condition(self) -> Source | None:
        """Its `@@if`, as a template that prints true or false."""
        if not (test := self.test):
            return None
        line = 1 + [line.partition(" ")[0] for line in self.head].index("@@if")
        return Source(self.entry.label, f"<%- !!({test}) %>", line)

    def runs(self, which: str) -> bool:
        """Whether it does its job, under a value of the setting `template_entries`."""
        if self.job == INITVAR or "@@always_enabled" in self.decorators or which == "all":
            return True
        return self.entry.disabled == (which == "disabled")


def is_special(entry: Entry) -> bool:
    """Whether it has a use even when it is disabled or has no keys."""
    scripted = Scripted(entry, entry.book)
    return bool(scripted.job or DECORATORS & scripted.decorators.keys())


def in_order(entries: Iterable[Scripted]) -> list[Scripted]:
    return sorted(entries, key=lambda one: one.entry.whole("order") or 0)


def books_by_name(scene: Scene) -> dict[str, ScopedBook]:
    """A book that is attached twice counts once."""
    return {book.name: book for book in scene.books}


def every_entry(scene: Scene, sign: str) -> Iterator[Scripted]:
    """The entries of the scene's books whose content holds `sign`."""
    for scope, name, book in books_by_name(scene).values():
        for slot, data in book["entries"].items():
            if sign in (data.get("content") or ""):
                yield Scripted(Entry(scope, name, slot, data), name)


class Survey:
    """A scene's special entries, from one quick pass: most books have none."""

    def __init__(self, scene: Scene) -> None:
        self.on: bool = setting(scene, "templates")
        self.which: str = setting(scene, "template_entries")
        self.entries: list[Scripted] = []
        for scope, name, book in books_by_name(scene).values() if self.on else ():
            for slot, data in book["entries"].items():
                title, content = data.get("comment"), data.get("content") or ""
                marked = type(title) is str and ("[" in title or "@" in title)
                may_be = content.startswith("@@") or (marked and re.search(_TITLE_WORDS, title))
                if may_be and is_special(entry := Entry(scope, name, slot, data)):
                    self.entries.append(Scripted(entry, name))

    def doing(self, job: str) -> list[Scripted]:
        return [one for one in self.entries if one.job == job and one.runs(self.which)]
