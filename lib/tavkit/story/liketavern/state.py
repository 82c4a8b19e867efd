"""What the plugin keeps for a story: its memories, world deltas and variables."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from tavkit.base import jsonio, limits, shapes
from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json
from tavkit.base.times import iso, parse_time
from tavkit.scene import ScopedBook
from tavkit.story import world

_DELTA_SHAPE = {"type": str, "content": str, "keys": [str], "ref": (str, int)}
_SWIPES_SHAPE = {"active": int, "pages": [{"message": str, "data": dict}]}
_HELPER_SCOPES = {"chat": "local", "global": "global", "character": "character"}


class Variables(NamedTuple):
    scopes: dict[str, Json]
    latest: Json  # The message variables that name no message.
    by_message: dict[str, Json]  # By the message's id, as are the swipes.
    swipes: dict[str, Json]


def journal(text: str) -> Json:
    return {"text": text.replace("\r\n", "\n").strip(), "tags": ["journal"], "time": None}


def memory(text: str) -> Json:
    """A memory's file. Its head looks like YAML, but is only lines of `name: value`."""
    parts = re.match(r"(?s)\s*---\n(.*?)\n---(?:\n|\Z)", text := text.replace("\r\n", "\n"))
    lines = (line.partition(":") for line in parts[1].split("\n")) if parts else ()
    head = {name.strip(): value.strip() for name, _, value in lines}
    kind, _, listed = head.get("source_range", "").partition(":")
    record = {name: jsonio.loads(head.get(name) or "[]") for name in ("tags", "keys")}
    if kind in ("compress-json", "merge-json"):
        record["sources"] = jsonio.loads(listed)
    elif kind in ("compress", "merge"):
        record["sources"] = [source.strip() for source in listed.split(",") if source.strip()]
    shapes.check(record, {name: [str] for name in record})
    body = text[parts.end() :] if parts else text
    return record | {"text": body.strip(), "time": _written(head)}


def _written(head: dict[str, str]) -> str | None:
    """People edit these files, and a bad date is no reason to lose a memory."""
    for name in ("updated", "created"):
        with suppress(TavError):
            return iso(parse_time(head.get(name, "")))
    return None


def change(
    delta: Any, earlier: Sequence[Json], books: Sequence[ScopedBook], now: datetime, report: Report
) -> Json | None:
    """A delta as a change of world state. A revoked one is none."""
    shapes.check(delta, _DELTA_SHAPE)
    if delta.get("revoked"):
        return None
    if (kind := delta.get("type")) not in world.TYPES:
        raise TavError(f"the type must be one of {', '.join(world.TYPES)}", place="/type")
    time, text, target = parse_time(delta.get("ts") or iso(now)), delta.get("content") or "", None
    if kind != "add" and not (target := _target(str(delta.get("ref")), earlier, books, time)):
        message = f"no lore entry has the uid {delta.get('ref')!r}, so the {kind} is a plain fact"
        report(Finding("not-imported", message))
        kind, text = "add", text if kind == "update" or not text else f"No longer true: {text}"
    made = world.change(kind, text, time, target=target, keys=delta.get("keys") or ())
    expires = delta.get("expires") and iso(parse_time(delta["expires"]))
    return made | {"id": str(delta.get("id") or f"d-{len(earlier) + 1}"), "expires": expires}


def _target(
    uid: str, earlier: Sequence[Json], books: Sequence[ScopedBook], time: datetime
) -> Json | None:
    """A bare uid meant the character's own book first."""
    holding = [b for b in books if any(str(e["uid"]) == uid for e in b.book["entries"].values())]
    with suppress(TavError):
        return world.find(earlier, lambda: holding[:1], uid, time)
    return None


def variables(template: Any, helper: Any) -> Variables:
    """What template.json and helper.json hold."""
    snapshots = {"messageVariables": {"snapshots": dict}}
    shapes.check(template, {"variables": dict, **snapshots})
    shapes.check(helper, {"scopes": dict, "swipes": dict})
    swipes = helper.get("swipes") or {}
    shapes.check(list(swipes.values()), [_SWIPES_SHAPE], "swipes")
    scopes = dict(template.get("variables") or {})
    if not scopes.keys() <= {"local", "global", "message"}:
        scopes = {"local": scopes}
    held = (template.get("messageVariables") or {}).get("snapshots") or {}
    shapes.check(list(held.values()), [{"values": dict}], "messageVariables", "snapshots")
    shapes.check(list(scopes.values()), [dict], "variables")
    by_message = {name: snapshot.get("values") or {} for name, snapshot in held.items()}
    for key, values in (helper.get("scopes") or {}).items():
        shapes.check(values, dict, "scopes", key)
        shapes.check(pair := jsonio.loads(key), [(str, int)], "scopes", key)
        kind, name = [*map(str, pair), "", ""][:2]
        if kind == "message":
            by_message[name] = by_message.get(name, {}) | values
        else:
            scope = _HELPER_SCOPES.get(kind, f"{kind}:{name}")
            scopes[scope] = scopes.get(scope, {}) | values
    latest = scopes.pop("message", {}) | by_message.get("current", {})
    return Variables(scopes, latest, by_message, swipes)


class Blocks:
    """A large template.json points into files that are named by their hashes."""

    def __init__(self, read: Callable[[str], bytes]) -> None:
        self.read, self.size = read, 0

    def document(self, root: Any) -> Any:
        is_split = isinstance(root, dict) and root.get("storage") == "tavern-template"
        try:
            return self._value({"ref": root.get("root")}) if is_split else root
        except (AttributeError, KeyError, TypeError, ValueError):
            raise TavError("one of its blocks is damaged") from None

    def _value(self, ref: Json) -> Any:
        if "json" in ref:
            return jsonio.loads(ref["json"].encode() if isinstance(ref["json"], str) else b"")
        data = self.read(f"{ref['ref'][:2]}/{ref['ref']}.json")
        self.size += len(data) + limits.KB // 4  # Blocks may name each other many times over.
        jsonio.check_size(self.size)
        kind, payload = jsonio.loads(data)
        if kind == "json":
            return self._value({"json": payload})
        if kind == "object":
            return {key: self._value(item) for key, item in payload}
        parts = [self._value(item) for item in payload]
        if kind == "object-pages":
            return {key: value for page in parts for key, value in dict(page).items()}
        return [item for page in parts for item in page] if kind == "array-pages" else parts
