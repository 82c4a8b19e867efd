"""A YAML document as a tree that knows where each node stands in the text.

A block collection ends with its last value, so the comments that follow are no part of it.
"""

import re
from typing import Any

import yaml

from tavkit.base import yamlio
from tavkit.base.errors import TavError
from tavkit.prefs.values import Tagged

_CORE_TAG = "tag:yaml.org,2002:"
_DANGLING = object()  # An alias whose anchor has just been edited away.


class Node:
    """`start` is before any anchor or tag. A collection's entries are looked for from `inside`."""

    def __init__(self, event: Any) -> None:
        self.start: int = event.start_mark.index
        self.end: int = event.end_mark.index
        self.inside = self.end
        self.is_alias = isinstance(event, yaml.AliasEvent)
        self.is_collection = isinstance(event, yaml.CollectionStartEvent)
        self.is_flow = bool(getattr(event, "flow_style", False))
        self.is_block = self.is_collection and not self.is_flow
        self.has_brackets = False  # The mapping in `[a: b]` is flow, but has none.
        self.anchor: str | None = None if self.is_alias else event.anchor
        self.quote: str = getattr(event, "style", None) or ""
        self.keys: list[Node] = []
        self.items: list[Node] = []
        self.value: Any = None


def load(text: str) -> Any:
    """A document's value, as `yamlio` reads it but with its `Tagged` scalars."""
    value = yamlio.loads(text)
    return _unshared(root.value) if "!" in text and (root := Tree(text).root) else value


class Tree:
    """The nodes of a text that `yamlio` accepts. `root` is None if there are only comments."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.leaves: list[Node] = []
        self._anchors: dict[str, Any] = {}
        self._events = yamlio.parse(text)
        first = next((event for event in self._events if isinstance(event, yaml.NodeEvent)), None)
        self.root = self._node(first) if first else None

    def skeleton(self) -> str:
        """The text with every scalar crossed out, so that what looks like syntax is syntax."""
        parts, done = [], 0
        for leaf in self.leaves:
            parts += [self.text[done : leaf.start], "x" * (leaf.end - leaf.start)]
            done = leaf.end
        return "".join(parts) + self.text[done:]

    def _node(self, event: Any) -> Node:
        node = Node(event)
        if node.is_collection:
            self._fill(node, is_mapping=isinstance(event, yaml.MappingStartEvent))
        else:
            self.leaves.append(node)
            node.value = (
                self._anchors.get(event.anchor, _DANGLING) if node.is_alias else _scalar(event)
            )
            if node.quote in ("|", ">"):
                node.end = node.start + _block_scalar_length(self.text[node.start : node.end])
        if node.anchor:
            self._anchors[node.anchor] = node.value
        return node

    def _fill(self, node: Node, *, is_mapping: bool) -> None:
        names = []
        while not _is_end(event := next(self._events)):
            if is_mapping:
                names.append(event.value)
                node.keys.append(self._node(event))
                event = next(self._events)
            node.items.append(self._node(event))
        if len(set(names)) < len(names):  # An edit has made one key into another.
            raise TavError("a key is repeated")
        values = [item.value for item in node.items]
        node.value = dict(zip(names, values, strict=True)) if is_mapping else values
        node.has_brackets = node.is_flow and event.end_mark.index > event.start_mark.index
        node.end = event.end_mark.index if node.has_brackets else node.items[-1].end


def _is_end(event: Any) -> bool:
    return isinstance(event, yaml.CollectionEndEvent)


def _scalar(event: Any) -> Any:
    tag = (event.tag or "").replace(_CORE_TAG, "!!")
    if event.implicit[0] or tag in ("!!int", "!!float", "!!bool", "!!null"):
        return yamlio.scalar(event.value)
    return event.value if tag in ("", "!!str") else Tagged(event.value, tag)


def _block_scalar_length(source: str) -> int:
    """Up to its last line break. Blank lines after it are its own only under `+`."""
    if re.match(r"[^|>]*[|>]\d?\+", source):
        return len(source.removesuffix("\n").removesuffix("\r"))
    return len(source) - len(source[len(source.rstrip()) :].lstrip(" \t"))


def _unshared(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unshared(item) for key, item in value.items()}
    return [_unshared(item) for item in value] if isinstance(value, list) else value
