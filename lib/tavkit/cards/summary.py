"""A card at a glance, and a card in full as lines that a text diff can work on."""

import re
from collections.abc import Iterator
from typing import Any

from tavkit.base import jsonio
from tavkit.base.jsonio import Json
from tavkit.cards import fields
from tavkit.cards.fields import at
from tavkit.cards.package import Blob, Package, digest

# What a card uses: the pattern that shows it in a text.
_IN_TEXT = {
    "EJS": r"<%",
    "MVU": r"(?i)\[initvar\]|<updatevariable>",
    "HTML": r"(?i)<(?:div|span|style|img|html|body|table|details|button|iframe|br|p)[ />\n]",
    "JavaScript": r"(?i)<script[ >]",
    "variables": r"(?i)\{\{(?:get|set|add|inc|dec)(?:global)?var:",
    "decorators": r"\A@@\w",
}
# What a card uses: where it stands in `extensions`.
_IN_EXTENSIONS: dict[str, list[tuple[str, ...]]] = {
    "regex scripts": [("regex_scripts",), ("risuai", "customScripts")],
    "Tavern Helper scripts": [("tavern_helper", "scripts"), ("TavernHelper_scripts",)],
    "Risu triggers": [("risuai", "triggerscript")],
    "depth prompt": [("depth_prompt", "prompt")],
}
_SIZED = (*fields.PROSE, *fields.GREETINGS, "character_book", "extensions")


def summary(package: Package) -> Json:
    """Sizes count characters. That of the book counts the content of its entries."""
    data, entries = package.card["data"], fields.entries(package.card)
    texts = data | {"character_book": [entry["content"] for entry in entries]}
    sizes = {key: sum(len(text) for _, text in fields.strings(texts[key])) for key in _SIZED}
    return {
        **{key: data[key] for key in ("name", "creator", "character_version", "tags")},
        **{key: package.card["_source"].get(key) for key in ("path", "container", "spec")},
        "sizes": {key: size for key, size in sizes.items() if size},
        "greetings": bool(data["first_mes"]) + sum(len(data[key]) for key in fields.GREETINGS),
        "entries": len(entries),
        "enabled_entries": sum(bool(entry.get("enabled")) for entry in entries),
        "constant_entries": sum(bool(entry.get("constant")) for entry in entries),
        "portrait": package.portrait() is not None,
        "assets": len(package.assets),
        "uses": uses(package),
    }


def uses(package: Package) -> list[str]:
    data = package.card["data"]
    texts = [text for _, text in fields.strings(fields.without(data, ["assets"]))]
    found = [
        name
        for name, paths in _IN_EXTENSIONS.items()
        if any(at(data["extensions"], *path) for path in paths)
    ]
    if "module.risum" in package.files:
        found.append("Risu module")
    return found + [
        name for name, mark in _IN_TEXT.items() if any(map(re.compile(mark).search, texts))
    ]


def in_full(package: Package) -> str:
    """Every value, and the digest of every file. Nothing in it depends on the card's path."""
    blobs = ({"portrait": package.image} if package.image else {}) | package.files
    digests = {name: short_digest(blob) for name, blob in blobs.items()}
    lines = [*_outline(fields.bare(package.card), ""), *_outline({"files": digests}, "")]
    return "\n".join(lines) + "\n"


def short_digest(blob: Blob) -> str:
    return f"sha256 {digest(blob)[:16]}"


def _outline(value: Json | list[Any], indent: str) -> Iterator[str]:
    """Items have no numbers, so that inserting one changes no other line."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        label = f"{key}:" if isinstance(value, dict) else "-"
        if isinstance(item, (dict, list)) and item:
            yield indent + label
            yield from _outline(item, indent + "  ")
        elif isinstance(item, str) and "\n" in item:
            yield indent + label
            yield from (f"{indent}  | {line}" for line in item.split("\n"))
        else:
            is_plain = isinstance(item, str) and item
            yield f"{indent}{label} {item if is_plain else jsonio.dumps(item).decode()}"
