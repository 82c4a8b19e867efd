"""Links as Mermaid or DOT. Nodes are numbered, and users' text appears only escaped, in labels."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tavkit.base.text import one_line, printable
from tavkit.lore.entries import Entry
from tavkit.lore.links import Link

_LABEL_WIDTH = 40


def mermaid(entries: Iterable[Entry], links: Sequence[Link]) -> str:
    def quoted(text: str) -> str:
        return '"' + re.sub(r"[^\w ,.-]", lambda found: f"#{ord(found[0])};", _label(text)) + '"'

    lines = ["flowchart LR"]
    for entry, name in _named(entries):
        left, right = ("[[", "]]") if entry.constant else ("[", "]")
        lines.append(f"  e{entry.rank}{left}{quoted(name)}{right}")
    for link in links:
        arrow = "-.->" if link.conditional else "-->"
        lines.append(f"  e{link.source.rank} {arrow}|{quoted(link.key)}| e{link.target.rank}")
    return "\n".join(lines) + "\n"


def dot(entries: Iterable[Entry], links: Sequence[Link]) -> str:
    def quoted(text: str) -> str:
        return '"' + re.sub(r'["\\]', r"\\\g<0>", _label(text)).replace("&", "&amp;") + '"'

    lines = ["digraph lore {", "  rankdir=LR", "  node [shape=box]"]
    for entry, name in _named(entries):
        lines.append(f"  e{entry.rank} [label={quoted(name)}{' peripheries=2' * entry.constant}]")
    for link in links:
        style = f"label={quoted(link.key)}{' style=dashed' * link.conditional}"
        lines.append(f"  e{link.source.rank} -> e{link.target.rank} [{style}]")
    return "\n".join([*lines, "}\n"])


def _named(entries: Iterable[Entry]) -> Iterator[tuple[Entry, str]]:
    rows = sorted(set(entries), key=lambda entry: entry.rank)
    one_book = len({entry.book for entry in rows}) == 1
    return ((entry, f"{entry.uid if one_book else entry.id} {entry.title}") for entry in rows)


def _label(text: str) -> str:
    return printable(one_line(text, _LABEL_WIDTH)) or "(blank)"
