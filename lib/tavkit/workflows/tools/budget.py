"""A reply fits its budget as a whole JSON text, and says what was left out to make it so."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any

from tavkit.base import jsonio
from tavkit.base.jsonio import Json
from tavkit.base.text import clip
from tavkit.config import TOKENIZER, Config
from tavkit.engines.tokens import tokenizer_for

_SHORTEST_TEXT = 40  # Ids and times stay whole.
_LONGEST_TOKEN = 32  # In bytes. A text that is longer than that allows is not worth counting.


def fits(reply: Json, budget: int, config: Config) -> bool:
    text = jsonio.dumps(reply).decode()
    tokenizer = tokenizer_for("", config.get(TOKENIZER))
    if len(text) > budget * _LONGEST_TOKEN:
        return False
    return tokenizer.at_most(text) <= budget or tokenizer.count(text) <= budget


def most(limit: int, make: Callable[[int], Json], budget: int, config: Config) -> int:
    """The largest size up to `limit` at which a reply fits. It is never under 1."""
    sizes = range(1, limit + 1)
    return max(1, bisect_left(sizes, True, key=lambda n: not fits(make(n), budget, config)))


def fitted(reply: Json, budget: int, config: Config) -> Json:
    if fits(reply, budget, config):
        return reply
    reply = reply | {"truncated": True}
    longest = max((len(value) for value in reply.values() if isinstance(value, list)), default=0)
    short = _first(reply, most(longest, lambda count: _first(reply, count), budget, config))
    width = most(budget * _LONGEST_TOKEN, lambda n: _clipped(short, n), budget, config)
    clipped: Json = _clipped(short, width)
    return clipped


def _first(reply: Json, count: int) -> Json:
    lists = {key: value for key, value in reply.items() if isinstance(value, list)}
    left_out = sum(len(items[count:]) for items in lists.values())
    kept = {key: items[:count] for key, items in lists.items()}
    return reply | kept | ({"left_out": left_out} if left_out else {})


def _clipped(value: Any, width: int) -> Any:
    if isinstance(value, dict):
        return {key: _clipped(item, width) for key, item in value.items()}
    if isinstance(value, list):
        return [_clipped(item, width) for item in value[:width]]
    return clip(value, max(width, _SHORTEST_TEXT)) if isinstance(value, str) else value
