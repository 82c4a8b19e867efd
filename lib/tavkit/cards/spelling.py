"""Unquoted text stays as it was typed: version `1.10` is not 1.1, and the key `007` is not 7.

YAML and `--set` guess a value's type from its looks. Where a card has text, that guess is undone.
"""

import re
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any

from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json, pointer
from tavkit.cards import fields, repair
from tavkit.cards.convert import FLAT_NAMES, LATER_NAMES

Path = tuple[Any, ...]  # Keys and indexes.


def _texts_of(shape: repair.Shape) -> str:
    return "|".join(key for key, field in shape.items() if str in (field.kind, field.items))


_IN_DATA = rf"(/({_texts_of(repair.DATA)})|/character_book/entries/\d+/({_texts_of(repair.ENTRY)}))"
_TEXT_PLACE = rf"/data{_IN_DATA}(/\d+|/-)?"
_FLAT_FIELDS = {name: field for field, row in (FLAT_NAMES | LATER_NAMES).items() for name in row}


def holds_text(*path: object) -> bool:
    """Whether a card has a text, or a list of texts, at this path."""
    return bool(re.fullmatch(_TEXT_PLACE, pointer(*path)))


def from_yaml(text: bytes | str) -> list[Any]:
    """The documents of a YAML text, read as cards."""
    from tavkit.base import yamlio

    documents = yamlio.load_all(text)
    guessed = [
        (number, *path)
        for number, document in enumerate(documents)
        for path in _numbers(document)
        if path and holds_text(*_in_v3(document, path))
    ]
    as_typed = yamlio.load_all(text, plain=str) if guessed else []
    for *path, last in guessed:
        holder, typed = (reduce(getitem, path, side) for side in (documents, as_typed))
        holder[last] = typed[last]
    return documents


def one_from_yaml(text: bytes | str) -> Json:
    documents = from_yaml(text)
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise TavError("is not a card: a card is one object with named fields")
    return documents[0]


def _in_v3(document: Any, path: Path) -> Path:
    is_flat = not isinstance(fields.at(document, "data"), dict)
    return ("data", _FLAT_FIELDS.get(str(path[0]), ""), *path[1:]) if is_flat else path


def _numbers(value: Any, path: Path = ()) -> Iterator[Path]:
    """The paths of the numbers and truth values."""
    if isinstance(value, (int, float)):
        yield path
    elif isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _numbers(item, (*path, key))
