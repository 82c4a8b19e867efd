"""The `character_book` of a card, to and from World Info.

Values are mapped as SillyTavern maps them. What it would drop rides along and comes back on the
return trip: in `bookFields` of a World Info entry, or `extensions.world_info` of a book entry.
"""

import itertools
import re
from typing import Any

from tavkit.base import shapes
from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json, pointer

# World Info key: (key in the book entry, value when absent).
_FIELDS: dict[str, tuple[str, Any]] = {
    "key": ("keys", []),
    "keysecondary": ("secondary_keys", []),
    "comment": ("comment", ""),
    "content": ("content", ""),
    "constant": ("constant", False),
    "selective": ("selective", False),
}
# World Info key: (key in the book entry's `extensions`, value when absent).
_EXTENSIONS: dict[str, tuple[str, Any]] = {
    "probability": ("probability", 100),
    "useProbability": ("useProbability", True),
    "depth": ("depth", 4),
    "role": ("role", 0),
    "selectiveLogic": ("selectiveLogic", 0),
    "outletName": ("outlet_name", ""),
    "group": ("group", ""),
    "groupOverride": ("group_override", False),
    "groupWeight": ("group_weight", 100),
    "useGroupScoring": ("use_group_scoring", None),
    "scanDepth": ("scan_depth", None),
    "caseSensitive": ("case_sensitive", None),
    "matchWholeWords": ("match_whole_words", None),
    "excludeRecursion": ("exclude_recursion", False),
    "preventRecursion": ("prevent_recursion", False),
    "delayUntilRecursion": ("delay_until_recursion", False),
    "sticky": ("sticky", None),
    "cooldown": ("cooldown", None),
    "delay": ("delay", None),
    "triggers": ("triggers", []),
    "ignoreBudget": ("ignore_budget", False),
    "vectorized": ("vectorized", False),
    "automationId": ("automation_id", ""),
    "matchPersonaDescription": ("match_persona_description", False),
    "matchCharacterDescription": ("match_character_description", False),
    "matchCharacterPersonality": ("match_character_personality", False),
    "matchCharacterDepthPrompt": ("match_character_depth_prompt", False),
    "matchScenario": ("match_scenario", False),
    "matchCreatorNotes": ("match_creator_notes", False),
}
_BOOK_KEYS = {key for key, _ in _FIELDS.values()}
_BOOK_KEYS |= {"id", "insertion_order", "enabled", "position", "extensions"}
_EXTENSION_KEYS = {key for key, _ in _EXTENSIONS.values()} | {"position", "display_index"}
WORLD_INFO_KEYS = {*_FIELDS, *_EXTENSIONS, "uid", "order", "disable", "position", "displayIndex"}
WORLD_INFO_KEYS |= {"addMemo", "extensions", "bookFields"}

_ENTRY_SHAPE = {"id": (int, float, str), "content": str, "extensions": {"world_info": dict}}


def entry_defaults() -> Json:
    """A World Info entry as it is when its source says nothing."""
    return {key: _fresh(absent) for key, (_, absent) in (_FIELDS | _EXTENSIONS).items()}


def from_character_book(book: Any, report: Report, *, as_tavern: bool = False) -> Json:
    """Convert to World Info.

    With `as_tavern`, lose what SillyTavern loses: of entries that share an id the last one wins,
    and nothing rides along. Otherwise the later ones get new uids.
    """
    shapes.check(book, {"entries": (list, dict)})
    rows = book.get("entries") or []
    rows = list(rows.values()) if isinstance(rows, dict) else rows
    shapes.check(rows, [_ENTRY_SHAPE], "entries")
    uids = [index if row.get("id") is None else row["id"] for index, row in enumerate(rows)]
    taken = set(map(str, uids))
    free = (uid for uid in itertools.count() if str(uid) not in taken)
    entries: Json = {}
    for index, (uid, row) in enumerate(zip(uids, rows, strict=True)):
        if str(uid) in entries:
            shared, uid = uid, uid if as_tavern else next(free)
            fate = "hides the earlier one, as in SillyTavern" if as_tavern else f"became uid {uid}"
            message = f"a second entry with id {shared} {fate}"
            report(Finding("duplicate-id", message, pointer=pointer("entries", index)))
        entry = {"uid": uid} | _world_info_entry(row, index)
        entries[str(uid)] = entry if as_tavern else _with_riders(entry, row)
    return {**book, "entries": entries}


def to_character_book(book: Json) -> Json:
    """Convert World Info. Its `originalData` gives the book's own settings, but no entries."""
    original = book.get("originalData")
    about = (original if isinstance(original, dict) else {}) | book
    about.pop("originalData", None)
    entries = [_book_entry(entry) for entry in book["entries"].values()]
    return about | {"extensions": about.get("extensions") or {}, "entries": entries}


def split_keys(keys: Any, place: str) -> list[str]:
    """Keys from a list, or from one text with commas. A comma inside /a regex/ is no separator."""
    if isinstance(keys, str):
        found = re.findall(r"\s*(/(?:\\.|[^/\\])+/[a-z]*(?=\s*(?:,|$))|[^,]+)", keys)
        return [key.strip() for key in found if key.strip()]
    if isinstance(keys, list) and not any(isinstance(key, (list, dict)) for key in keys):
        return [str(key) for key in keys if key is not None]
    raise TavError("must be a list of texts", place=place)


def _world_info_entry(row: Json, index: int) -> Json:
    extensions = shapes.without_nulls(row.get("extensions") or {})
    entry = {ours: row.get(key) or _fresh(absent) for ours, (key, absent) in _FIELDS.items()}
    for field in ("key", "keysecondary"):
        entry[field] = split_keys(entry[field], pointer("entries", index, _FIELDS[field][0]))
    if "insertion_order" in row:
        entry["order"] = row["insertion_order"]
    entry["disable"] = not row.get("enabled")
    entry["position"] = extensions.get("position", int(row.get("position") != "before_char"))
    entry["displayIndex"] = extensions.get("display_index", index)
    entry["addMemo"] = bool(entry["comment"])
    for ours, (key, absent) in _EXTENSIONS.items():
        entry[ours] = extensions[key] if key in extensions else _fresh(absent)
    return entry


def _with_riders(entry: Json, row: Json) -> Json:
    extensions = _other_than(_EXTENSION_KEYS, row.get("extensions"))
    returning = extensions.pop("world_info", None) or {}
    riders = {"extensions": extensions, "bookFields": _other_than(_BOOK_KEYS, row)}
    return entry | _other_than(entry, returning) | {k: v for k, v in riders.items() if v}


def _book_entry(entry: Json) -> Json:
    row = {"id": entry["uid"]}
    row |= {key: entry.get(ours) or _fresh(absent) for ours, (key, absent) in _FIELDS.items()}
    position = entry.get("position", 0)
    row |= {
        "insertion_order": entry.get("order", 100),
        "enabled": not entry.get("disable"),
        "position": "before_char" if position == 0 else "after_char",
        "use_regex": any(re.fullmatch(r"/.+/[a-z]*", key, re.DOTALL) for key in row["keys"]),
    }
    row |= _other_than(_BOOK_KEYS, entry.get("bookFields"))
    extensions = _other_than(_EXTENSION_KEYS, entry.get("extensions")) | {"position": position}
    extensions |= {key: entry[ours] for ours, (key, _) in _EXTENSIONS.items() if ours in entry}
    if "displayIndex" in entry:
        extensions["display_index"] = entry["displayIndex"]
    if "probability" in entry:
        extensions.setdefault("useProbability", False)  # Absent, it is off here and on there.
    if riders := _other_than(WORLD_INFO_KEYS, entry):
        extensions["world_info"] = riders
    return row | {"extensions": extensions}


def _other_than(known: Any, record: Any) -> Json:
    return {k: v for k, v in record.items() if k not in known} if isinstance(record, dict) else {}


def _fresh(default: Any) -> Any:
    return [] if default == [] else default
