"""The chat is read from its end, and no further than the first message that does not fit."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from tavkit.base import javascript as js
from tavkit.base.jsonio import Json
from tavkit.prompt import cache
from tavkit.prompt.blocks import NO_ROOM, Block, Omission
from tavkit.prompt.draft import Draft
from tavkit.prompt.preset import CHAT

# Values of the preset's names_behavior. With any other, nobody is named.
_NAME_GUESTS, _NAME_IN_FIELD, _NAME_IN_TEXT = 0, 1, 2
_NAME_CHARACTERS = 64


def prefill(draft: Draft) -> list[Block]:
    """The message to continue, if it is sent as the start of the reply. Its macros do not run."""
    if draft.scene.type != "continue" or not draft.preset["continue_prefill"]:
        return []
    return _continued(draft)


def fit_history(draft: Draft, injected: list[Block]) -> tuple[list[Block], list[Block]]:
    """The blocks at the history's marker, and those that ask to continue the last message."""
    budget, continuing = draft.budget, draft.scene.type == "continue"
    budget.spend(heading := draft.heading("new_chat_prompt"))
    request = _nudged(draft) if continuing and not draft.preset["continue_prefill"] else []
    budget.spend(*request)

    # A message to continue has left the chat. Under a nudge, it still counts for the depths.
    skip, depth = int(bool(request) or bool(prefill(draft))), int(bool(request))
    newest = next(_interleaved(_messages(draft, skip), injected, depth), None)
    filler = Block("preset:send_if_empty", "user", draft.preset["send_if_empty"], steady=False)
    needed = filler.text and newest and newest.role == "assistant" and budget.take(filler)

    if draft.cached:
        kept = [block for block in injected if _take_alone(draft, block)]
        kept += _newest_that_fit(draft, _messages(draft, skip), [])
    else:
        timeline = _interleaved(_messages(draft, skip), injected, depth)
        kept = _newest_that_fit(draft, timeline, injected)
    budget.require()
    blocks = [block for block in (heading, *kept[::-1]) if block.text]
    return ([*blocks, filler] if needed else blocks), request


def leave_out(draft: Draft, injected: list[Block]) -> None:
    """For a preset that sends no history."""
    end, draft.history_start = draft.history_start, 0
    _trim(draft, end, reason := f"the preset has no {CHAT}")
    for block in injected:
        draft.omit(reason, block)


def _messages(draft: Draft, skip: int = 0) -> Iterator[Block]:
    naming, user = draft.preset["names_behavior"], draft.scene.persona["name"]
    for message in islice(reversed(draft.generation.history), skip, None):
        yield _block(message, naming, user)


def _block(message: Json, naming: int, user: str) -> Block:
    text, name = message["mes"], message.get("name") or ""
    role = "user" if message.get("is_user") else "assistant"
    if (extra := message.get("extra")) and extra.get("type") == "narrator":
        role = "system"
    elif name and (
        naming == _NAME_IN_TEXT
        or (naming == _NAME_GUESTS and message.get("force_avatar") and name != user)
    ):
        text = f"{name}: {text}"
    block = Block(f"chat:{message['index']}", role, text.replace("\r", ""))
    block.index = message["index"]
    if naming == _NAME_IN_FIELD:
        block.name = re.sub(r"(?a)\W", lambda found: "_" * js.length(found[0]), name)
        block.name = block.name[:_NAME_CHARACTERS]
    return block


def _continued(draft: Draft) -> list[Block]:
    block = next(_messages(draft), None)
    if block is None:
        return []
    block.steady = False
    return [block]


def _nudged(draft: Draft) -> list[Block]:
    history, source = draft.generation.history, "preset:continue_nudge_prompt"
    so_far = history[-1]["mes"] if history else ""
    so_far += "" if so_far.endswith(" ") else draft.preset["continue_postfix"]
    if not so_far:
        return []
    extra = {"lastChatMessage": js.trim(so_far)}
    nudge = draft.macros.expand(draft.preset["continue_nudge_prompt"], label=source, extra=extra)
    blocks = [*_continued(draft), Block(source, "system", nudge, steady=False)]
    for block in blocks:
        block.name, block.text = "", draft.macros.expand(block.text, label=block.source)
    return blocks


def _interleaved(messages: Iterable[Block], injected: list[Block], first: int) -> Iterator[Block]:
    """Newest first. What is deeper than the chat is long comes before its oldest message."""
    waiting = deque(injected)
    for depth, block in enumerate(messages, first):
        while waiting and (waiting[0].depth or 0) <= depth:
            yield waiting.popleft()
        yield block
    yield from waiting


def _take(draft: Draft, block: Block) -> bool:
    if not block.literal:
        block.text = draft.macros.expand(block.text, label=block.source)
    return draft.budget.take(block)


def _take_alone(draft: Draft, block: Block) -> bool:
    if not (taken := _take(draft, block)):
        draft.omit(NO_ROOM, block)
    return taken


def _newest_that_fit(draft: Draft, timeline: Iterator[Block], injected: list[Block]) -> list[Block]:
    kept: list[Block] = []
    draft.history_start = 0
    for block in timeline:
        if _take(draft, block):
            kept.append(block)
            continue
        lost = (one.index for one in chain([block], timeline) if one.index is not None)
        if (index := next(lost, None)) is not None:
            _trim(draft, index + 1, NO_ROOM)
        for unsent in injected[sum(one.index is None for one in kept) :]:
            draft.omit(NO_ROOM, unsent)
        if draft.cached and kept:
            del kept[cache.messages_to_keep(draft.budget, kept) :]
            _trim(draft, kept[-1].index or 0, "the cache layout trims in large steps")
        break
    return kept


def _trim(draft: Draft, end: int, reason: str) -> None:
    """Leave out the chat before the message at `end`."""
    start, draft.history_start = draft.history_start, end
    if start < end:
        span = f"{start}-{end - 1}" if start < end - 1 else str(start)
        draft.omissions.append(Omission(f"chat:{span}", reason))
