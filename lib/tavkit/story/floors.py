"""A floor is one SillyTavern message at a place in a tree. People name it f17, or by number."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tavkit.base.jsonio import Json

ROLES = ("user", "assistant", "system")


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


def role_of(message: Json) -> str:
    if (message.get("extra") or {}).get("type") == "narrator":
        return "system"
    return "user" if message.get("is_user") else "assistant"


def joined(start: str, rest: str) -> str:
    """A reply and its continuation. A model may repeat the start, or open a new word unspaced."""
    rest = rest.removeprefix(start).rstrip()
    spaced = start[-1:].isascii() and start[-1:].strip() and rest[:1].isalnum()
    return start + " " * bool(spaced) + rest


def children_of(floors: Sequence[Floor]) -> dict[int | None, list[Floor]]:
    children: dict[int | None, list[Floor]] = {}
    for floor in floors:
        children.setdefault(floor.parent, []).append(floor)
    return children


def outline(floors: Sequence[Floor], line: Collection[int]) -> Iterator[tuple[Floor, int, bool]]:
    """Yield (floor, indent, whether it opens a side branch), each floor after its parent.

    Of several siblings, the one on `line` or else the newest keeps its parent's indent and comes
    last, so a long story stays narrow.
    """
    children = children_of(floors)

    def above(parent: int | None, indent: int) -> list[tuple[Floor, int, bool]]:
        ranked = sorted(children.get(parent, ()), key=lambda floor: (floor.id in line, floor.id))
        sides = [(floor, indent + 1, True) for floor in reversed(ranked[:-1])]
        return [(floor, indent, False) for floor in ranked[-1:]] + sides

    waiting = above(None, 0)
    while waiting:
        floor, indent, _ = step = waiting.pop()
        yield step
        waiting += above(floor.id, indent)
