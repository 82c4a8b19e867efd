"""How two cards differ. Where a container happens to keep an asset is no difference."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from tavkit.base import jsonio
from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.base.patching import Change, changes
from tavkit.cards import fields, images
from tavkit.cards.package import OWN_IMAGE, Blob, Package, digest, member_name

# A run of Latin letters or digits, a run of spaces, or one character of any other kind.
_WORD = r"[0-9A-Za-z\u00c0-\u052f']+|[ \t]+|(?s:.)"
_MOST_PAIRS = 25_000_000  # Of words to align. Past it, the lines are shown whole.


class Holdings(NamedTuple):
    """A card's pictures and files, by their content."""

    portrait: str | None
    assets: dict[str, str]  # Label: digest, or the address of one that is on the web.


def holdings(package: Package) -> Holdings:
    portrait, icon = package.portrait(), package.icon()
    found: dict[str, str] = {}
    for asset in package.assets:
        blob, uri = package.blob(asset), str(asset.get("uri"))
        is_absent = not blob and (uri == OWN_IMAGE or member_name(asset) is not None)
        if not (is_absent or (asset is icon and blob)):
            label = f"{asset.get('type')} {asset.get('name')}"
            found[label + f" #{len(found)}" * (label in found)] = digest(blob) if blob else uri
    found |= {name: digest(package.files[name]) for name in package.unlisted()}
    # Where a PNG shows a converted icon, the icon is the original.
    portrait = package.blob(icon or {}) or portrait
    return Holdings(portrait and images.fingerprint(portrait), found)


def file_differences(old: Holdings, new: Holdings) -> list[str]:
    """What `new` has, lacks or has otherwise."""
    is_other = old.portrait and new.portrait and old.portrait != new.portrait
    found = ["has another portrait"] if is_other else []
    for verb, labels in (
        ("has", [label for label in new.assets if label not in old.assets]),
        ("lacks", [label for label in old.assets if label not in new.assets]),
        ("has another", [k for k, v in new.assets.items() if old.assets.get(k, v) != v]),
    ):
        found += [f"{verb} asset {label}" for label in labels]
    return found


def differences(old: Package, new: Package) -> tuple[list[Change], list[str]]:
    """The changes to the card, and in words those to its files, which no patch can carry."""
    before, after = fields.bare(old.card), fields.bare(new.card)
    if _listing(old) == _listing(new):
        for card in (before, after):
            card["data"] = fields.without(card["data"], ["assets"])
    held = holdings(old), holdings(new)
    if held[0].portrait != held[1].portrait and _is_converted(old.portrait(), new.portrait()):
        held = held[0], held[1]._replace(portrait=held[0].portrait)
    return list(changes(before, after)), file_differences(*held)


def _is_converted(one: Blob | None, other: Blob | None) -> bool:
    """Whether two pictures give the same PNG."""
    try:
        return bool(one and other and digest(images.as_png(one)) == digest(images.as_png(other)))
    except TavError:
        return False


def _listing(package: Package) -> list[Json]:
    """The list of assets, but for the portrait and for the addresses inside the card."""
    return [
        fields.without(asset, ["uri"]) if member_name(asset) or package.blob(asset) else asset
        for asset in package.assets
        if asset is not package.icon()
    ]


def word_diff(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Yield (" ", "-" or "+", text). Lines are aligned first, which keeps long texts quick."""
    lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    for sign, before, after in _aligned(*lines):
        words = re.findall(_WORD, before), re.findall(_WORD, after)
        is_fine = sign != " " and len(words[0]) * len(words[1]) <= _MOST_PAIRS
        for mark, removed, added in _aligned(*words) if is_fine else [(sign, before, after)]:
            rows = [(" ", removed)] if mark == " " else [("-", removed), ("+", added)]
            yield from (row for row in rows if row[1])


def as_text(value: object) -> str:
    return value if isinstance(value, str) else jsonio.dumps(value, indent=True).decode()


def _aligned(old: list[str], new: list[str]) -> Iterator[tuple[str, str, str]]:
    for tag, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
        yield " " if tag == "equal" else "~", "".join(old[start:end]), "".join(new[first:last])
