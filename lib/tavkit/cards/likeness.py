"""What makes two cards the same work, or two versions of one.

Copies have equal authored content. Versions share most of their prose, by MinHash over stretches
of 16 bytes, which needs no knowledge of the language. A shared lorebook makes no version.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tavkit.base import jsonio
from tavkit.base.errors import ignore
from tavkit.base.jsonio import Json
from tavkit.cards import fields
from tavkit.formats.character_book import from_character_book, to_character_book

Sketch = NDArray[np.uint64]

# What apps write into a card by themselves.
_BOOKKEEPING = ("assets", "creation_date", "modification_date", "source")
_ENTRY_BOOKKEEPING = ("id", "use_regex")
_BLANK_BOOK = to_character_book(from_character_book({"entries": [{}]}, ignore))
_DEFAULTS: Json = _BLANK_BOOK["entries"][0]["extensions"]
_OWN_PROSE = (*fields.V1_TEXTS[1:], *fields.GREETINGS)
_LEAST_PROSE = 100  # Characters. A card with less is known by its lorebook.

_BINS, _BAND = 128, 4
_EDGES = np.arange(_BINS, dtype=np.uint64) * np.uint64(2**64 // _BINS)
_MIX = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_MOST_RIVALS = 16  # In one bucket, so that boilerplate cannot make the work quadratic.


def authored(card: Json) -> Json:
    """What the author wrote, without what containers and apps add, drop or respell."""
    data: Json = _pruned(fields.without(card["data"], _BOOKKEEPING))
    if extensions := data.pop("extensions", None):
        is_unset = {
            "fav": True,
            "world": "character_book" in data,
            "talkativeness": extensions.get("talkativeness") in (0.5, "0.5"),
            "depth_prompt": not fields.at(extensions, "depth_prompt", "prompt"),
        }
        if kept := fields.without(extensions, filter(is_unset.get, is_unset)):
            data["extensions"] = kept
    for entry in fields.entries({"data": data}):
        _drop_defaults(entry)
    return data


def _drop_defaults(entry: Json) -> None:
    """SillyTavern spells out every setting of an entry that has been through its editor."""
    given = entry.pop("extensions", {})
    is_before = entry.pop("position", None) == "before_char"
    entry["position"] = given.pop("position", int(not is_before))
    is_selective = entry.get("selective") and "secondary_keys" in entry
    is_unset = {"constant": not entry.get("constant"), "selective": not is_selective}
    for key in (*_ENTRY_BOOKKEEPING, *filter(is_unset.get, is_unset)):
        entry.pop(key, None)
    given.pop("display_index", None)
    if kept := {key: value for key, value in given.items() if value != _DEFAULTS.get(key)}:
        entry["extensions"] = kept


def content_key(content: Json) -> bytes:
    return hashlib.sha256(jsonio.dumps(content, sort_keys=True)).digest()


def age_key(card: Json, content: Json) -> tuple[Any, ...]:
    """Larger for a later version: by its version number, then its date, then its length."""
    data = card["data"]
    version = [int(part) for part in re.findall("[0-9]{1,18}", data["character_version"])]
    date = data.get("modification_date")
    return version, date if isinstance(date, (int, float)) else 0, len(jsonio.dumps(content))


def sketch(card: Json) -> Sketch:
    """The least hash in each of 128 ranges. Two texts agree in about their share of stretches."""
    texts = [text for key in _OWN_PROSE for _, text in fields.strings(card["data"][key])]
    if sum(map(len, texts)) < _LEAST_PROSE:
        texts += [card["data"]["name"], *(entry["content"] for entry in fields.entries(card))]
    data = b" ".join(" ".join(texts).lower().encode("utf-8", "replace").split()).ljust(16)
    halves = np.ndarray((len(data) - 7,), "<u8", data, strides=(1,)) * _MIX[0]
    halves ^= halves >> np.uint64(29)
    hashes = np.sort((halves[:-8] * _MIX[1] + halves[8:]) * _MIX[0])
    return hashes[np.searchsorted(hashes, _EDGES) % len(hashes)]


def similarity(one: Sketch, other: Sketch) -> float:
    return int(np.count_nonzero(one == other)) / _BINS


def families(cards: Sequence[tuple[str, Sketch]], least: float) -> list[list[int]]:
    """Group (name, sketch) rows, newest first. Each joins the earlier head that it is most like.

    Under another name a card has to be halfway from `least` to identical, because unrelated cards
    are often made from one template.
    """
    groups: dict[int, list[int]] = {}
    buckets: dict[bytes | str, list[int]] = defaultdict(list)
    for index, (name, own) in enumerate(cards):
        raw, width = own.tobytes(), _BAND * own.itemsize
        keys: list[bytes | str] = [
            name,
            *(raw[at : at + width] for at in range(0, len(raw), width)),
        ]
        rivals = sorted({head for key in keys for head in buckets.get(key, ())})
        alike = [
            (score, -head)
            for head in rivals
            if (score := similarity(own, cards[head][1]))
            >= (least if cards[head][0] == name else (1 + least) / 2)
        ]
        if alike:
            groups[-max(alike)[1]].append(index)
            continue
        groups[index] = [index]
        for key in keys:
            buckets[key] = [*buckets[key][1 - _MOST_RIVALS :], index]
    return list(groups.values())


def _pruned(value: Any) -> Any:
    """Without empty fields, and with one spelling for line ends."""
    if isinstance(value, str):
        return value.replace("\r\n", "\n")
    if isinstance(value, list):
        return list(map(_pruned, value))
    if isinstance(value, dict):
        pairs = ((key, _pruned(item)) for key, item in value.items())
        return {key: item for key, item in pairs if item not in ("", None, [], {})}
    return value
