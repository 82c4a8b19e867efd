"""A card as a folder: card.yaml, with each long text in a Markdown file that it points to.

`join(split(card))` is the same card. A text that a file cannot hold exactly stays in the YAML.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json, pointer
from tavkit.base.text import decode
from tavkit.cards import fields
from tavkit.cards.names import Names, slug

INDEX, FILES, PORTRAIT = "card.yaml", "files", "portrait"
MARK = "_unpacked"
# Where `split` puts texts.
TEXT_FILES = (
    *(f"{key}.md" for key in fields.PROSE),
    *(f"{folder}/*.md" for folder in (*fields.GREETINGS, "lore", "texts")),
)
_FILE = "$file"
_LONG = 400  # Characters, for a text that has no file by right.
_NOT_FOR_A_FILE = "^\ufeff|[\0\ud800-\udfff]"


def split(card: Json, known: Json | None = None) -> tuple[Json, dict[str, bytes]]:
    """The index and the text files of a card.

    With `known`, the index and texts of an earlier state, texts stay in the files that they have.
    """
    body = fields.bare(card)
    texts = dict(fields.strings(body))
    before = known or {}
    paths = _kept_paths(texts, before)
    names = Names(INDEX, *paths.values())
    wished = _wished_paths(card)
    files = {}

    def moved(value: Any, place: str) -> Any:
        if isinstance(value, list):
            return [moved(item, place + pointer(index)) for index, item in enumerate(value)]
        if isinstance(value, dict):
            return {_escaped(key): moved(item, place + pointer(key)) for key, item in value.items()}
        if not isinstance(value, str) or re.search(_NOT_FOR_A_FILE, value):
            return value
        is_long = len(value) >= _LONG and not value.startswith("data:")
        if not (is_long or place in paths or place in wished):
            return value
        other = f"texts/{slug(place.removeprefix('/data').replace('/extensions', ''))}.md"
        path = paths.get(place) or names.claim(wished.get(place, other))
        newline = _newline(value)
        files[path] = (
            (value.replace("\r\n", "\n") if newline == "crlf" else value) + "\n"
        ).encode()
        return {_FILE: path} | ({"newline": newline} if newline else {})

    return {MARK: {"root_copies": fields.copies(card)}} | moved(body, ""), files


def join(index: Json, read: Callable[[str], bytes]) -> tuple[Json, Json]:
    """The card of an index, and the (path, text) at each place that points to a file."""
    known: Json = {}

    def filled(value: Any, place: str) -> Any:
        if isinstance(value, list):
            return [filled(item, place + pointer(number)) for number, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        if _FILE not in value:
            return {
                _unescaped(key): filled(item, place + pointer(_unescaped(key)))
                for key, item in value.items()
            }
        if not isinstance(path := value[_FILE], str):
            raise TavError(f"{_FILE} must be a path", place=place)
        known[place] = path, _text(read(path), value.get("newline"), path)
        return known[place][1]

    card = filled(fields.without(index, [MARK]), "")
    copies = fields.at(index, MARK, "root_copies")
    if isinstance(copies, list) and "data" in card:
        card = fields.with_copies(card, map(str, copies))
    return card, known


def _wished_paths(card: Json) -> dict[str, str]:
    def rows() -> Iterator[tuple[str, str]]:
        data = card["data"]
        yield from ((f"/data/{key}", f"{key}.md") for key in fields.PROSE if data[key])
        for key in fields.GREETINGS:
            yield from ((f"/data/{key}/{n}", f"{key}/{n + 1:02}.md") for n in range(len(data[key])))
        for index, entry in enumerate(fields.entries(card)):
            name = slug(fields.entry_label(entry) or "entry")
            yield f"{fields.ENTRIES}/{index}/content", f"lore/{name}.md"

    return dict(rows())


def _kept_paths(texts: dict[str, str], known: Json) -> dict[str, str]:
    """A text keeps its file when it moves, and a place keeps its file when its text changes."""
    paths = {place: path for place, (path, text) in known.items() if texts.get(place, "") == text}
    used = set(paths.values())
    moved = {text: path for path, text in known.values() if path not in used}
    for place, text in texts.items():
        if place not in paths and text in moved:
            paths[place] = moved.pop(text)
    used = set(paths.values())
    for place, (path, _) in known.items():
        if place not in paths and path not in used:
            paths[place] = path
            used.add(path)
    return paths


def _newline(text: str) -> str:
    """Files have LF, whatever git or an editor makes of it, unless the text mixes line ends."""
    if "\r" not in text:
        return ""
    return "crlf" if text.count("\r") == text.count("\n") == text.count("\r\n") else "exact"


def _text(data: bytes, newline: Any, path: str) -> str:
    try:
        text = decode(data)
    except TavError as error:
        raise error.inside(path) from None
    if newline == "exact":
        return text.removesuffix("\n")
    text = text.replace("\r\n", "\n").removesuffix("\n")
    return text.replace("\n", "\r\n") if newline == "crlf" else text


# A key of the card's own that reads like ours gets one more dollar sign.


def _escaped(key: str) -> str:
    return f"${key}" if re.fullmatch(r"\$+file|\$*_unpacked", key) else key


def _unescaped(key: str) -> str:
    return key[1:] if re.fullmatch(r"\$\$+file|\$+_unpacked", key) else key
