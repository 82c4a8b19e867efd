"""Journal entries, in dsh-dream's format: {id, at, reflection, lessons, mood}, one to a line.

Ours add `workspace`, and `covers`: for each session, how many of its messages were dreamed of
and the stamp of its log then. An entry without a workspace belongs to all.
"""

import zlib
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from tavkit.base import shapes
from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.base.text import well_formed
from tavkit.base.times import iso, to_millis
from tavkit.masking import Mask

MOST_LESSONS = 5
DEFAULT_MOOD = "平静"  # "Calm", as dsh-dream writes it.

_SHAPE = {"reflection": str, "lessons": [str], "mood": str, "workspace": str, "covers": dict}
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


def checked_dream(record: Any, hide: Mask) -> Json:
    """The {reflection, lessons, mood, workspace, covers} of a record that is fit to be saved."""
    shapes.check(record, _SHAPE)
    check_origin(record)
    dream = _content(record, hide)
    if not dream["reflection"]:
        raise TavError("a dream needs a reflection")
    if not 1 <= (count := len(dream["lessons"])) <= MOST_LESSONS:
        raise TavError(f"a dream needs 1 to {MOST_LESSONS} lessons, not {count}")
    return dream | {
        "workspace": record.get("workspace") or None,
        "covers": record.get("covers") or {},
    }


def check_origin(record: Json) -> None:
    """Check what a digest or a dream says of where it comes from, once its fields have a shape."""
    for session, cover in (record.get("covers") or {}).items():
        shapes.check(cover, {"messages": int, "log": str}, "covers", session)
    for key in ("workspace", "cwd"):
        if isinstance(path := record.get(key), str) and ("\0" in path or path != well_formed(path)):
            raise TavError("holds a character that no folder's name can", place=f"/{key}")


def new_entry(dream: Json, now: datetime, salt: str) -> Json:
    """The dream's text and a random `salt` tell apart the ids of one millisecond."""
    chance = zlib.crc32(f"{salt}{dream!a}".encode())
    name = f"dream-{_base36(max(to_millis(now), 0))}-{_base36(chance % 36**6):0>6}"
    return {"id": name, "at": iso(now), **dream}


def is_entry(row: Any) -> bool:
    return isinstance(row, dict) and isinstance(row.get("reflection"), str)


def workspace_of_entry(row: Json) -> str | None:
    return _text(row.get("workspace")) or None


def shown_entry(row: Json, hide: Mask) -> Json:
    """An entry as it is printed, whoever wrote it and whatever they left out."""
    identity = {"id": _text(row.get("id")), "at": _text(row.get("at"))}
    place = {"workspace": workspace_of_entry(row), "covers": row.get("covers") or {}}
    return identity | _content(row, hide) | place


def coverage(rows: Iterable[Json]) -> dict[str, Json]:
    """The furthest that any of the records covers each session."""
    furthest: dict[str, Json] = {}
    for row in rows:
        covers = row.get("covers")
        for session, cover in covers.items() if isinstance(covers, dict) else ():
            if isinstance(cover, dict) and isinstance(cover.get("messages"), int):
                known = furthest.get(session)
                if known is None or cover["messages"] >= known["messages"]:
                    furthest[session] = cover
    return furthest


def _content(row: Json, hide: Mask) -> Json:
    given = row["lessons"] if isinstance(row.get("lessons"), list) else []
    lessons = [hide(text) for text in map(_text, given) if text]
    return {
        "reflection": hide(_text(row.get("reflection"))),
        "lessons": list(dict.fromkeys(lessons)),
        "mood": hide(_text(row.get("mood"))) or DEFAULT_MOOD,
    }


def _text(value: Any) -> str:
    return well_formed(value).strip() if isinstance(value, str) else ""


def _base36(number: int) -> str:
    return (_base36(number // 36) if number >= 36 else "") + _DIGITS[number % 36]
