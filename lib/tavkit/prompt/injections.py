"""What goes into the chat at one depth, with one order and one role, is one message."""

from collections import defaultdict

from tavkit.base import javascript as js
from tavkit.base import limits
from tavkit.prompt.blocks import ROLES, USUAL_ORDER, Block, joined
from tavkit.prompt.draft import Draft, Slot

Rank = tuple[int, float, int, bool, bool]


def injections(draft: Draft) -> list[Block]:
    """The messages to put into the chat, newest first."""
    groups: dict[Rank, tuple[list[Block], list[Block]]] = defaultdict(lambda: ([], []))
    prompts = [block for slot in draft.slots if slot.in_chat for block in _of_slot(draft, slot)]
    for kind, blocks in enumerate((prompts, draft.asides)):
        for block in blocks:
            if block.depth is not None and 0 <= block.depth <= limits.DEPTH_MESSAGES:
                role = ROLES.index(block.role)
                rank = (block.depth, -block.order, role, block.steady, block.literal)
                groups[rank][kind].append(block)
            else:
                draft.omit(
                    f"its depth is not a whole number from 0 to {limits.DEPTH_MESSAGES}", block
                )
    merged = (_merged(draft, *groups[rank]).at(rank[0], -rank[1]) for rank in sorted(groups))
    return [block for block in merged if block.text]


def _of_slot(draft: Draft, slot: Slot) -> list[Block]:
    blocks = [block for block in slot.blocks if block.text]
    if slot.role not in ROLES or not (slot.filled or slot.prompt.get("role")):
        draft.omit("a prompt in the chat needs the role system, user or assistant", *blocks)
        return []
    order = slot.prompt.get("injection_order")
    order = USUAL_ORDER if order is None else js.number(order)
    return [block.at(slot.prompt.get("injection_depth"), order) for block in blocks]


def _merged(draft: Draft, prompts: list[Block], asides: list[Block]) -> Block:
    halves = [joined(prompts)] if prompts else []
    if asides:
        for block in asides:
            block.text = js.trim(block.text)
        aside = joined(asides)
        aside.text = draft.macros.expand(aside.text, label=aside.source)
        halves += [aside] if aside.text or not prompts else []
    for half in halves:
        half.text = js.trim(half.text)
    merged = joined(halves)
    merged.literal = any(block.literal for block in prompts)
    return merged
