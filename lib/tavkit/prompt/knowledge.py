"""Memories and world facts are sent whole, within a budget, and never crowd out the chat.

Models write them, so the only macros that run in them are {{user}} and {{char}}.
"""

import re
from collections.abc import Iterator

from tavkit.base.errors import Finding
from tavkit.base.text import clip
from tavkit.prompt.blocks import Block, sources
from tavkit.prompt.budget import Budget
from tavkit.prompt.draft import Draft

# Each takes at most one of so many parts of what the fixed prompts have left.
_PARTS = 3
_MOST_PASSED_OVER = 20  # Then the budget is as good as full, and the rest is not even counted.
_SHORTEST_CLIP = 40


def world(draft: Draft) -> list[Block]:
    """The newest facts that fit, oldest first."""
    facts = [
        _line(draft, f"world:{fact.get('id', number)}", fact["text"])
        for number, fact in enumerate(draft.lore.facts)
    ]
    sent = _packed(draft, "world", facts[::-1])[::-1]
    if unsent := len({fact.text for fact in facts if fact.text}) - len(sent):
        hint = "Give keys to those that matter only at times, or raise world_budget"
        draft.scene.report(Finding("world-budget", f"world facts with no room: {unsent}. {hint}"))
    return _listed(draft, "world", sent)


def memories(draft: Draft) -> list[Block]:
    """The best memories that fit. A trial holds their whole budget back instead."""
    if draft.trial:
        draft.budget.held += _allowance(draft, "memory")
        return []
    lines = [
        _line(draft, f"memory:{memory.get('id', number)}", memory["text"], memory.get("speaker"))
        for number, memory in enumerate(draft.scene.memories)
    ]
    return _listed(draft, "memory", _packed(draft, "memory", lines))


def _line(draft: Draft, source: str, text: str, speaker: object = None) -> Block:
    text = re.sub(r"(?i)\{\{(user|char)\}\}", lambda found: draft.macros.expand(found[0]), text)
    opening = f"- {speaker}: " if speaker else "- "
    return Block(source, "system", text.strip() and opening + text.strip())


def _allowance(draft: Draft, kind: str) -> int:
    return max(0, draft.budget.share(draft.settings[f"{kind}_budget"], _PARTS))


def _packed(draft: Draft, kind: str, lines: list[Block]) -> list[Block]:
    """Take distinct lines in turn, skipping those too long. If all are, the first is clipped."""
    firsts = {line.text: line for line in reversed(lines) if line.text}
    if not (lines := [line for line in lines if firsts.get(line.text) is line]):
        return []
    room = Budget(draft.scene.tokenizer, _allowance(draft, kind))
    room.spend(Block(kind, "system", draft.preset[f"{kind}_format"]))
    taken: list[Block] = []
    for tried, line in enumerate(lines):
        if tried - len(taken) < _MOST_PASSED_OVER and room.take(line):
            taken.append(line)
        else:
            draft.omit(f"it is over the {kind} budget of {room.limit} tokens", line)
    return taken or next(([start] for start in _starts(lines[0]) if room.take(start)), [])


def _starts(line: Block) -> Iterator[Block]:
    width = len(line.text)
    while (width := width * 3 // 4) >= _SHORTEST_CLIP:
        yield Block(f"{line.source} (clipped)", line.role, clip(line.text, width))


def _listed(draft: Draft, kind: str, lines: list[Block]) -> list[Block]:
    if not lines:
        return []
    layout = draft.macros.expand(draft.preset[f"{kind}_format"], label=f"preset:{kind}_format")
    layout = layout if "{0}" in layout else f"{layout}\n{{0}}".lstrip()
    text = layout.replace("{0}", "\n".join(line.text for line in lines), 1)
    block = Block(sources(lines), "system", text, steady=False)
    block.literal = True
    return [block]
