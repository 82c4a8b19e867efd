"""YAML as another spelling of JSON: version 1.2, so `No`, `off` and `12:30` stay text.

Importing PyYAML is slow, so import this module only on the path that needs it.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import yaml

from tavkit.base import jsonio, limits
from tavkit.base.errors import TavError
from tavkit.base.text import decode

# The plain scalars that YAML 1.2 does not read as text.
_CORE_SCHEMA: dict[str, tuple[str, Callable[[str], Any]]] = {
    "null": (r"~|null|Null|NULL|", lambda text: None),
    "bool": (r"true|True|TRUE|false|False|FALSE", lambda text: text[0] in "tT"),
    "int": (r"[-+]?[0-9]{1,4000}", int),
    "radix": (r"0o[0-7]{1,1000}|0x[0-9a-fA-F]{1,1000}", lambda text: int(text, 0)),
    "float": (r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?", float),
}
_NOT_TEXT = re.compile("|".join(f"(?P<{name}>{row[0]})" for name, row in _CORE_SCHEMA.items()))
# YAML allows tabs on a blank line and before a comment, and PyYAML does not. In a block scalar,
# which the first part passes over, they are text.
_IDLE_TABS = (
    r"(?m)^( *+)[^\n#]*(?<!\S)[|>][-+\d]*(?:[ \t]+#.*)?[ \t\r]*(?:\n\1 .*|\n *\r?$)+"
    r"|^(?P<gap>[ \t]++)(?=#|\r?$)"
)


def scalar(text: str) -> Any:
    """The value of an unquoted scalar."""
    found = _NOT_TEXT.fullmatch(text)
    value = _CORE_SCHEMA[found.lastgroup][1](text) if found and found.lastgroup else text
    return text if value in (float("inf"), float("-inf")) else value


def loads(data: bytes | str, *, plain: Callable[[str], Any] = scalar) -> Any:
    """Parse one document. `plain` gives the value of each unquoted scalar."""
    documents = load_all(data, plain=plain)
    if len(documents) > 1:
        raise TavError("holds more than one YAML document")
    return documents[0] if documents else None


def load_all(data: bytes | str, *, plain: Callable[[str], Any] = scalar) -> list[Any]:
    jsonio.check_size(len(data))
    events = parse(text := data if isinstance(data, str) else decode(data))
    try:
        starts = (event for event in events if isinstance(event, yaml.DocumentStartEvent))
        builder = _Builder(events, plain)  # One for all, so that they share the limits.
        return [builder.document() for _ in starts]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        is_tab = mark and text.startswith("\t", mark.index)
        problem = "a tab cannot stand here; use spaces" if is_tab else error.problem
        raise TavError(f"invalid YAML: {problem}", place=_place(mark)) from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise TavError(f"invalid YAML: {str(error).splitlines()[0]}") from None


def parse(text: str) -> Iterator[Any]:
    """The parser's events. libyaml is ten times faster, but refuses `\\ud800` and `{off:, ...}`."""
    if "\t" in text:
        text = re.sub(_IDLE_TABS, lambda m: " " * len(m["gap"]) if m["gap"] else m[0], text)
    fast = yaml.__with_libyaml__ and not re.search(r"\\u[dD][89a-fA-F]|:[,}\]]", text)
    events: Iterator[Any] = yaml.parse(text, yaml.CBaseLoader if fast else yaml.BaseLoader)
    return events


def dumps(value: Any) -> str:
    """Write YAML that versions 1.1 and 1.2 both read back as `value`."""
    # libyaml is six times faster, but spells out emoji and refuses lone surrogates.
    fast = yaml.__with_libyaml__ and not re.search(rb"[\xf0-\xf4]|\\ud", jsonio.dumps(value))
    return yaml.dump(value, Dumper=_dumper(fast), allow_unicode=True, sort_keys=False, width=2**30)


def _place(mark: Any) -> str:
    return f"line {mark.line + 1}, column {mark.column + 1}" if mark else ""


class _Builder:
    """Builds values from events, so that a limit stops the parser as soon as it is passed."""

    def __init__(self, events: Iterator[Any], plain: Callable[[str], Any]) -> None:
        self.events, self.plain = events, plain
        self.anchors: dict[str, Any] = {}
        self.values_left, self.bytes_left = limits.YAML_ALIAS_VALUES, limits.YAML_ALIAS_BYTES

    def document(self) -> Any:
        self.anchors.clear()
        return self.value(next(self.events), 0)

    def value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.refusal(f"invalid YAML: unknown alias *{event.anchor}", event)
            return self.copy(self.anchors[event.anchor], depth, event)
        if isinstance(event, yaml.ScalarEvent):
            typed = event.implicit[0] or str(event.tag).endswith(("int", "float", "bool", "null"))
            value = self.plain(event.value) if typed else event.value
        else:
            value = self.collection(event, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def collection(self, start: Any, depth: int) -> Any:
        if depth > limits.NESTING:
            raise self.refusal(f"YAML is nested more than {limits.NESTING} levels deep", start)
        value: Any = [] if isinstance(start, yaml.SequenceStartEvent) else {}
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            if isinstance(value, list):
                value.append(self.value(event, depth))
            elif not isinstance(event, yaml.ScalarEvent):
                raise self.refusal(
                    "a YAML key must be text; quote a value that starts with {", event
                )
            elif event.value in value:
                raise self.refusal(f"invalid YAML: the key {event.value!r} is repeated", event)
            else:
                value[event.value] = self.value(next(self.events), depth)
        return value

    def copy(self, value: Any, depth: int, alias: Any) -> Any:
        self.values_left -= 1
        self.bytes_left -= len(value) if isinstance(value, str) else 0
        if self.values_left < 0 or self.bytes_left < 0 or depth > limits.NESTING:
            raise self.refusal("YAML aliases expand past the limit", alias)
        if isinstance(value, list):
            return [self.copy(item, depth + 1, alias) for item in value]
        if isinstance(value, dict):
            self.bytes_left -= sum(map(len, value))
            return {key: self.copy(item, depth + 1, alias) for key, item in value.items()}
        return value

    @staticmethod
    def refusal(cause: str, event: Any) -> TavError:
        return TavError(cause, place=_place(event.start_mark))


def _represent_text(dumper: Any, text: str) -> Any:
    style = None
    if re.search("[\x85\u2028\u2029]", text) or _NOT_TEXT.fullmatch(text):
        style = '"'  # Line breaks in 1.1 only, and numbers in 1.2 only.
    elif "\n" in text:
        style = "|"
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


@cache
def _dumper(fast: bool) -> Any:
    base = yaml.CSafeDumper if fast else yaml.SafeDumper
    dumper: Any = type("Dumper", (base,), {"ignore_aliases": lambda self, data: True})
    dumper.add_representer(str, _represent_text)
    return dumper
