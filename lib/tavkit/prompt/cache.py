"""The cache layout: a request starts as the one before it did, for as long as it can.

It keeps no state. What it does follows from the scene alone, so branches and retries agree.
"""

from bisect import bisect_left, bisect_right
from itertools import accumulate

from tavkit.prompt.blocks import AFTER, BEFORE, HISTORY, Block
from tavkit.prompt.budget import Budget
from tavkit.prompt.draft import Draft
from tavkit.prompt.steadiness import has_templates

# A trimmed history still fills at least this share of its room.
_LEAST_KEPT = 0.6
# Changing blocks are allowed at least this share of the context, so that their ups and downs do
# not move the cut.
_CHANGING_SHARE = 1 / 8

_STEADY, _STEADY_INJECTION, _CHAT, _MOVED, _INJECTION, _AFTER = range(6)


def arrange(draft: Draft) -> None:
    """Steady blocks, the chat, changing blocks, and what the preset puts after the history."""
    if not draft.cached:
        return
    zones = {block: _zone(block) for block in draft.blocks}
    draft.blocks.sort(key=zones.__getitem__)
    for block, zone in zones.items():
        block.position = BEFORE if zone < _CHAT else HISTORY if zone == _CHAT else AFTER
        block.depth = None


def messages_to_keep(budget: Budget, fitting: list[Block]) -> int:
    """How many of the messages that fit to send. They are given newest first, and are paid for.

    The cut goes at the roundest index in reach: the one that 2 divides most often. While the chat
    grows, the same index stays the roundest for many turns.
    """
    totals = list(accumulate(map(budget.cost, fitting)))
    changing = budget.held + budget.cost(*(block for block in budget.spent if not block.steady))
    unused = max(0, int(budget.limit * _CHANGING_SHARE) - changing)
    room = totals[-1] + budget.left() - unused
    most = max(1, bisect_right(totals, room))
    least = min(most, 1 + bisect_left(totals, room * _LEAST_KEPT))
    return max(range(least, most + 1), key=lambda count: _roundness(fitting[count - 1].index or 0))


def _roundness(index: int) -> int:
    return index & -index


def _zone(block: Block) -> int:
    if block.position == AFTER:
        return _AFTER
    if block.index is not None:
        return _CHAT
    block.steady = block.steady and not has_templates(block.text)
    if block.depth is not None:
        # Left at its depth, even a steady block would move on each turn.
        return _STEADY_INJECTION if block.steady and block.depth else _INJECTION
    if block.position == BEFORE:
        return _STEADY if block.steady else _MOVED
    if block.heading:
        return _CHAT if block.steady else _MOVED
    return _INJECTION
