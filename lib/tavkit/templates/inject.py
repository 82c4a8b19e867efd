"""Where GENERATE and @INJECT entries go among a prompt's messages, as their titles say."""

import re
from collections.abc import Sequence

from tavkit.base.protocols import JavaScript
from tavkit.scripts.regexes import Regex, search
from tavkit.templates.entries import Scripted

ROLES = ("system", "user", "assistant")

_PARAMETER = (
    r"""\b(pos|target|index|at|role|regex)\s*=\s*(?:"([^"]*)"|'([^']*)'"""
    r"|(.*?)(?=[\s,]++(?:pos|target|index|at|role|regex)\s*=|$))"
)


def generate_spots(
    js: JavaScript, scripted: Scripted, texts: Sequence[str]
) -> list[tuple[int, bool]]:
    """The messages that a GENERATE entry joins, and whether at their end."""
    where = scripted.where
    if where.startswith("REGEX:"):
        return [(at, False) for at in _matches(js, scripted, where.removeprefix("REGEX:"), texts)]
    number, _, side = where.rpartition(":")
    at = int(number) if number else -(side == "AFTER")
    return [(at % len(texts), side == "AFTER")] if -len(texts) <= at < len(texts) else []


def parameters(scripted: Scripted) -> dict[str, str]:
    """Those of an @INJECT title. Only a regex may hold a comma or a space."""
    found = {}
    for one in re.finditer(_PARAMETER, scripted.where[:1000]):
        value = one[one.lastindex or 0]
        found[one[1]] = value if one[1] == "regex" else re.split(r"[^-\w]", value)[0].lower()
    return found


def inject_spot(
    js: JavaScript, scripted: Scripted, roles: Sequence[str], texts: Sequence[str]
) -> tuple[int, str] | None:
    """The message before which an @INJECT entry goes, and its role."""
    given = parameters(scripted)
    role = given["role"] if given.get("role") in ROLES else "system"
    if "regex" in given:
        beside = _matches(js, scripted, given["regex"], texts)[:1]
    elif "target" in given:
        own = [at for at, its in enumerate(roles) if its == given["target"]]
        number = _number(given.get("index", "1")) or 1
        beside = own[number - 1 : number] if number > 0 else own[::-1][-number - 1 : -number]
    elif (position := _number(given.get("pos", ""))) is not None:
        at = len(texts) + position if position < 0 else position - 1
        return min(max(at, 0), len(texts)), role
    else:
        return None
    return (beside[0] + (given.get("at") == "after"), role) if beside else None


def _number(text: str) -> int | None:
    return int(text) if re.fullmatch("-?[0-9]{1,9}", text) else None


def _matches(js: JavaScript, scripted: Scripted, pattern: str, texts: Sequence[str]) -> list[int]:
    regex, pairs = Regex(pattern, "i", scripted.entry.label), [(0, at) for at in range(len(texts))]
    return [at for at, match in enumerate(search(js, [regex], texts, pairs)) if match]
