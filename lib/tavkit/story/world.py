"""World state is a list of changes. Of those about one subject, the last unexpired one holds.

The subject is a lore entry, or the fact that was first added. So when a passing change expires,
what it replaced holds again.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime

from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.base.times import iso
from tavkit.scene import ScopedBook

FACTS = "world"  # The name of the book that facts are shown in.
TYPES = ("add", "update", "invalidate")
CHANGE_FIELDS = ("id", "type", "text", "keys", "time")  # Those that every change has.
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
    """A new change, yet without an id. `target` comes from `find`."""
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


def find(
    changes: Sequence[Json], books: Callable[[], Sequence[ScopedBook]], ref: str, now: datetime
) -> Json:
    """What a reference names, in its present form.

    That is a fact by any id that it has had, or a lore entry as BOOK.UID. The book may be left
    out where only one holds that uid.
    """
    latest = _latest(changes, now)
    for named in changes:
        if ref in (named["id"], f"{FACTS}.{named['id']}"):
            return latest.get(_subject(named), named) | {"subject": _subject(named)}
    book, entry = find_entry(books(), ref)
    subject = f"{book}.{entry['uid']}"
    return latest.get(subject, {}) | {
        "subject": subject,
        "replaces": {"book": book, "uid": entry["uid"]},
        "entry_keys": entry.get("key") or [],
    }


def as_books(books: Sequence[ScopedBook], facts: Sequence[Json]) -> list[ScopedBook]:
    """The books as they stand after a scene's facts, and the other facts as one book more."""
    replaced = {
        (old["book"], str(old["uid"])): fact["text"]
        for fact in facts
        if (old := fact.get("replaces"))
    }

    def standing(name: str, entries: Json) -> Iterator[tuple[str, Json]]:
        for at, entry in entries.items():
            text = replaced.get((name, str(entry["uid"])))
            if text != "":
                yield at, entry if text is None else entry | {"content": text}

    own = {
        fact["id"]: {"uid": fact["id"], "key": fact.get("keys", []), "content": fact["text"]}
        for fact in facts
        if "replaces" not in fact
    }
    return [
        ScopedBook("chat", FACTS, {"entries": own}),
        *(
            ScopedBook(scope, name, {"entries": dict(standing(name, book["entries"]))})
            for scope, name, book in books
        ),
    ]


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


def find_entry(books: Sequence[ScopedBook], ref: str) -> tuple[str, Json]:
    found = {
        f"{name}.{entry['uid']}": (name, entry)
        for _, name, book in books
        for entry in book["entries"].values()
        if ref in (str(entry["uid"]), *(f"{name}{mark}{entry['uid']}" for mark in ".:#"))
    }
    if len(found) > 1:
        hint = f"Name one of {', '.join(map(repr, found))}"
        raise TavError(f"several books have an entry {ref}", hint=hint)
    if not found:
        names = ", ".join(repr(book.name) for book in books) or "none"
        hint = f"Give a fact's id, or BOOK.UID. The story's books: {names}"
        raise TavError(f"there is no fact or lore entry {ref!r:.80}", hint=hint)
    return found.popitem()[1]
