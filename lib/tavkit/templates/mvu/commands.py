"""The commands in a message, in its order: `_.set(...);` and its family, and <JSONPatch> blocks."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from tavkit.base.errors import TavError
from tavkit.base.text import one_line
from tavkit.templates.mvu import literals

SET, ADD, INSERT, REMOVE, MOVE = "set", "add", "insert", "remove", "move"

_VERBS = {"set": SET, "add": ADD, "insert": INSERT, "assign": INSERT}
_VERBS |= dict.fromkeys(("remove", "unset", "delete"), REMOVE)
_OPERATIONS = {"replace": SET, "delta": ADD, "add": INSERT, "insert": INSERT}
_OPERATIONS |= {"remove": REMOVE, "move": MOVE}

_CALL = rf"_\.(?P<verb>{'|'.join(_VERBS)})\("
_OPENING = re.compile(rf"{_CALL}|(?i:<(?P<tag>json_?patch|script)\b[^<>]{{0,200}}>)")
# A quotation mark opens a string only where a value can start, so an apostrophe does not.
_TOKEN = re.compile(rf"{_CALL}|(?<=[(\[{{,:])\s*+(?:{literals.STRING})|[()\[\]{{}},]", re.DOTALL)
_ENDING = re.compile(r"[ \t]*;(?:[ \t]*//([^\n]{0,500}))?")
_PATCH_START = re.compile(r"\s*+(?:```|[\[{])")
_FENCE = re.compile(r"\A```[^\n\[{]*|```\Z")
_STEP = re.compile(r"""\[\s*+(?:"([^"]*)"|'([^']*)'|([^\[\]]*+))\s*+\]|"([^"]*)"|([^.\[\]]+)""")
# How many times over a message may be read in search of ends that are not there.
_REREADINGS = 20


class Command(NamedTuple):
    verb: str
    path: list[str]
    values: list[Any]
    reason: str
    text: str  # As written, for messages.
    end: int  # Its offset in the message.
    fault: str = ""  # Why it cannot be read.


def commands(message: str) -> Iterator[Command]:
    at, allowance = 0, _REREADINGS * len(message)
    while (found := _OPENING.search(message, at)) and allowance > 0:
        at = found.end()
        if found["verb"]:
            command, reach = _call(message, found)
            yield command
            at, allowance = (at if command.fault else reach), allowance - (reach - at)
            continue
        name = "script" if found["tag"].lower() == "script" else "json_?patch"
        if not (tag := re.compile(f"(?i)<(/?){name}>").search(message, at)):
            allowance -= len(message) - at
            if name != "script" and _PATCH_START.match(message, at):
                yield _unread("<JSONPatch>", len(message), "it is never closed")
        elif tag[1]:  # Otherwise the first was only a mention of the tag.
            yield from () if name == "script" else _patch(message[at : tag.start()], tag.end())
            at = tag.end()
        else:
            allowance -= tag.start() - at
    if found:
        yield _unread(message[found.start() :], len(message), "too much before it is left open")


def steps(path: str) -> list[str]:
    """The keys of a path such as `a.b[0]["c.d"]`."""
    found = ((step[step.lastindex or 0], step.lastindex) for step in _STEP.finditer(path))
    return [key.strip() if group in (3, 5) else key for key, group in found]


def unfenced(text: str) -> str:
    return _FENCE.sub("", text.strip()) if text.lstrip().startswith("```") else text


def _call(message: str, opening: re.Match[str]) -> tuple[Command, int]:
    """The command, and how far it was read."""
    depth, cuts, reach = 1, [opening.end()], len(message)
    for token in _TOKEN.finditer(message, opening.end()):
        sign = token[0]
        depth += (sign in ("(", "[", "{")) - (sign in (")", "]", "}"))
        if not depth or (depth == 1 and sign == ","):
            cuts.append(token.end())
        if not depth or token["verb"]:
            reach = token.end()
            break
    text = message[opening.start() : reach]
    if depth or not (ending := _ENDING.match(message, reach)):
        return _unread(text.partition("\n")[0], reach, "it does not end in );"), reach
    parts = [message[start : end - 1].strip() for start, end in pairwise(cuts)]
    try:
        values = [literals.argument(part) for part in parts[1:] if part]
    except TavError as error:
        return _unread(text, ending.end(), error.cause), ending.end()
    # A command may follow the reason on its line.
    reason = _OPENING.split((ending[1] or "").partition("</")[0], maxsplit=1)[0]
    path = parts[0][1:-1] if parts[0][:1] in tuple("'\"`") else parts[0]
    end = ending.start(1) + len(reason) if ending[1] else ending.end()
    keys = steps(re.sub(r"""\\(["'])""", r"\1", path))
    return Command(_VERBS[opening["verb"]], keys, values, reason.strip(), text, end), end


def _patch(text: str, end: int) -> Iterator[Command]:
    try:
        operations = literals.loads(unfenced(text)) if text.strip() else []
    except TavError as error:
        yield _unread("<JSONPatch>", end, error.cause)
        return
    for operation in operations if isinstance(operations, list) else [operations]:
        given = operation if isinstance(operation, dict) else {}
        name, path = given.get("op"), given.get("path", given.get("to"))
        if not (isinstance(name, str) and isinstance(path, str)):
            yield _unread("<JSONPatch>", end, "an operation needs an op and a path")
        elif name in _OPERATIONS:
            yield _operation(_OPERATIONS[name], _pointer(path), given, f"{name} {path}", end)
        elif name not in ("copy", "test"):
            yield _unread(f"{name} {path}", end, "there is no such op")


def _operation(verb: str, path: list[str], given: Any, text: str, end: int) -> Command:
    values = [given["value"]] if "value" in given and verb != REMOVE else []
    if verb == INSERT and path and values:
        path, values = path[:-1], [path[-1], *values]
    elif verb == MOVE:
        values = [_pointer(given["from"])] if isinstance(given.get("from"), str) else []
    return Command(verb, path, values, "json_patch", text, end)


def _pointer(path: str) -> list[str]:
    return steps(path.replace("/", "."))


def _unread(text: str, end: int, fault: str) -> Command:
    return Command("", [], [], "", one_line(text[:200]), end, fault)
