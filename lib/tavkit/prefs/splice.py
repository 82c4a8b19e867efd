"""Give a YAML text a new value by splicing: what need not change keeps every byte.

Each pass parses the text, compares it with the wanted value and mends what differs, until nothing
does. An alias is just a node that may differ, so when its anchor changes it is written out with
the value that it had. Comments are never deleted, not even those of an entry that is removed.
Removing what was added gives the first text again.
"""

import difflib
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from tavkit.base.errors import TavError
from tavkit.prefs import spans, spelling
from tavkit.prefs.spans import Node
from tavkit.prefs.values import walk

_MOST_PASSES = 1000
_COMMENT = r"(?<![^\s,\[{])#[^\r\n]*"


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def rewrite(text: str, wanted: Any) -> str:
    """The text, changed so that `spans.load` reads it as `wanted`. None leaves only comments."""
    try:
        # A pass settles an old or a new node, so any more of them would be going round in circles.
        nodes = len(text) + sum(1 for _ in walk(wanted, ()))
        for _ in range(min(nodes + 1, _MOST_PASSES)):
            if not (edits := _Pass(text).edits(wanted)):
                break
            text = _apply(text, edits)
        if _same(spans.load(text), wanted):
            return text
    except (yaml.YAMLError, TavError):
        pass
    raise TavError("cannot be changed safely in this style of YAML", hint="Edit it by hand")


def _apply(text: str, edits: list[_Edit]) -> str:
    parts, done = [], 0
    for start, end, new in edits:
        parts += [text[done:start], new]
        done = end
    return "".join(parts) + text[done:]


def _same(one: Any, other: Any) -> bool:
    """Equal, where `true` is not 1."""
    if type(one) is not type(other):
        return False
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return bool(one == other)


def _resizing(have: Any, wanted: Any) -> tuple[int, list[tuple[str | None, Any]]] | None:
    """The next change of size: an index, and the entries to insert there or none to remove it."""
    if isinstance(have, dict):
        if new := [(key, value) for key, value in wanted.items() if key not in have]:
            keys = list(wanted)
            before = keys.index(new[0][0]) - 1
            return len(have) if before < 0 else list(have).index(keys[before]) + 1, [*new]
        return next(((index, []) for index, key in enumerate(have) if key not in wanted), None)
    if len(have) != len(wanted):
        matcher = difflib.SequenceMatcher(None, [*map(repr, have)], [*map(repr, wanted)], False)
        for _, start, end, new_start, new_end in matcher.get_opcodes():
            more = (new_end - new_start) - (end - start)
            if more > 0 and len(wanted) > len(have):
                return end, spelling.entries(wanted[new_end - more : new_end])
            if more < 0 and len(wanted) < len(have):
                return end - 1, []
    return None


class _Pass:
    """The edits of one pass do not overlap: a collection that is resized is not also entered."""

    def __init__(self, text: str) -> None:
        first_break = re.search(r"\r\n?|\n", text)
        self.newline = first_break[0] if first_break else "\n"
        text = re.sub(r"\r(?!\n)", "\n", text)  # Every place stays where it is.
        tree = spans.Tree(text)
        self.text, self.root = text, tree.root
        self.skeleton = tree.skeleton()
        self.bare = re.sub(_COMMENT, lambda found: " " * len(found[0]), self.skeleton)
        nested = re.search(r"(?m)^x+: *\r?\n\s*?^( +)x", self.bare)
        self.step = len(nested[1]) if nested else 2

    def edits(self, wanted: Any) -> list[_Edit]:
        root = self.root
        if root is None or root.start == root.end:
            return [] if wanted is None else [self._first_content(wanted)]
        if wanted is None and root.value is not None:
            return [self._cut_lines(root.start, root.end)]
        lines = spelling.block(wanted, self.step)
        if lines and self._is_placeholder(root) and self._fills_line(root):
            return [_Edit(root.start, root.end, self.newline.join(lines))]
        return list(self._mend(root, wanted, None, 0))

    def _mend(self, node: Node, wanted: Any, parent: Node | None, index: int) -> Iterator[_Edit]:
        alike = node.is_collection and type(node.value) is type(wanted)
        resizing = _resizing(node.value, wanted) if alike else None
        if alike and not resizing:
            values = [wanted[key] for key in node.value] if node.keys else wanted
            for number, (item, value) in enumerate(zip(node.items, values, strict=True)):
                yield from self._mend(item, value, node, number)
        elif resizing and (node.has_brackets or (node.is_block and wanted)):
            if self._is_placeholder(node) and parent and parent.is_block and parent.keys:
                yield self._replace(node, wanted, parent, index)
            elif resizing[1]:
                yield (self._add_lines if node.is_block else self._add_inline)(node, *resizing)
            else:
                yield (self._drop_lines if node.is_block else self._drop_inline)(node, resizing[0])
        elif not _same(node.value, wanted):
            yield self._replace(node, wanted, parent, index)

    # Replacing a value.

    def _replace(self, node: Node, wanted: Any, parent: Node | None, index: int) -> _Edit:
        anchor = f" &{node.anchor}" if node.anchor else ""
        in_flow = parent is not None and parent.is_flow
        spelled = f"{anchor} {spelling.inline(wanted, in_flow=in_flow, quote=node.quote)}"
        key = parent.keys[index] if parent and parent.keys else None
        if key and not self.bare[key.end : node.start].lstrip().startswith(":"):
            if not in_flow:
                raise TavError("a key with no value")
            return _Edit(key.end, key.end, f":{spelled}")  # As in `{a, b}`.
        if parent and parent.is_block:
            start = self._entry_start(parent, index)
            slot = self.bare.index(":", key.end) + 1 if key else start + 1
            column, end = self._column(start), self._line_end(node.end)
            # An alias is written out on its own line, unless it stands for as much as a channel.
            is_short = node.is_alias and all(len(path) < 2 for path, _ in walk(wanted, ()))
            lines = spelling.block(wanted, self.step) if key and not is_short else []
            if lines or node.is_block:
                head = (anchor if lines else spelled) + self._comments(slot, end, column)
                return _Edit(slot, end, head + self._indented(lines, column + self.step))
        elif node.is_block:
            end = self._line_end(node.end)
            return _Edit(node.start, end, spelled[1:] + self._comments(node.start, end, 0))
        if self.text[node.start - 1 : node.start] not in (":", "-"):
            spelled = spelled[1:]
        return _Edit(
            node.start, node.end, self._comment_lines(node.start, node.end, node) + spelled
        )

    def _first_content(self, wanted: Any) -> _Edit:
        at = self.root.start if self.root else len(self.text)
        body = self.newline.join(spelling.block(wanted, self.step) or [spelling.inline(wanted)])
        return _Edit(at, at, self.newline + body if self._column(at) else body + self.newline)

    # Entries of a block collection.

    def _add_lines(self, node: Node, index: int, new: list[tuple[str | None, Any]]) -> _Edit:
        first = self._entry_start(node, 0)
        column = self._column(first)
        lines = [line for key, value in new for line in spelling.block_entry(key, value, self.step)]
        if index == 0:
            return _Edit(first, first, self._indented([*lines, ""], column).lstrip())
        # Comments that are indented under the entry before belong to it.
        under = rf"(?:\r?\n {{{column + 1},}}#[^\r\n]*)*"
        at = _past(under, self.skeleton, self._line_end(node.items[index - 1].end))
        return _Edit(at, at, self._indented(lines, column))

    def _drop_lines(self, node: Node, index: int) -> _Edit:
        return self._cut_lines(self._entry_start(node, index), node.items[index].end)

    def _cut_lines(self, start: int, end: int) -> _Edit:
        end, column = self._line_end(end), self._column(start)
        if comments := self._comments(start, end, column).lstrip():
            return _Edit(start, end, comments)
        line = start - column
        if line == 0 or self.text[line:start].strip():  # The next entry moves up behind the dash.
            rest = rf"(?:\r?\n {{0,{column}}})?"
            return _Edit(start, _past(rest, self.text, end), "")
        return _Edit(line - (2 if self.text.endswith("\r\n", 0, line) else 1), end, "")

    # Entries of a flow collection.

    def _add_inline(self, node: Node, index: int, new: list[tuple[str | None, Any]]) -> _Edit:
        entries = ", ".join(spelling.flow_entry(key, value) for key, value in new)
        if not node.items:
            return _Edit(node.inside, node.inside, entries)
        if index == 0:
            at = self._entry_start(node, 0)
            return _Edit(at, at, f"{entries}, ")
        start, at = self._entry_start(node, index - 1), node.items[index - 1].end
        column = self._column(start)
        on_own_line = not self.text[start - column : start].strip()
        has_comment = "#" in self.skeleton[at : self._line_end(at)]
        gap = self._indented([""], column) if on_own_line and not has_comment else " "
        return _Edit(at, at, f",{gap}{entries}")

    def _drop_inline(self, node: Node, index: int) -> _Edit:
        start, end = self._entry_start(node, index), node.items[index].end
        if index:
            start = node.items[index - 1].end
        elif len(node.items) > 1:
            end = self._entry_start(node, 1)
        else:
            end = _past(r"(?:\s*,)?", self.bare, end)
        return _Edit(start, end, self._comment_lines(start, end, node))

    # Places and pieces of the text.

    def _entry_start(self, node: Node, index: int) -> int:
        if node.is_block and not node.keys:
            lead, after = r"(?s).*?(?<!\S)(?=-(?!\S))", node.start
        else:
            lead, after = r"[\s,]*", node.inside
        return _past(lead, self.bare, node.items[index - 1].end if index else after)

    def _comments(self, start: int, end: int, column: int) -> str:
        """The comments of some lines: that of the first where it stands, the others below it."""
        first, _, rest = self.skeleton[start:end].partition("\n")
        beside = re.search(rf"[ \t]+({_COMMENT}|(?=\r?$))", first)
        return (beside[0] if beside else "") + self._indented(re.findall(_COMMENT, rest), column)

    def _comment_lines(self, start: int, end: int, node: Node) -> str:
        """The comments within a piece of a flow collection, to stand in its place."""
        below = self._indented([""], self._column(node.start) + 1)
        return "".join(
            f" {found}{below}" for found in re.findall(_COMMENT, self.skeleton[start:end])
        )

    def _indented(self, lines: list[str], column: int) -> str:
        return "".join(self.newline + " " * column + line for line in lines)

    def _is_placeholder(self, node: Node) -> bool:
        return self.text[node.start : node.end] in ("[]", "{}")

    def _fills_line(self, node: Node) -> bool:
        return not self._column(node.start) and self._line_end(node.end) == node.end

    def _column(self, at: int) -> int:
        return at - self.text.rfind("\n", 0, at) - 1

    def _line_end(self, at: int) -> int:
        return _past(r"[^\r\n]*", self.text, at)


def _past(pattern: str, text: str, at: int) -> int:
    found = re.compile(pattern).match(text, at)
    return found.end() if found else at
