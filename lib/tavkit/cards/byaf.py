"""Backyard AI's archives, mapped as SillyTavern maps them.

Images become assets and the other members are carried along, but for the chats in the scenarios:
those are the user's own, and do not belong in a card that may be shared.
"""

import posixpath
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from tavkit.base import jsonio
from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json
from tavkit.cards import fields
from tavkit.cards.convert import NotACard
from tavkit.cards.fields import at, objects
from tavkit.cards.package import IN_ARCHIVE, Blob, Package, packaged, plain_name

MANIFEST = "manifest.json"
_PLACEHOLDER = r"(?ia)#\{(character|user)\}(?=:)|\{(character|user)\}(?!\})"
_MACROS = {"character": "{{char}}", "user": "{{user}}"}


def read(files: dict[str, Blob], load: Callable[[str], Any], report: Report) -> Package:
    """`load` parses the member of a name."""
    manifest = load(MANIFEST)
    if at(manifest, "characters") is None:
        raise NotACard("the archive has no card.json")
    characters = _listed(manifest, "characters", files, load, report)
    if not characters:
        raise TavError("lists no character that the archive holds", place=MANIFEST)
    if len(characters) > 1:
        report(Finding("left-out", "only the first character was read", pointer=MANIFEST))
    scenarios = _listed(manifest, "scenarios", files, load, report)
    for name, scenario in scenarios.items():
        if scenario.get("messages"):
            report(Finding("left-out", "its chat is no part of the card", "info", name))
            files[name] = partial(list, [jsonio.dumps(scenario | {"messages": []}, indent=True)])
    path, character = next(iter(characters.items()))
    data = _data(manifest, character, list(scenarios.values()))
    if assets := _assets(posixpath.dirname(path), character, list(scenarios.values())):
        data["assets"] = assets
    document = fields.V3 | {"data": data}
    return packaged(document, jsonio.dumps(document), "byaf", report, None, files)


def _listed(
    manifest: Json, key: str, files: dict[str, Blob], load: Callable[[str], Any], report: Report
) -> dict[str, Json]:
    found = {}
    listed = manifest.get(key)
    for name in dict.fromkeys(map(plain_name, map(str, listed if type(listed) is list else []))):
        if name in files and isinstance(document := load(name), dict):
            found[name] = document
        else:
            report(Finding("left-out", "is missing, or is not an object", pointer=name))
    return found


def _data(manifest: Json, character: Json, scenarios: list[Json]) -> Json:
    first = scenarios[0] if scenarios else {}
    said = [_texts(scenario.get("firstMessages")) for scenario in scenarios]
    opening = next(iter(_texts(first.get("firstMessages"))), "")
    others = dict.fromkeys(text for texts in said for text in texts[:1] if text != opening)
    display_name = character.get("displayName")
    data = dict.fromkeys(fields.TEXTS, "") | {
        "name": character.get("name") or display_name or "",
        "description": _text(character.get("persona")),
        "scenario": _text(first.get("narrative")),
        "first_mes": opening,
        "mes_example": "\n".join(f"<START>\n{t}" for t in _texts(first.get("exampleMessages"))),
        "creator_notes": at(manifest, "author", "backyardURL") or "",
        "system_prompt": _text(first.get("formattingInstructions")),
        "creator": at(manifest, "author", "name") or "",
        "alternate_greetings": list(others),
        "group_only_greetings": [],
        "tags": ["nsfw"] if character.get("isNSFW") else [],
        "extensions": {"display_name": display_name} if display_name else {},
    }
    if lore := objects(character.get("loreItems")):
        entries = [_entry(item, order) for order, item in enumerate(lore)]
        data["character_book"] = {"entries": entries, "extensions": {}}
    return data


def _entry(item: Json, order: int) -> Json:
    return {
        "keys": [key.strip() for key in _text(item.get("key")).split(",") if key.strip()],
        "content": _text(item.get("value")),
        "extensions": {},
        "enabled": True,
        "insertion_order": order,
        "use_regex": False,
    }


def _assets(folder: str, character: Json, scenarios: list[Json]) -> list[Json]:
    rows = [
        ("icon", _text(image.get("label")) if index else "main", f"{folder}/{image['path']}")
        for index, image in enumerate(objects(character.get("images")))
        if image.get("path")
    ]
    backgrounds = (str(row["backgroundImage"]) for row in scenarios if row.get("backgroundImage"))
    rows += [("background", "", path) for path in dict.fromkeys(backgrounds)]
    assets = []
    for kind, name, path in rows:
        stem, extension = posixpath.splitext(posixpath.basename(path))
        uri = IN_ARCHIVE + plain_name(path)
        assets.append({"type": kind, "uri": uri, "name": name or stem, "ext": extension[1:]})
    return assets


def _texts(messages: Any) -> list[str]:
    return [_text(message["text"]) for message in objects(messages) if message.get("text")]


def _text(value: Any) -> str:
    text = str(value or "")
    return re.sub(_PLACEHOLDER, lambda found: _MACROS[(found[1] or found[2]).casefold()], text)
