"""MVU's first values: a book's [InitVar] entries, or the <initvar> of a greeting."""

import re
from typing import Any

from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json, copied
from tavkit.templates.mvu import literals, schema
from tavkit.templates.mvu.commands import unfenced


def wrapped(text: str) -> str | None:
    """What stands between <initvar> and </initvar>."""
    start = re.search("(?i)<initvar>", text)
    end = start and re.compile("(?i)</initvar>").search(text, start.end())
    return text[start.end() : end.start()] if start and end else None


def values(text: str) -> Json:
    """An object from YAML, JSON5, or JSON with slips."""
    value = _parsed(unfenced(wrapped(text) or text))
    if not isinstance(value, dict | None):
        raise TavError("initial values must be an object, with a name for each")
    return value or {}


def load(variables: Json, book: str, data: Json) -> None:
    """Add a book's values to a message's variables. What is there already stays."""
    held = variables.get("stat_data")
    held = held if isinstance(held, dict) else {}
    variables["stat_data"] = held | {key: value for key, value in data.items() if key not in held}
    variables["initialized_lorebooks"] = {name: [] for name in [*loaded(variables), book]}
    variables["schema"] = schema.inferred(variables["stat_data"], variables.get("schema"))
    variables["display_data"], variables["delta_data"] = copied(variables["stat_data"]), {}


def loaded(variables: Json) -> list[str]:
    """The books whose values are in. Older chats hold a list, and newer ones an object."""
    books = variables.get("initialized_lorebooks")
    return [str(name) for name in books] if isinstance(books, (list, dict)) else []


def _parsed(text: str) -> Any:
    if re.match(r"\s*(?:[\[{]|/[/*])", text):
        return literals.loads(text)
    from tavkit.base import yamlio

    return yamlio.loads(text)
