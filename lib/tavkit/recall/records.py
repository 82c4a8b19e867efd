"""Records to items and back. A record that is read twice, here or elsewhere, gets the same key."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from tavkit.base import shapes
from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.base.text import one_line, well_formed
from tavkit.base.times import parse_time, to_millis
from tavkit.recall.items import KINDS, Item, key_of, pack

_LABEL = (str, int, float)
_SHAPE = {
    **dict.fromkeys(("text", "kind", "workspace", "_key", "_user", "_agent"), str),
    **dict.fromkeys(("id", "session", "speaker", "time"), _LABEL),
    **{name: [str] for name in ("tags", "keys", "_forgotten")},
}
_PLAIN = frozenset(("id", "session", "speaker", "time", "text", "workspace", "kind"))
_NOT_KEPT = _PLAIN | {"_key", "_user", "_agent", "_forgotten", "_timed"}
_UNMASKED = ("model", "sources")


def key_for(*parts: object) -> int:
    spelled = "\0".join(map(str, parts)).encode()
    return int.from_bytes(blake2b(spelled, digest_size=8).digest()) >> 1


class Reader:
    """Reads the records of one input. Like ones without an id are told apart by their order."""

    def __init__(self, mask: Callable[[str], str]) -> None:
        self.mask = mask
        self.seen: Counter[int] = Counter()

    def item(self, record: Any, layer: int | None = None) -> Item:
        shapes.check(record, _SHAPE)
        get = record.get
        if (text := get("text")) is None:
            raise TavError("the record has no `text`")
        if (kind := get("kind") or "turn") not in KINDS:
            raise TavError(f"`kind` must be turn, note or episode, not {kind!r:.40}")
        text = self.mask(well_formed(text))
        ref, session, time = _label(get("id")), _label(get("session")), _millis(get("time"))
        speaker = None if (speaker := get("speaker")) is None else _name(speaker)
        extra = None if record.keys() <= _PLAIN else pack(self._fields(record, kind))

        if get("_key") is not None:
            [key] = keys_of([record["_key"]])
        elif kind != "turn" and (own := key_of(str(ref))) is not None:
            key, ref = own, None
        elif ref is not None:
            key = key_for(kind, session, ref)
        else:
            # A chat's branches are copies, so a message with a time is one in all of them.
            place = None if get("_timed") else session
            content = key_for(kind, place, speaker, time, text, get("workspace"))
            self.seen[content] += 1
            key = key_for(kind, place, speaker, time, text, self.seen[content])
        return Item(key, kind, ref, session, speaker, time, layer, None, extra, text)

    def names(self, values: Iterable[str]) -> list[str]:
        """Tags or keys: masked, each on one line, and each once."""
        return list(dict.fromkeys(filter(None, (_name(self.mask(value)) for value in values))))

    def _fields(self, record: Json, kind: str) -> Json:
        fields = {
            name: value if name in _UNMASKED else self._masked(value)
            for name, value in record.items()
            if name not in _NOT_KEPT
        }
        for name in ("tags", "keys"):
            fields[name] = self.names(record.get(name) or ())
        if kind != "turn":
            shapes.check(record, {"sources": [str]})
            keys_of(record.get("sources") or ())
        return fields

    def _masked(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._masked(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return list(map(self._masked, value))
        return self.mask(value) if isinstance(value, str) else value


def keys_of(ids: Iterable[str]) -> list[int]:
    keys = []
    for id in ids:
        if (key := key_of(id)) is None:
            raise TavError(f"{id!r:.40} is not the id of a memory")
        keys.append(key)
    return keys


def exported(item: Item) -> Json:
    """An item in the shape that it came in. Where that leaves its key in doubt, with `_key`."""
    record = item._replace(layer=None).to_json()
    del record["ref"]
    record = item.fields | record  # The user's own `ref`, if there was one.
    if item.ref is not None:
        record["id"] = item.ref
        if key_for(item.kind, item.session, item.ref) != item.key:
            record["_key"] = item.id
    elif item.kind == "turn":
        record |= {"id": None, "_key": item.id}
    return record


def chat_turn(message: Json, session: str) -> Json:
    """A message of a SillyTavern chat as a turn."""
    time = message.get("send_date") or None
    speaker = message.get("name") or ("user" if message.get("is_user") else "assistant")
    turn = {"session": session, "speaker": speaker, "time": time, "text": message["mes"]}
    return turn | {"_timed": bool(time)}


def _label(value: Any) -> str | int | None:
    """An id or a session, as SQLite can hold it."""
    if value is None or (type(value) is int and abs(value) < 2**63):
        return value
    return well_formed(str(value)) or None


@lru_cache(maxsize=1024, typed=True)
def _name(value: object) -> str:
    return one_line(well_formed(str(value)).replace("\0", " "))


@lru_cache(maxsize=16)
def _millis(value: object) -> int | None:
    return None if value in (None, "") else to_millis(parse_time(value))
