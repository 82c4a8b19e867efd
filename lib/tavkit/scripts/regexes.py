"""JavaScript regexes, run in batches by a real JavaScript engine. An invalid one never matches."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tavkit.base.protocols import JavaScript

_PROGRAM = "scripts/regexes.js"


class Regex(NamedTuple):
    source: str
    flags: str
    label: str  # Names its script or entry when it runs away.


# The match and its numbered groups, the named groups if the regex has any, and the UTF-16 offset.
Match = tuple[list[str | None], dict[str, str] | None, int]
# Which regex of a chain matched first, the texts around its matches, and the matches.
Split = tuple[int, list[str], list[Match]]


def errors(js: JavaScript, regexes: Sequence[Regex]) -> list[str | None]:
    """The syntax error of each regex, or None."""
    return js.map(_PROGRAM, "error", _as_json(regexes), None)


def search(
    js: JavaScript,
    regexes: Sequence[Regex],
    texts: Sequence[str],
    pairs: Sequence[tuple[int, int]] | None = None,
) -> list[tuple[int, str] | None]:
    """The offset and text of the first match, for each pair of indexes (regex, text).

    Without `pairs`, each regex is tried on the first text.
    """
    if pairs is None:
        pairs = [(index, 0) for index in range(len(regexes))]
    found = js.map(_PROGRAM, "search", pairs, {"regexes": _as_json(regexes), "texts": texts})
    return [
        match and (_characters(texts[text], match[0]), match[1])
        for match, (_, text) in zip(found, pairs, strict=True)
    ]


def matching(
    js: JavaScript, regexes: Sequence[Regex], texts: Sequence[str]
) -> list[list[int] | None]:
    """For each regex, the indexes of the texts that it matches, or None if it is invalid."""
    shared = {"regexes": _as_json(regexes), "texts": texts}
    return js.map(_PROGRAM, "matching", list(range(len(regexes))), shared)


def first_splits(
    js: JavaScript, regexes: Sequence[Regex], jobs: Sequence[tuple[str, Sequence[int]]]
) -> list[Split | None]:
    """For each text and its chain of indexes into `regexes`, split at the first that matches."""
    return js.map(_PROGRAM, "firstSplit", jobs, {"regexes": _as_json(regexes)})


def _as_json(regexes: Sequence[Regex]) -> list[Any]:
    return [list(regex) for regex in regexes]


def _characters(text: str, units: int) -> int:
    """How many characters the first UTF-16 units of a text are."""
    if text.isascii():
        return units
    head = text[:units].encode("utf-16-le", "surrogatepass")[: 2 * units]
    return len(head.decode("utf-16-le", "surrogatepass"))
