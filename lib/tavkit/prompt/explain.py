"""What a finished draft says of itself: each block that is sent, and why the others are not."""

from tavkit.base.jsonio import Json
from tavkit.base.text import one_line
from tavkit.prompt.blocks import Block, Omission
from tavkit.prompt.budget import REPLY_TOKENS
from tavkit.prompt.draft import Draft

_PREVIEW_CHARACTERS = 80


def explain(draft: Draft) -> Json:
    blocks = [_sent(draft, block) for block in draft.blocks if block.text]
    return {
        "context": draft.budget.limit,
        "tokens": REPLY_TOKENS + sum(block["tokens"] for block in blocks),
        "blocks": blocks,
        "trimmed": [_trimmed(draft, omission) for omission in draft.omissions],
    }


def _sent(draft: Draft, block: Block) -> Json:
    return {
        "source": block.source,
        "position": block.position if block.depth is None else f"depth {block.depth}",
        "message": block.message,
        "role": block.role,
        "tokens": draft.budget.cost(block),
        **({"steady": block.steady} if draft.cached else {}),
        "preview": one_line(block.text[: 4 * _PREVIEW_CHARACTERS], _PREVIEW_CHARACTERS),
    }


def _trimmed(draft: Draft, omission: Omission) -> Json:
    tokens = draft.budget.cost(*omission.blocks) if omission.blocks else None
    return {"source": omission.source, "tokens": tokens, "reason": omission.reason}
