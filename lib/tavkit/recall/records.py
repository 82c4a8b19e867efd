"""Records to items and back. A record that is read twice, here or elsewhere, gets the same key."""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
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
_EPOCHS = datetime(1970, 1, 1, tzinfo=UTC), datetime(1970, 1, 1)
_MILLISECOND = timedelta(milliseconds=1)


def key_for(*parts: object) -> int:
    return _key("\0".join(map(str, parts)))


class Reader:
    """Reads the records of one input. Like ones without an id are told apart by their order."""

    def __init__(self, mask: Callable[[str], str]) -> None:
        self.mask = mask
        self.seen: Counter[int] = Counter()
        self.plain_layouts: set[tuple[object, ...]] = set()

    def item(self, record: Any, layer: int | None = None) -> Item:
        is_plain = self._check(record)
        get = record.get
        kind, ref, session, speaker = (
            get("kind") or "turn",
            get("id"),
            get("session"),
            get("speaker"),
        )
        if kind not in KINDS:
            raise TavError(f"`kind` must be turn, note or episode, not {kind!r:.40}")
        text, time = self.mask(well_formed(record["text"])), _millis(get("time"))
        ref, session = _label(ref), _label(session)
        speaker = None if speaker is None else _name(speaker)
        extra = None if is_plain else pack(self._fields(record, kind))

        if not is_plain and get("_key") is not None:
            [key] = keys_of([record["_key"]])
        elif kind != "turn" and (own := key_of(str(ref))) is not None:
            key, ref = own, None
        elif ref is not None:
            key = _key_by_ref(kind, session, ref)
        else:
            # A chat's branches are copies, so a message with a time is one in all of them.
            content = key_for(kind, None if get("_timed") else session, speaker, time, text)
            self.seen[counted := hash((content, get("workspace")))] += 1
            key = content ^ self.seen[counted]
        return Item._make((key, kind, ref, session, speaker, time, layer, None, extra, text, -1))

    def names(self, values: Iterable[str]) -> list[str]:
        """Tags or keys: masked, each on one line, and each once."""
        return list(dict.fromkeys(filter(None, (_name(self.mask(value)) for value in values))))

    def _check(self, record: Any) -> bool:
        """Check a record's types, and say whether it has only a turn's plain fields.

        Most records of an input have the same fields and types, which need checking only once.
        """
        layout = (*record, *map(type, record.values())) if type(record) is dict else ()
        if layout in self.plain_layouts:
            return True
        shapes.check(record, _SHAPE)
        if record.get("text") is None:
            raise TavError("the record has no `text`")
        if is_plain := record.keys() <= _PLAIN:
            self.plain_layouts.add(layout)
        return bool(is_plain)

    def _fields(self, record: Json, kind: str) -> Json:
        fields = {
            name: value if name in _UNMASKED else self._masked(name, value)
            for name, value in record.items()
            if name not in _NOT_KEPT
        }
        for name in ("tags", "keys"):
            fields[name] = self.names(record.get(name) or ())
        if kind != "turn":
            shapes.check(record, {"sources": [str]})
            keys_of(record.get("sources") or ())
        return fields

    def _masked(self, name: str, value: Any) -> Any:
        """A value is masked after its field's name, which may be all that shows it to be secret."""
        if isinstance(value, dict):
            return {field: self._masked(field, inner) for field, inner in value.items()}
        if isinstance(value, list):
            return [self._masked(name, inner) for inner in value]
        if isinstance(value, str):
            return self.mask(f"{name}: {value}").removeprefix(f"{self.mask(name)}: ")
        return value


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
        if _key_by_ref(item.kind, item.session, item.ref) != item.key:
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


def _key_by_ref(kind: str, session: object, ref: object) -> int:
    return _key(f"{kind}\0{session}\0{ref}")


def _key(spelled: str) -> int:
    return int.from_bytes(blake2b(spelled.encode()).digest()[:8]) >> 1


def _label(value: Any) -> str | int | None:
    """An id or a session, as SQLite can hold it."""
    if type(value) is str:
        return (value if value.isascii() else well_formed(value)) or None
    return value if value is None or (type(value) is int and abs(value) < 2**63) else str(value)


@lru_cache(maxsize=1024, typed=True)
def _name(value: object) -> str:
    return one_line(well_formed(str(value)).replace("\0", " "))


def _millis(value: object) -> int | None:
    if type(value) is str and value[:1] == "2" and value[4:5] == "-":
        try:  # The usual spelling, read in a third of the time.
            moment = datetime.fromisoformat(value)
            return (moment - _EPOCHS[moment.tzinfo is None]) // _MILLISECOND
        except ValueError:
            pass
    return None if value in (None, "") else to_millis(parse_time(value))
