"""A floor is one SillyTavern message at a place in a tree. People name it f17, or by number."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from tavkit.base.jsonio import Json

ROLES = ("user", "assistant", "system")
OF_THE_TURN = ("model", "finish_reason", "usage", "tools")  # In the `extra` of a reply.
_SHORTEST_ECHO = 8
_FIRST_UNSPACED = "\u2e80"  # From here on come the Chinese and Japanese scripts.

Parents = dict[int, int | None]  # Oldest floor first.


class Floor(NamedTuple):
    id: int
    parent: int | None
    number: int  # How many floors lie under it.
    message: Json

    @property
    def role(self) -> str:
        return role_of(self.message)

    @property
    def text(self) -> str:
        return str(self.message["mes"])

    @property
    def is_hidden(self) -> bool:
        return bool(self.message.get("is_system"))

    def place(self, siblings: Sequence[int]) -> Json:
        return {
            "id": label(self.id),
            "floor": self.number,
            "role": self.role,
            "swipe": f"{siblings.index(self.id) + 1}/{len(siblings)}",
        }

    def to_json(self, siblings: Sequence[int]) -> Json:
        return self.place(siblings) | {"name": self.message.get("name", ""), "text": self.text}


def label(floor: int) -> str:
    return f"f{floor}"


def new_message(role: str, name: str, text: str, time: str, extra: Json | None = None) -> Json:
    """SillyTavern sends a narrator's message as `system`. Its `is_system` means never sent."""
    return {
        "name": name,
        "is_user": role == "user",
        "is_system": not text,  # The floor 0 of a card without a greeting.
        "send_date": time,
        "mes": text,
        "extra": (extra or {}) | ({"type": "narrator"} if role == "system" else {}),
    }


def edited(old: Floor, new: Json) -> Json:
    """An edit keeps a message's attachments and other fields, but no model wrote it."""
    kept = {k: v for k, v in (old.message.get("extra") or {}).items() if k not in OF_THE_TURN}
    hidden = new["is_system"] or (old.is_hidden and bool(old.text))
    return old.message | new | {"extra": kept | new["extra"], "is_system": hidden}


def role_of(message: Json) -> str:
    if (message.get("extra") or {}).get("type") == "narrator":
        return "system"
    return "user" if message.get("is_user") else "assistant"


def new_part(start: str, answer: str) -> str:
    """A model that is asked to go on may say it all again first. A short match is only chance."""
    rest = answer.removeprefix(start) if len(start) >= _SHORTEST_ECHO else answer
    return rest.rstrip() or answer.rstrip()


def joined(start: str, rest: str, gap: str) -> str:
    """A reply and its continuation. The preset's `gap` goes only between words that need one."""
    apart = start[-1:].isspace() or rest[:1].isspace() or rest[:1] in ",.;:!?)"
    unspaced = gap == " " and start[-1:] >= _FIRST_UNSPACED
    return start + ("" if not start or apart or unspaced else gap) + rest


def children_of(parents: Parents) -> dict[int | None, list[int]]:
    children: dict[int | None, list[int]] = {}
    for floor, parent in parents.items():
        children.setdefault(parent, []).append(floor)
    return children


def newest_above(parents: Parents, floor: int) -> int:
    """The floor that was written last on any branch that passes through `floor`."""
    above = {floor}
    for child, parent in parents.items():
        if parent in above:
            above.add(child)
    return max(above)


def with_ancestors(parents: Parents, floors: Iterable[int]) -> set[int]:
    reached: set[int | None] = set(floors)
    for child, parent in reversed(parents.items()):
        if child in reached:
            reached.add(parent)
    return parents.keys() & reached


def outline(parents: Parents, line: Collection[int]) -> Iterator[tuple[int, int]]:
    """Yield (floor, indent), each floor after its parent.

    Of several siblings, the one on `line` or else the newest keeps its parent's indent and comes
    last, so a long story stays narrow.
    """
    children = children_of(parents)

    def above(parent: int | None, indent: int) -> list[tuple[int, int]]:
        ranked = sorted(children.get(parent, ()), key=lambda floor: (floor in line, floor))
        return [(floor, indent + (floor != ranked[-1])) for floor in reversed(ranked)]

    waiting = above(None, 0)
    while waiting:
        yield (step := waiting.pop())
        waiting += above(*step)
