"""What memory holds. An item's id is its key, which is the same in every store it travels to."""

from collections.abc import Callable, Container, Sequence
from datetime import datetime
from typing import NamedTuple

from tavkit.base import jsonio
from tavkit.base.jsonio import Json
from tavkit.base.times import from_millis, iso
from tavkit.recall.words import words

KINDS = ("turn", "note", "episode")
DAY = 86_400_000  # Times are milliseconds since 1970.

# Labels are indexed as words are, and no word has a colon.
KIND, SPEAKER, TAG, ON_DAY = "kind:", "speaker:", "tag:", "day:"


class Scope(NamedTuple):
    """Whose memory it is. A story's is named by its tree of floors, and by nothing else."""

    user: str = ""
    agent: str = ""
    workspace: str = ""
    story: str = ""


class Item(NamedTuple):
    """A turn, note or episode. In a story it has a `layer`, and may hide other positions."""

    key: int
    kind: str
    ref: str | int | None
    session: str | int | None
    speaker: str | None
    time: int | None
    layer: int | None
    hides: bytes | None
    extra: bytes | None  # The JSON of all other fields: tags, keys, sources and the user's own.
    text: str
    position: int = -1  # In its scope, in order of writing. The store gives it.

    @property
    def id(self) -> str:
        return f"{self.key:016x}"

    @property
    def fields(self) -> Json:
        fields: Json = jsonio.loads(self.extra) if self.extra else {}
        return fields

    @property
    def sources(self) -> list[int]:
        listed = self.fields.get("sources", ()) if self.kind != "turn" else ()
        return [int(source, 16) for source in listed]

    @property
    def age_order(self) -> tuple[int, int]:
        return self.time or 0, self.position

    def to_json(self) -> Json:
        record = {
            "id": self.id,
            "ref": self.ref,
            "kind": self.kind,
            "text": self.text,
            "speaker": self.speaker,
            "session": self.session,
            "time": None if self.time is None else iso(from_millis(self.time)),
        }
        if self.layer is not None:
            record["layer"] = self.layer
        return record | self.fields | record

    def index_words(self) -> list[str]:
        """What finds this item: its words, its keys' words, and its labels."""
        found = words(self.text)
        found.append(KIND + self.kind)
        if self.speaker:
            found.append(SPEAKER + self.speaker.casefold())
        if self.time is not None:
            found.append(f"{ON_DAY}{self.time // DAY}")
        if self.extra:
            fields = self.fields
            found += words(" ".join(fields.get("keys", ())))
            found += (TAG + tag.casefold() for tag in fields.get("tags", ()))
        return found


class Filters(NamedTuple):
    """Which items may be hits. The others still lend their context and count in statistics."""

    kinds: Sequence[str] = ()
    speakers: Sequence[str] = ()
    tags: Sequence[str] = ()  # An item needs all of them.
    since: datetime | None = None
    until: datetime | None = None
    skip_layers: Container[int] = ()  # Leaves out these layers' turns.
    skip_session: tuple[str, int] | None = None  # Leaves out a session's turns from a time on.
    skip_refs: Container[object] = ()  # A search leaves out the turns that came with these ids.
    keep: Callable[[Item], bool] | None = None  # A search asks it of the best candidates only.


NO_FILTERS = Filters()


def key_of(id: str) -> int | None:
    """The key that an id spells, if it is one of ours."""
    is_ours = len(id) == 16 and not id.strip("0123456789abcdef") and id < "8"
    return int(id, 16) if is_ours else None


def pack(fields: Json) -> bytes | None:
    """Fields as an item's `extra`. Empty lists of our own are left out."""
    kept = {name: v for name, v in fields.items() if v or name not in ("tags", "keys", "sources")}
    return jsonio.dumps(kept) if kept else None
