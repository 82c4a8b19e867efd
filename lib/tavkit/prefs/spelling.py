"""New values as YAML 1.2 text, to be spliced into a document. `off` is a word, as dsh writes it."""

import re
from typing import Any

from tavkit.base import jsonio, yamlio
from tavkit.prefs.values import Tagged

# Text that starts with a digit or a sign is quoted, since parsers disagree on what is a number.
_PLAIN = r"(?:[^\W\d]|/)(?:[^:# ]|:(?=\S)| +(?=[^ #])|#)*"


def inline(value: Any, *, in_flow: bool = False, quote: str = "") -> str:
    """A value on one line. `quote` is the quotation mark to prefer for text."""
    if isinstance(value, dict):
        return "{" + ", ".join(flow_entry(key, item) for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(flow_entry(None, item) for item in value) + "]"
    if isinstance(value, Tagged):
        return f"{value.tag} {inline(value.source, in_flow=in_flow)}"
    if not isinstance(value, str):
        return jsonio.dumps(value).decode()
    if value.isprintable():
        if quote == "'":
            return "'" + value.replace("'", "''") + "'"
        plain = re.fullmatch(_PLAIN, value) and isinstance(yamlio.scalar(value), str)
        if plain and quote != '"' and not (in_flow and re.search(r"[,\[\]{}:?]", value)):
            return value
    return '"' + "".join(map(_escaped, value)) + '"'


def flow_entry(key: str | None, value: Any) -> str:
    """An entry of a flow mapping or, without a key, of a flow sequence."""
    spelled = inline(value, in_flow=True)
    return spelled if key is None else f"{inline(key, in_flow=True)}: {spelled}"


def block_entry(key: str | None, value: Any, step: int) -> list[str]:
    """The lines of an entry of a block mapping or, without a key, of a block sequence."""
    lines = block(value, step)
    if key is None:
        first, *rest = lines or [inline(value)]
        return [f"- {first}", *(f"  {line}" for line in rest)]
    if not lines:
        return [f"{inline(key)}: {inline(value)}"]
    return [f"{inline(key)}:", *(" " * step + line for line in lines)]


def block(value: Any, step: int) -> list[str]:
    """The lines of a collection, indented by `step`. There are none for what has no entries."""
    return [line for key, item in entries(value) for line in block_entry(key, item, step)]


def entries(value: Any) -> list[tuple[str | None, Any]]:
    if isinstance(value, dict):
        return list(value.items())
    return [(None, item) for item in value] if isinstance(value, list) else []


def _escaped(character: str) -> str:
    if character in '"\\':
        return "\\" + character
    if character.isprintable():
        return character
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
