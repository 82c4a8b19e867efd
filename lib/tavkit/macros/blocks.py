"""Blocks: the text between `{{name}}` and `{{/name}}` is the macro's last argument."""

import re
from collections.abc import Iterator, Mapping

from tavkit.base import javascript as js
from tavkit.macros.budget import Budget
from tavkit.macros.macro import Macro
from tavkit.macros.syntax import Call, parse, runnable

_LOOK = 15  # The cost of passing one tag in search of a closer.


def pair(
    text: str, table: Mapping[str, Macro], budget: Budget
) -> Iterator[tuple[Call, Call | None]]:
    """The calls to run, each with the tag that closes its block.

    A closer without an opener is not run, nor is either tag of a macro that takes no block.
    """
    calls = runnable(parse(text, budget))
    # For each name that is ever closed, the tags still to come, nearest last.
    ahead: dict[str, list[Call]] = {call.name.lower(): [] for call in calls if call.closer}
    for call in reversed(calls if ahead else ()):
        if not call.scope and call.name.lower() in ahead:
            ahead[call.name.lower()].append(call)
    at = 0
    for call in calls:
        if call.start < at or call.closer:
            continue
        tags = None if call.scope else ahead.get(call.name.lower())
        macro = table.get(call.name.lower())
        closer = _take_closer(call, tags, macro, budget) if tags else None
        if not closer or _opens_block(call, macro):
            yield call, closer
            at = (closer or call).end


def _opens_block(call: Call, macro: Macro | None) -> bool:
    return not macro or macro.takes_block(len(call.arguments))


def _take_closer(call: Call, tags: list[Call], macro: Macro | None, budget: Budget) -> Call | None:
    while tags and tags[-1].start <= call.start:
        tags.pop()
    depth = 1
    for index in reversed(range(len(tags))):
        budget.spend(_LOOK)
        depth += -1 if tags[index].closer else _opens_block(tags[index], macro)
        if not depth:
            return tags.pop(index)
    return None


def branches(body: str, budget: Budget) -> tuple[str, str]:
    """The body of an `{{if}}`, cut at its own `{{else}}`."""
    depth = 0
    for call in parse(body, budget) if "else" in body else ():
        if call.scope or not call.closed:
            continue
        if call.name == "if":
            depth += -1 if call.closer else len(call.arguments) == 1
        elif call.name == "else" and not depth:
            return body[: call.start], body[call.end :]
    return body, ""


def dedent(body: str) -> str:
    """Trim a block, and take the indent of its first line from the others."""
    lines = body.split("\n")
    indent = _indent(next((line for line in lines if js.trim(line)), ""))
    kept = (
        line[indent:] if _indent(line) >= indent else line.lstrip(js.WHITESPACE) for line in lines
    )
    return js.trim("\n".join(kept) if indent else body)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def close_trims(text: str) -> str:
    """Remove each `{{trim}}` with the line breaks around it."""
    pieces = re.split(r"(?ai)\{\{trim\}\}", text)
    for index in range(1, len(pieces)):
        # From the end backwards, as a search for trailing breaks would take quadratic time.
        pieces[index - 1] = re.sub(r"\A(?:\n\r?)+", "", pieces[index - 1][::-1])[::-1]
        pieces[index] = re.sub(r"\A(?:\r?\n)+", "", pieces[index])
    return "".join(pieces)
