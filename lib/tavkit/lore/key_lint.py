"""Lint rules for keys. How broad a key is shows when it is tried on sentences about nothing."""

import re
from collections.abc import Iterator
from functools import cached_property

from tavkit.base import javascript
from tavkit.base.protocols import JavaScript
from tavkit.lore import everyday
from tavkit.lore.entries import AND_ALL, AND_ANY, Entry
from tavkit.lore.keys import as_regex, has_edges, locate
from tavkit.lore.library import Library
from tavkit.lore.matching import MESSAGE, Haystack, Piece
from tavkit.lore.mentions import mentions
from tavkit.macros.engine import is_plain
from tavkit.scripts import regexes

Faults = Iterator[tuple[str, str]]

_BROAD = 3  # A key that matches this many everyday sentences is reported.
_SPEAKERS = ("{{char}}", "{{user}}", "<bot>", "<char>", "<user>")
_UNSPACED = "[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff]"  # Kana and Han.


class Keys:
    """What the rules need to know of a book's keys, each found out in one go."""

    def __init__(self, library: Library, entries: list[Entry], js: JavaScript) -> None:
        self.library, self.entries, self.js = library, entries, js
        self.talk = Haystack(library, [], js)
        self.lens = self.talk.lens
        for sentence in everyday.SENTENCES:
            self.talk.add(Piece(MESSAGE, 0, sentence))

    def implies(self, entry: Entry, key: str, other: str) -> bool:
        """Whether a text that matches `key` always matches `other` too."""
        lens = self.lens(entry)
        key, other = (javascript.trim(lens.spell(text)) for text in (key, other))
        if not all(map(self.library.is_indexed, (key, other))):
            return key == other
        # A key of several words may begin or end inside a longer word.
        text = f"_{key}_" if lens.whole_words and not has_edges(key) else key
        return locate(other, text, lens.whole_words) >= 0

    @cached_property
    def syntax_errors(self) -> dict[str, str | None]:
        found = {
            key: regex
            for entry in self.entries
            for _, key in _each_key(entry)
            if is_plain(key) and (regex := as_regex(key, entry))
        }
        return dict(zip(found, regexes.errors(self.js, list(found.values())), strict=True))

    @cached_property
    def talkative(self) -> set[tuple[Entry, str]]:
        """The keys that match sentences about nothing."""
        found = mentions(self.talk, self.entries)
        return {(entry, key) for entry, key, pieces in found if len(pieces) >= _BROAD}

    @cached_property
    def unspaced(self) -> list[Entry]:
        """The entries that match Chinese or Japanese keys as whole words."""
        return [
            entry
            for entry in self.entries
            if not entry.constant
            and any(map(_is_unspaced, entry.keys))
            and self.lens(entry).whole_words
        ]


def invalid_regex(entry: Entry, keys: Keys) -> Faults:
    for field, key in _each_key(entry):
        if not (written := key[:1] == "/" and re.fullmatch(r"(?s)/.+/([dgimsuvxy]*)", key)):
            continue
        if as_regex(key, entry):
            fault = keys.syntax_errors.get(key)
        elif unknown := set(written[1]) & set("dvx"):
            fault = f"SillyTavern does not take the flag {min(unknown)}"
        else:
            fault = r"a / inside it must be written \/"
        if fault:
            yield field, f"{key} is no valid regex, so it is matched as plain text: {fault}"


def broad(entry: Entry, keys: Keys) -> Faults:
    if entry.secondary_keys and entry.logic in (AND_ANY, AND_ALL):
        return
    lens = keys.lens(entry)
    distinct: dict[str, int] = {}
    for index, written in enumerate(entry.keys):
        distinct.setdefault(lens.spell(javascript.trim(written)), index)
    for key, index in distinct.items():
        field, written = f"key/{index}", entry.keys[index]
        if key.lower() in _SPEAKERS and keys.library.settings.include_names:
            yield field, f'the key "{written}" fires on every message by that speaker'
        elif key in everyday.WORDS or (entry, written) in keys.talkative:
            yield field, f'the key "{written}" fires on almost any text'
        elif not lens.whole_words and (word := everyday.word_parts().get(key)):
            yield field, f'the key "{written}" also fires inside "{word}". Set matchWholeWords'


def literal(entry: Entry, keys: Keys) -> Faults:
    """Keys that were meant as a list or a pattern."""
    for field, key in _each_key(entry):
        if key.startswith("/"):
            continue
        if comma := re.search("[，、；]", key):
            yield field, f'"{key}" is one key: SillyTavern does not split keys at {comma[0]}'
        elif re.fullmatch(r"\w[\w ]*\*|\*[\w ]*\w|\w+(\|\w+)+", key):
            yield field, f'"{key}" is matched as it stands: a pattern must be written /like this/'


def ignored(entry: Entry, keys: Keys) -> Faults:
    if any(entry.data.get("keysecondary") or ()) and not entry.secondary_keys:
        yield "selective", "its secondary keys are ignored, since it is not selective"


def whole_word_trap(entry: Entry, keys: Keys) -> Faults:
    for field, key in _each_key(entry):
        if key.startswith("/") and re.search(rf"\\b[(?:]*{_UNSPACED}|{_UNSPACED}\)*\\b", key):
            yield field, rf"{key} misses Chinese text: \b needs an ASCII letter or digit beside it"
        elif len(key) == 1 and _is_unspaced(key) and field.startswith("key/"):
            yield field, f'"{key}" also fires inside longer words: whole words do not apply to it'
    # One finding stands for all: the cause is a single setting.
    if keys.unspaced[:1] == [entry]:
        key = next(filter(_is_unspaced, entry.keys))
        yield (
            "matchWholeWords",
            f'whole-word matching misses "{key}" beside a Latin letter or digit, as in "{key}2", '
            f"and does not keep it out of longer words. Entries affected: {len(keys.unspaced)}",
        )


def _is_unspaced(key: str) -> bool:
    plain = not key.isascii() and not key.startswith("/")
    return plain and has_edges(key) and bool(re.search(_UNSPACED, key))


def _each_key(entry: Entry) -> Iterator[tuple[str, str]]:
    for field, keys in (("key", entry.keys), ("keysecondary", entry.secondary_keys)):
        yield from ((f"{field}/{index}", javascript.trim(key)) for index, key in enumerate(keys))
