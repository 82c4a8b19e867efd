"""Our two rows in a patch file of dsh's, which is a list of entries such as `{insert: [rows]}`."""

from collections.abc import Iterator, Sequence
from typing import Any

from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.prefs.values import Tagged, walk

TOOLS, RECALL = "tav-mcp", "tav-recall"
PLUGIN = "tav-recall.mjs"
TICKET_VARIABLE = "TAV_SESSION_TICKET"

_SERVER = "tav"
# Whichever row dsh reads first draws it. It lasts as long as that process, and is in no file.
_TICKET = Tagged("globalThis.tavTicket ??= globalThis.crypto.randomUUID()")


def wanted(command: str, home: str, scope: Sequence[str], story: Sequence[str]) -> list[Json]:
    """`scope` and `story` are options. dsh hides its own variables from a server."""
    env = {"TAV_HOME": home, "DSH_HOME": Tagged("dshHomePath()")}
    server = {"serverName": _SERVER, "transport": "stdio", "command": command}
    server_call = {"args": ["mcp", *scope, *story], "env": env | {TICKET_VARIABLE: _TICKET}}
    hook_call = {"command": command, "args": ["hook", *scope], "env": env, "ticket": _TICKET}
    return [
        {"id": TOOLS, "name": "@deepseek-ai/dsh-mcp-client", "config": server | server_call},
        {"id": RECALL, "name": f"./{PLUGIN}", "config": hook_call},
    ]


def entries_of(value: Any) -> list[Json]:
    entries = [] if value is None else value
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise TavError("must hold a list of rows, or dsh does not start")
    return entries


def ours(entries: list[Json]) -> dict[str, Json]:
    return {row["id"]: row for row in _inserted(entries) if _is_ours(row)}


def clash(entries: list[Json]) -> Json | None:
    """A row of the user's that has one of our names. dsh would refuse to load both."""
    for row in _inserted(entries):
        config = row.get("config")
        serves = isinstance(config, dict) and config.get("serverName") == _SERVER
        if (serves or row.get("id") in (TOOLS, RECALL)) and not _is_ours(row):
            return row
    return None


def is_disabled(entries: list[Json], id: str) -> bool:
    """Whether the last word on a row, its own or a later entry's, turns it off."""
    said = [row for row in (*_inserted(entries), *entries) if row.get("id") == id]
    return next((row["disabled"] is True for row in said[::-1] if "disabled" in row), False)


def put(entries: list[Json], rows: list[Json]) -> None:
    """Add rows, or bring them up to date. Keys that the user added to them stay."""
    present = ours(entries)
    for row in rows:
        if row["id"] in present:
            _update(present[row["id"]], row)
    if missing := [row for row in rows if row["id"] not in present]:
        entries.append({"insert": missing})


def without_ours(entries: list[Json]) -> list[Json]:
    kept = []
    for entry in entries:
        if not ours([entry]):
            kept.append(entry)
        elif rest := [row for row in entry["insert"] if not _is_ours(row)]:
            kept.append(entry | {"insert": rest})
    return kept


def _inserted(entries: list[Json]) -> Iterator[Json]:
    for entry in entries:
        if isinstance(entry.get("insert"), list):
            yield from (row for row in entry["insert"] if isinstance(row, dict))


def _is_ours(row: Any) -> bool:
    has_id = isinstance(row, dict) and row.get("id") in (TOOLS, RECALL)
    return has_id and any(value == _TICKET for _, value in walk(row.get("config"), ()))


def _update(old: Json, new: Json) -> None:
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _update(old[key], value)
        else:
            old[key] = value
