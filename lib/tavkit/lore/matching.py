"""The text that a scan searches, kept as the pieces that it came from.

SillyTavern joins messages, card fields, notes and fired entries into one string for each entry,
and searches it for each key. Here each piece passes through the key index once, and a literal key
is looked for only in the pieces that may hold it. Only other keys need the joined string.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from tavkit.base import javascript, limits
from tavkit.base.jsonio import Json
from tavkit.base.protocols import JavaScript
from tavkit.lore.entries import Entry
from tavkit.lore.keys import as_regex, locate
from tavkit.lore.library import Library
from tavkit.macros.engine import is_plain
from tavkit.scripts import regexes

MESSAGE, FIELD, NOTE, ENTRY = "message", "field", "note", "entry"
# An entry's flag, and the card field that it adds to the text.
SOURCES = {
    "matchPersonaDescription": "persona",
    "matchCharacterDescription": "description",
    "matchCharacterPersonality": "personality",
    "matchCharacterDepthPrompt": "depth_prompt",
    "matchScenario": "scenario",
    "matchCreatorNotes": "creator_notes",
}

JOINT = "\n\x01"  # Before each piece. Regex keys use \x01 to stay within one message.


class Piece:
    """`origin` is a message's index in the chat, the name of a field or note, or an `Entry`."""

    def __init__(self, kind: str, origin: int | str | Entry, text: str, depth: int = 0) -> None:
        self.kind, self.origin, self.text, self.depth = kind, origin, text, depth
        self.lowered = text.lower()
        self.joint = JOINT


class Lens(NamedTuple):
    """Which pieces an entry sees, and how it compares keys."""

    depth: int
    fields: tuple[str, ...]
    recursion: bool
    case_sensitive: bool
    whole_words: bool

    def shows(self, piece: Piece) -> bool:
        if piece.kind == FIELD:
            return self.depth > 0 and piece.origin in self.fields
        # At depth 0 nothing is seen, not even notes and entries.
        return piece.depth < self.depth and (self.recursion or piece.kind != ENTRY)

    def spell(self, key: str) -> str:
        return key if self.case_sensitive else key.lower()

    def text_of(self, piece: Piece) -> str:
        return piece.text if self.case_sensitive else piece.lowered

    def finds(self, key: str, piece: Piece) -> bool:
        """Whether a plain key matches within a piece."""
        spelled, text = self.spell(key), self.text_of(piece)
        return self.shows(piece) and locate(spelled, text, self.whole_words) >= 0

    def for_regex(self) -> "Lens":
        """A regex has its own flags, and sees the text as it is."""
        return self._replace(case_sensitive=True, whole_words=False)


class Haystack:
    def __init__(self, library: Library, history: Sequence[Json], js: JavaScript) -> None:
        self.library, self.history, self.js = library, history, js
        self.depth = library.settings.depth
        self.recursion = True
        self.woken: list[Entry] = []  # Grows by the entries with a primary key that may be here.
        self.entries: set[Entry] = set()  # Those whose text is here.
        self._pieces: dict[str, list[Piece]] = {MESSAGE: [], FIELD: [], NOTE: [], ENTRY: []}
        self._holders: dict[str, list[Piece]] = {}
        self._folded = ""  # All the pieces, case-folded, once a key outside the index needs them.
        self._joined: dict[Lens, str] = {}
        self._regex_offsets: dict[tuple[str, Lens], int] = {}
        self.read_messages(max(self.depth, library.deepest))

    def read_messages(self, depth: float) -> None:
        count = len(self.history)
        for back in range(len(self._pieces[MESSAGE]), int(min(depth, limits.SCAN_MESSAGES, count))):
            message = self.history[count - 1 - back]
            name = f"{message.get('name') or ''}: " if self.library.settings.include_names else ""
            self.add(Piece(MESSAGE, message["index"], javascript.trim(name + message["mes"]), back))

    def deepen(self) -> None:
        self.depth += 1
        self.read_messages(self.depth)

    def add_entries(self, contents: Iterable[tuple[Entry, str]]) -> None:
        """Add the entries of one step. Between them stands only a line break."""
        for index, (entry, text) in enumerate(contents):
            piece = Piece(ENTRY, entry, text)
            piece.joint = "\n" if index else JOINT
            self.add(piece)
            self.entries.add(entry)

    def add(self, piece: Piece) -> None:
        self._pieces[piece.kind].append(piece)
        self._folded = ""
        self._joined.clear()
        self._regex_offsets.clear()
        for key in self.library.index.keys_in(piece.text):
            if key not in self._holders:
                self.woken += self.library.owners[key]
            self._holders.setdefault(key, []).append(piece)

    def lens(self, entry: Entry) -> Lens:
        settings, depth = self.library.settings, entry.number("scanDepth", self.depth)
        return Lens(
            int(min(depth, limits.SCAN_MESSAGES)) if depth > 0 else 0,
            tuple(field for flag, field in SOURCES.items() if entry.data.get(flag)),
            self.recursion,
            bool(entry.get("caseSensitive", settings.case_sensitive)),
            bool(entry.get("matchWholeWords", settings.match_whole_words)),
        )

    def pieces(self) -> list[Piece]:
        return [piece for kind in self._pieces.values() for piece in kind]

    def holders(self, key: str) -> list[Piece]:
        """The pieces that may hold a key as plain text. For most keys that is none."""
        if self.library.is_indexed(key):
            return self._holders.get(key.casefold(), [])
        self._folded = self._folded or "".join(piece.text for piece in self.pieces()).casefold()
        return self.pieces() if key.casefold() in self._folded else []

    def find(self, key: str, entry: Entry, lens: Lens) -> Piece | None:
        """A piece in which the key matches. Its macros have been expanded."""
        if self.library.is_indexed(key):
            return next((piece for piece in self.holders(key) if lens.finds(key, piece)), None)
        if regex := as_regex(key, entry):
            job = key, lens.for_regex()
            self._run_regexes({job: regex})
            if (offset := self._regex_offsets[job]) >= 0:
                return self._piece_at(offset, lens.for_regex())
        offset = locate(lens.spell(key), self._text(lens), lens.whole_words)
        if offset < 0 or (regex and not regexes.errors(self.js, [regex])[0]):
            return None
        return self._piece_at(offset, lens)

    def prepare(self, entries: Iterable[Entry], **changes: Any) -> None:
        """Run together the regex keys of entries that are about to be judged."""
        self._run_regexes(
            {
                (key, self.lens(entry)._replace(**changes).for_regex()): regex
                for entry in entries
                for key in map(javascript.trim, entry.keys + entry.secondary_keys)
                if key[:1] == "/" and is_plain(key) and (regex := as_regex(key, entry))
            }
        )

    def _run_regexes(self, wanted: dict[tuple[str, Lens], regexes.Regex]) -> None:
        if not (jobs := [job for job in wanted if job not in self._regex_offsets]):
            return
        texts: dict[str, int] = {}
        pairs = [
            (index, texts.setdefault(self._text(lens), len(texts)))
            for index, (_, lens) in enumerate(jobs)
        ]
        found = regexes.search(self.js, [wanted[job] for job in jobs], list(texts), pairs)
        for job, match in zip(jobs, found, strict=True):
            self._regex_offsets[job] = match[0] if match else -1

    def _text(self, lens: Lens) -> str:
        if lens not in self._joined:
            self._joined[lens] = "".join(text for _, text in self._spans(lens))[1:]
        return self._joined[lens]

    def _piece_at(self, offset: int, lens: Lens) -> Piece:
        end = -1  # The string starts after the first line break.
        for piece, text in self._spans(lens):
            if offset < (end := end + len(text)):
                return piece
        return _NO_MESSAGE

    def _spans(self, lens: Lens) -> Iterator[tuple[Piece, str]]:
        for pieces in ([] if self.history else [_NO_MESSAGE], *self._pieces.values()):
            for piece in filter(lens.shows, pieces):
                yield piece, piece.joint + lens.text_of(piece)


# Stands in for the messages of an empty chat, and is where a key matches the empty text.
_NO_MESSAGE = Piece(NOTE, "empty text", "")
