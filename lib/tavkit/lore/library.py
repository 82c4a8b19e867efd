"""The entries of a scene's books, in the order of the scan, indexed once for all its turns."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from tavkit.base import javascript, shapes
from tavkit.base.errors import Finding, Report
from tavkit.base.jsonio import Json
from tavkit.lore.entries import Entry, by_order, entry_id, read_entries
from tavkit.lore.keys import KeyIndex
from tavkit.lore.settings import Settings
from tavkit.macros.engine import is_plain
from tavkit.scene import Scene, ScopedBook

WORLD = "world"  # The scope and the book of world-state facts.

# A book that is in several scopes is read once, in the first of these.
_PRECEDENCE = ("global", "chat", "persona", "character")
# By world_info_character_strategy: the scopes that are sorted together, and in which order.
_EVENLY = (("global", "character"),)
_STRATEGIES: dict[float, tuple[tuple[str, ...], ...]] = {
    1: (("character",), ("global",)),
    2: (("global",), ("character",)),
}
# What a fact takes from the entry that it replaces, beside the keys.
_INHERITED = ("scanDepth", "caseSensitive", "matchWholeWords")


class Library:
    def __init__(self, scene: Scene) -> None:
        self.settings = Settings(scene.settings)
        self.entries = _in_scan_order(_distinct(scene.books, scene.report), self.settings)
        self.replaced: set[Entry] = set()
        self.entries += self._facts(scene.world)
        # The entries that have each key as a primary one. Keys are case-folded.
        self.owners: dict[str, list[Entry]] = {}
        # Those that the index cannot rule out: constant, decorated, or with a regex or a macro.
        self.restless: list[Entry] = []
        self.deepest = 0.0
        levels = set()
        for rank, entry in enumerate(self.entries):
            entry.rank, data = rank, entry.data
            if data.get("delayUntilRecursion"):
                levels.add(entry.number("delayUntilRecursion"))
            if data.get("scanDepth"):
                self.deepest = max(self.deepest, entry.number("scanDepth"))
            if not entry.disabled:
                self._file(entry)
        self.levels = sorted(levels)
        self.index = KeyIndex(self.owners)

    def named(self, name: str) -> list[Entry]:
        """The entries with this `id`: one, unless a book repeats a uid."""
        return self._by_id.get(name, [])

    def is_indexed(self, key: str) -> bool:
        return _is_literal(key) and key.casefold() in self.owners

    @cached_property
    def _by_id(self) -> dict[str, list[Entry]]:
        found: dict[str, list[Entry]] = {}
        for entry in self.entries:
            found.setdefault(entry.id, []).append(entry)
        return found

    def _file(self, entry: Entry) -> None:
        data, owners = entry.data, self.owners
        restless = data.get("constant") or (data.get("content") or "").startswith("@@")
        for key in entry.keys:
            if key.isalnum() or _is_literal(key := javascript.trim(key)):
                owners.setdefault(key.casefold(), []).append(entry)
            else:
                restless = True
        for key in entry.secondary_keys:
            if _is_literal(key := javascript.trim(key)):
                owners.setdefault(key.casefold(), [])
        if restless:
            self.restless.append(entry)

    def _facts(self, world: list[Json]) -> list[Entry]:
        """Facts as entries. One that replaces an entry fires where that entry would have."""
        shapes.check(world, [{"replaces": {"book": str, "uid": (int, str)}}], "world")
        found = []
        for index, fact in enumerate(world):
            target = fact.get("replaces")
            replaced = self.named(entry_id(target.get("book"), target.get("uid"))) if target else []
            self.replaced.update(replaced)
            old = replaced[0] if replaced else Entry(WORLD, WORLD, "", {})
            keys = [*(fact.get("keys") or []), *old.keys]
            data = {field: old.data.get(field) for field in _INHERITED}
            data |= {"uid": fact.get("id", index), "content": fact["text"], "key": keys}
            # A standing fact must not pull the same lore into every turn.
            data |= {"constant": old.constant or not keys, "preventRecursion": not keys}
            if fact["text"]:
                found.append(Entry(WORLD, WORLD, str(index), data | {"ignoreBudget": True}))
                found[-1].fact = fact
        return found


def _is_literal(key: str) -> bool:
    """Whether a key always stands for itself, and can only match within one message or entry."""
    return bool(key) and key[0] != "/" and "\n" not in key and "\x01" not in key and is_plain(key)


def _distinct(books: Sequence[ScopedBook], report: Report) -> list[ScopedBook]:
    """SillyTavern knows a book by its name, so the last book of a name stands for all."""
    latest = {name: book for _, name, book in books}
    chosen: dict[str, ScopedBook] = {}
    for scope, name, book in sorted(books, key=lambda book: _PRECEDENCE.index(book.scope)):
        if book is not latest[name] and book["entries"] != latest[name]["entries"]:
            report(Finding("same-name", f"of two books named {name!r}, only the later is used"))
        chosen.setdefault(name, ScopedBook(scope, name, latest[name]))
    return list(chosen.values())


def _in_scan_order(books: list[ScopedBook], settings: Settings) -> list[Entry]:
    def entries(scopes: Iterable[str]) -> list[Entry]:
        chosen = (book for scope in scopes for book in books if book.scope == scope)
        return by_order(entry for book in chosen for entry in read_entries(*book))

    ranks = (("chat",), ("persona",), *_STRATEGIES.get(settings.character_strategy, _EVENLY))
    return [entry for scopes in ranks for entry in entries(scopes)]
