"""A block is a text that knows where it came from and where it goes. Sent, it is one message."""

from collections.abc import Iterable
from typing import Any, NamedTuple

ROLES = ("system", "user", "assistant")  # By SillyTavern's numbers for them.
USUAL_ORDER = 100
NO_ROOM = "the context is full"

# Positions. A block with a depth has none of these.
BEFORE, HISTORY, AFTER = "before history", "history", "after history"


class Block:
    """Empty blocks are kept to the end: they are never sent, but they affect squashing."""

    position = HISTORY
    depth: int | None = None  # Messages from the end of the chat, for an injection.
    order: float = USUAL_ORDER  # Among injections at one depth, the higher comes later.
    index: int | None = None  # Its place in the scene's chat, for a chat message.
    message: int | None = None  # Its place in the outgoing messages.
    name = ""
    heading = False  # Opens the chat or an example, and is never squashed.
    literal = False  # Its macros are not run.

    def __init__(self, source: str, role: str, text: str, steady: bool = True) -> None:
        self.source, self.role, self.text = source, role, text
        self.steady = steady  # The same on every turn. Only the cache layout looks closely.

    def at(self, depth: Any, order: float = USUAL_ORDER) -> "Block":
        """Make it an injection. At a depth that is not a whole number it is never sent."""
        self.depth = int(depth) if type(depth) in (int, float) and depth % 1 == 0 else None
        self.order = order
        return self


class Omission(NamedTuple):
    """Something that was not sent. Its blocks are given where they were made."""

    source: str
    reason: str
    blocks: tuple[Block, ...] = ()


def sources(blocks: Iterable[Block]) -> str:
    return ", ".join(dict.fromkeys(block.source for block in blocks))


def joined(blocks: list[Block]) -> Block:
    """Several blocks of one role as one, a line each."""
    text = "\n".join(block.text for block in blocks)
    return Block(sources(blocks), blocks[0].role, text, all(block.steady for block in blocks))


def by_steadiness(blocks: list[Block]) -> list[Block]:
    """The steady blocks joined, then the others. In SillyTavern's layout that gives one block."""
    kinds = ([block for block in blocks if block.steady is steady] for steady in (True, False))
    return [joined(kind) for kind in kinds if kind]
