"""SillyTavern keeps a message's alternatives inside it, as swipes. Here they are sibling floors."""

from collections.abc import Sequence

from tavkit.base import shapes
from tavkit.base.jsonio import Json

_SHAPE = {"swipes": [(str, type(None))], "swipe_id": int, "swipe_info": list}
_INFO = ("send_date", "gen_started", "gen_finished", "extra")
# Fields of the whole message, and those that `story show` adds.
_NOT_STORED = frozenset((*_SHAPE, "_chat", "id", "floor", "role", "swipe"))


def split(message: Json) -> tuple[list[Json], int]:
    """A message for each swipe, and the index of the one that is shown."""
    shapes.check(message, _SHAPE)
    shown = {key: value for key, value in message.items() if key not in _NOT_STORED}
    texts, infos = message.get("swipes") or [], message.get("swipe_info") or []
    # Tavern Helper's message variables: one object for each swipe.
    held = shown.pop("variables", None) or []
    chosen = message.get("swipe_id") or 0
    common = {key: value for key, value in shown.items() if key not in _INFO}
    siblings = [
        common | _member(infos, index) | {"mes": text or ""} for index, text in enumerate(texts)
    ]
    if 0 <= chosen < len(siblings):
        siblings[chosen] = shown  # An edit may have reached only `mes`.
    else:
        chosen, siblings = len(siblings), [*siblings, shown]
    for index, sibling in enumerate(siblings):
        shapes.check(sibling, {"extra": dict}, "swipe_info", index)
        if variables := _member(held, index):
            sibling["variables"] = variables
    return siblings, chosen


def join(siblings: Sequence[Json], chosen: int) -> Json:
    message = dict(siblings[chosen])
    if len(siblings) > 1:
        message["swipes"] = [sibling["mes"] for sibling in siblings]
        message["swipe_id"] = chosen
        message["swipe_info"] = [{key: one[key] for key in _INFO if key in one} for one in siblings]
    if any("variables" in sibling for sibling in siblings):
        message["variables"] = [sibling.get("variables", {}) for sibling in siblings]
    return message


def _member(items: object, index: int) -> Json:
    """An object from a list, which some versions save as an object with numbers for keys."""
    listed = dict(enumerate(items)) if isinstance(items, list) else {}
    item = items.get(str(index)) if isinstance(items, dict) else listed.get(index)
    return item if isinstance(item, dict) else {}
