"""NovelAI, Agnai and Risu lorebooks.

Fields that World Info has no place for are kept under `extensions.<dialect>`, of the entry or of
the book, and go back when that dialect is written.
"""

from collections import Counter
from typing import Any, NamedTuple

from tavkit.base import shapes
from tavkit.base.errors import Finding, Report
from tavkit.base.jsonio import Json, pointer
from tavkit.base.text import amount
from tavkit.formats.character_book import entry_defaults, split_keys


class Dialect(NamedTuple):
    envelope: Json
    rows: str  # The key of the entry list.
    fields: dict[str, str]  # World Info key: theirs. "a.b" is a key inside an object.
    required: Json  # What their entries need besides.
    comma_keys: bool = False


_DIALECTS = {
    "novelai": Dialect(
        {"lorebookVersion": 4, "settings": {}, "categories": []},
        "entries",
        {
            "key": "keys",
            "comment": "displayName",
            "content": "text",
            "constant": "forceActivation",
            "disable": "enabled",
            "order": "contextConfig.budgetPriority",
        },
        {"searchRange": 1000},
    ),
    "agnai": Dialect(
        {"kind": "memory", "name": ""},
        "entries",
        {
            "key": "keywords",
            "comment": "name",
            "content": "entry",
            "disable": "enabled",
            "order": "weight",
        },
        {"priority": 0},
    ),
    "risu": Dialect(
        {"type": "risu", "ver": 1},
        "data",
        {
            "key": "key",
            "keysecondary": "secondkey",
            "comment": "comment",
            "content": "content",
            "constant": "alwaysActive",
            "selective": "selective",
            "order": "insertorder",
            "probability": "activationPercent",
        },
        {"mode": "normal"},
        comma_keys=True,
    ),
}
_BOOKKEEPING = {"uid", "displayIndex", "addMemo", "extensions", "bookFields"}


def read(name: str, document: Any) -> Json:
    dialect = _DIALECTS[name]
    about = {dialect.rows: document} if isinstance(document, list) else dict(document)
    rows = about.pop(dialect.rows, None)
    shapes.check(rows, [{"contextConfig": dict}], dialect.rows)
    if folders := [row for row in rows if row.get("mode") == "folder"]:
        about["folders"] = folders  # Risu's headings, which are not lore.
    lore = (row for row in rows if row.get("mode") != "folder")
    entries = {str(uid): _read_entry(name, uid, row) for uid, row in enumerate(lore)}
    title = {"name": about.pop("name")} if "name" in about else {}
    return title | {"entries": entries, "extensions": {name: about}}


def write(name: str, book: Json, report: Report) -> Json:
    dialect = _DIALECTS[name]
    about = dialect.envelope | _kept(name, book)
    if "name" in about:
        about["name"] = book.get("name", "")
    entries = book["entries"].values()
    rows = about.pop("folders", []) + [_write_entry(name, entry) for entry in entries]
    lost = Counter(field for entry in entries for field in _lost(dialect, entry))
    for field, count in lost.items():
        where = amount(count, "entry", "entries")
        report(Finding("not-kept", f"{name} cannot hold `{field}`, set in {where}"))
    return about | {dialect.rows: rows}


def _plain_entry() -> Json:
    return entry_defaults() | {"order": 0, "position": 0, "disable": False}


def _read_entry(name: str, uid: int, row: Json) -> Json:
    dialect = _DIALECTS[name]
    entry = {"uid": uid, "displayIndex": uid} | _plain_entry()
    rest = {key: dict(value) if isinstance(value, dict) else value for key, value in row.items()}
    for ours, theirs in dialect.fields.items():
        parent, _, key = theirs.rpartition(".")
        value = ((rest.get(parent) or {}) if parent else rest).pop(key, None)
        if ours == "disable":
            entry[ours] = not value
        elif ours in ("key", "keysecondary"):
            entry[ours] = split_keys(value or [], pointer(dialect.rows, uid, key))
        elif value is not None:
            entry[ours] = value
    return entry | {"addMemo": bool(entry["comment"]), "extensions": {name: rest}}


def _write_entry(name: str, entry: Json) -> Json:
    dialect = _DIALECTS[name]
    row = dialect.required | _kept(name, entry)
    entry = _plain_entry() | shapes.without_nulls(entry)
    for ours, theirs in dialect.fields.items():
        value: Any = not entry[ours] if ours == "disable" else entry[ours]
        if dialect.comma_keys and ours in ("key", "keysecondary"):
            value = ", ".join(value)
        parent, _, key = theirs.rpartition(".")
        row |= {parent: (row.get(parent) or {}) | {key: value}} if parent else {key: value}
    return row


def _kept(name: str, holder: Json) -> Json:
    shapes.check(holder, {"extensions": {name: {"contextConfig": dict, "folders": list}}})
    return (holder.get("extensions") or {}).get(name) or {}


def _lost(dialect: Dialect, entry: Json) -> list[str]:
    plain = _plain_entry() | {"selective": True}
    lost = [
        field
        for field, value in entry.items()
        if value and value != plain.get(field) and field not in {*dialect.fields, *_BOOKKEEPING}
    ]
    keys = entry.get("key") or []
    splits = dialect.comma_keys and split_keys(", ".join(keys), "") != keys
    return lost + ["a key with a comma"] * splits
