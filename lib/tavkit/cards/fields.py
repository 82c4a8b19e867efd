"""The fields of a card, and the copies of them that SillyTavern keeps at the root.

`data` is the truth. A copy is never read in its place, and is brought up to date on writing.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from tavkit.base.jsonio import Json, pointer

V2 = {"spec": "chara_card_v2", "spec_version": "2.0"}
V3 = {"spec": "chara_card_v3", "spec_version": "3.0"}

V1_TEXTS = ("name", "description", "personality", "scenario", "first_mes", "mes_example")
PROSE = (*V1_TEXTS[1:], "creator_notes", "system_prompt", "post_history_instructions")
TEXTS = ("name", *PROSE, "creator", "character_version")
GREETINGS = ("alternate_greetings", "group_only_greetings")
V3_ONLY = (
    "group_only_greetings",
    "nickname",
    "creator_notes_multilingual",
    "source",
    "assets",
    "creation_date",
    "modification_date",
)
ENTRIES = "/data/character_book/entries"

# A key at the root: the path in `data` that it repeats.
COPIES: dict[str, tuple[str, ...]] = {
    **{name: (name,) for name in (*TEXTS, "tags", "alternate_greetings", "character_book")},
    "creatorcomment": ("creator_notes",),
    "talkativeness": ("extensions", "talkativeness"),
    "fav": ("extensions", "fav"),
}


def at(value: Any, *path: str) -> Any:
    """What lies at a path of keys, or None, whatever the types on the way."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def objects(value: Any) -> list[Json]:
    """The objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def entries(card: Json) -> list[Json]:
    return at(card, "data", "character_book", "entries") or []


def entry_label(entry: Json) -> str:
    """What an author calls a lore entry."""
    return str(entry.get("comment") or entry.get("name") or next(iter(entry["keys"]), ""))


def strings(value: Any, place: str = "") -> Iterator[tuple[str, str]]:
    """Yield (pointer, text) for every text in a value."""
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if item and isinstance(item, (str, dict, list)):
                yield from strings(item, place + pointer(key))


def with_data(card: Json, **fields: Any) -> Json:
    return card | {"data": card["data"] | fields}


def without(value: Json, keys: Iterable[str]) -> Json:
    unwanted = set(keys)
    return {key: item for key, item in value.items() if key not in unwanted}


def copies(card: Json) -> list[str]:
    """The root keys that repeat something in `data`."""
    return [key for key in card if key in COPIES and at(card["data"], *COPIES[key]) is not None]


def with_copies(card: Json, keys: Iterable[str]) -> Json:
    """The card with these root keys up to date. One whose original is gone is left out."""
    fresh = {key: at(card["data"], *COPIES[key]) for key in keys if key in COPIES}
    return without(card | fresh, (key for key, value in fresh.items() if value is None))


def bare(card: Json) -> Json:
    """The card as an author thinks of it: without `_source` and the copies at the root."""
    return without(card, ("_source", *copies(card)))
