"""World state is a list of changes. Of those about one subject, the last unexpired one holds.

The subject is a lore entry, or the fact that was first added. So when a passing change expires,
what it replaced holds again.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime

from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.base.times import iso
from tavkit.scene import ScopedBook

TYPES = ("add", "update", "invalidate")
CHANGE_SHAPE = dict.fromkeys(("id", "type", "text", "subject", "time", "expires"), str) | {
    "keys": [str],
    "entry_keys": [str],
    "replaces": {"book": str, "uid": (int, str)},
}


def change(
    kind: str,
    text: str,
    now: datetime,
    *,
    target: Json | None = None,
    keys: Iterable[str] = (),
    expires: datetime | None = None,
) -> Json:
    """A new change, yet without an id. `target` comes from `find_fact` or `find_entry`."""
    if kind != "invalidate" and not text.strip():
        raise TavError("the fact has no text")
    if expires and expires <= now:
        raise TavError(f"the expiry {iso(expires)} is not after the present, {iso(now)}")
    target = target or {}
    given = (key.strip() for key in keys)
    return {
        "type": kind,
        "text": text.strip(),
        "keys": list(dict.fromkeys([*target.get("keys", ()), *filter(None, given)])),
        "time": iso(now),
        "expires": expires and iso(expires),
    } | {name: target[name] for name in ("subject", "replaces", "entry_keys") if name in target}


def find_fact(changes: Sequence[Json], fact_id: str, now: datetime) -> Json:
    """The present form of the fact that an id, new or old, belongs to."""
    for named in changes:
        if named["id"] == fact_id:
            return _latest(changes, now).get(_subject(named), named) | {"subject": _subject(named)}
    raise TavError(f"the story knows no fact {fact_id!r}", hint="List the facts to see their ids")


def find_entry(
    changes: Sequence[Json], books: Sequence[ScopedBook], book: str, uid: str, now: datetime
) -> Json:
    """A lore entry as a target. The book may be left out when only one holds that uid."""
    found = [
        (scoped.name, entry)
        for scoped in books
        if book in ("", scoped.name)
        for entry in scoped.book["entries"].values()
        if str(entry["uid"]) == uid
    ]
    holders = list(dict.fromkeys(name for name, _ in found))
    if len(holders) > 1:
        raise TavError(f"several books have an entry {uid}", hint=f"Name one: {_listed(holders)}")
    if not found:
        where = f" in a book {book!r}" if book else ""
        hint = f"The story's books: {_listed([scoped.name for scoped in books]) or 'none'}"
        raise TavError(f"there is no lore entry {uid}{where}", hint=hint)
    name, entry = found[0]
    subject = f"{name}#{uid}"
    return _latest(changes, now).get(subject, {}) | {
        "subject": subject,
        "replaces": {"book": name, "uid": entry["uid"]},
        "entry_keys": entry.get("key") or [],
    }


def listed(changes: Sequence[Json], now: datetime) -> list[Json]:
    """Every change, with its status: current, invalidated, replaced or expired."""
    holding = {one["id"] for one in _latest(changes, now).values()}
    present = iso(now)

    def status(one: Json) -> str:
        if one["id"] in holding:
            return "invalidated" if one["type"] == "invalidate" else "current"
        return "expired" if _is_expired(one, present) else "replaced"

    return [record(one) | {"status": status(one)} for one in changes]


def record(one: Json) -> Json:
    """A change as it is printed: `ref` names its subject, and `keys` include the inherited."""
    return {
        "id": one["id"],
        "type": one["type"],
        "text": one["text"],
        "keys": list(dict.fromkeys([*one.get("entry_keys", ()), *one["keys"]])),
        "ref": one.get("replaces") or one.get("subject"),
        "time": one["time"],
        "expires": one.get("expires"),
    }


def for_scene(changes: Sequence[Json], now: datetime) -> list[Json]:
    """The facts that hold, oldest first. An invalidated lore entry is replaced by nothing."""
    return [
        {"id": one["id"], "text": "" if one["type"] == "invalidate" else one["text"]}
        | {name: one[name] for name in ("keys", "replaces") if one.get(name)}
        for one in _latest(changes, now).values()
        if one["type"] != "invalidate" or one.get("replaces")
    ]


def _latest(changes: Sequence[Json], now: datetime) -> dict[str, Json]:
    latest: dict[str, Json] = {}
    present = iso(now)
    for one in changes:
        if not _is_expired(one, present):
            latest.pop(_subject(one), None)  # An updated fact counts as new.
            latest[_subject(one)] = one
    return latest


def _subject(one: Json) -> str:
    return str(one.get("subject") or one["id"])


def _is_expired(one: Json, present: str) -> bool:
    return bool(one.get("expires") and one["expires"] <= present)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))
