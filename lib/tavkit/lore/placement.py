"""Where the text of fired entries goes. Within a place, the highest `order` comes last."""

from typing import Any, NamedTuple

from tavkit.base import javascript
from tavkit.base.jsonio import Json
from tavkit.lore.entries import Entry, by_order
from tavkit.scripts.runner import WORLD_INFO, Scripts

BEFORE, AFTER, NOTE_TOP, NOTE_BOTTOM, AT_DEPTH, EXAMPLES_TOP, EXAMPLES_BOTTOM, OUTLET = range(8)
POSITIONS = (
    "before",
    "after",
    "an_top",
    "an_bottom",
    "depth",
    "examples_top",
    "examples_bottom",
    "outlet",
)

_DEPTH = 4


class Placed(NamedTuple):
    """`depth` and `role` matter AT_DEPTH, where a depth of None is never sent."""

    text: str
    position: int
    depth: int | None
    role: int
    outlet: str
    entry: Entry


def place(contents: dict[Entry, str], scripts: Scripts) -> list[Placed]:
    """Run the regex scripts on each entry's text, and put the texts in the order of the prompt."""
    entries = by_order(contents)
    passages = [(contents[entry], WORLD_INFO, _script_depth(entry)) for entry in entries]
    placed, begun = [], set()
    for entry, text in zip(entries, scripts.apply_all(passages, is_prompt=True), strict=True):
        if not text or homeless(entry):
            continue
        position, role = int(entry.data["position"]), entry.whole("role") or 0
        depth = entry.whole("depth")
        if position == AT_DEPTH:
            # Without a depth, an entry can join others at the default one, but not be the first.
            depth = _DEPTH if depth is None and (_DEPTH, role) in begun else depth
            begun.add((depth, role))
        outlet = javascript.string(entry.data.get("outletName") or "")
        placed.append(Placed(text, position, depth, role, outlet, entry))
    # Outlets alone list the highest order first.
    outlets = [item for item in placed if item.position == OUTLET]
    return [item for item in reversed(placed) if item.position != OUTLET] + outlets


def homeless(entry: Entry) -> str:
    """Why the entry's text would go nowhere, if so."""
    position = entry.data.get("position")
    if isinstance(position, bool) or position not in range(len(POSITIONS)):
        return "it has no valid position"
    return "its outlet has no name" * (position == OUTLET and not entry.data.get("outletName"))


def to_json(placed: list[Placed]) -> Json:
    def texts(position: int) -> list[str]:
        return [item.text for item in placed if item.position == position]

    outlets: dict[str, list[str]] = {}
    for item in placed:
        if item.position == OUTLET:
            outlets.setdefault(item.outlet, []).append(item.text)
    return {
        "before": "\n".join(texts(BEFORE)),
        "after": "\n".join(texts(AFTER)),
        "examples": [
            {"position": item.position - EXAMPLES_TOP, "content": item.text}
            for item in placed
            if item.position in (EXAMPLES_TOP, EXAMPLES_BOTTOM)
        ],
        "an_top": texts(NOTE_TOP),
        "an_bottom": texts(NOTE_BOTTOM),
        "depth": _by_depth([item for item in placed if item.position == AT_DEPTH]),
        "outlets": outlets,
    }


def _by_depth(placed: list[Placed]) -> list[Json]:
    """One row for each depth and role, the row with the highest order first."""
    rows: dict[Any, list[Placed]] = {}
    for item in reversed(placed):
        spot = item.entry if item.depth is None else (item.depth, item.role)
        rows.setdefault(spot, []).append(item)
    return [
        {"depth": row[0].depth, "role": row[0].role, "entries": [item.text for item in row[::-1]]}
        for row in rows.values()
    ]


def _script_depth(entry: Entry) -> int | None:
    if entry.data.get("position") != AT_DEPTH:
        return None
    return _DEPTH if (depth := entry.whole("depth")) is None else depth
