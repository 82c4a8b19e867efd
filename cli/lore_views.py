"""The results of `tav lore` on a terminal. Lines are wrapped to fit it, and nothing is cut off."""

import re
import shutil
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from unicodedata import east_asian_width

from tavkit.base.jsonio import Json
from tavkit.base.text import one_line, printable

from .output import styled, table

_SHOWN_TURNS = 10
_SHORT_LIST = 20  # Entries that get a line each. More are run together.
_ROLES = {0: "system", 1: "user", 2: "assistant"}
_PLACES = {
    "before": "before the character",
    "after": "after the character",
    "examples_top": "above the examples",
    "examples_bottom": "below the examples",
    "an_top": "above the author's note",
    "an_bottom": "below the author's note",
    "depth": "in the chat",
    "outlet": "in an outlet",
}
# Most entries of a large book fail for one of these, so they are listed and not told one by one.
_LISTED = {
    "budget": "Cut by the budget",
    "no-key": "No key in the scanned text",
    "keyless": "No keys",
    "disabled": "Disabled",
}

Namer = Callable[[Json], str]


def activation(result: Json) -> str:
    parts = [_wrapped(str(result["id"]), bold=True, underline=True)] if "id" in result else []
    for number, turn in enumerate(result.get("turns", [result]), 1):
        rows = turn.get("explain", turn["activated"])
        count = f"{len(turn['activated'])} of " * ("explain" in turn) + _count(len(rows), "entry")
        name, books = _naming(rows)
        heading = f"Turn {number}: " * ("turns" in result) + f"{count}{books} fired"
        lines = _verdicts(rows, name) if "explain" in turn else (_fired(r, name) for r in rows)
        parts.append("\n".join([_wrapped(heading, bold=True), *lines]))
        parts += _listed(rows, name) if "explain" in turn else _texts(turn)
        parts += _state(turn)
    return "\n\n".join(parts) + "\n" * ("id" in result)


def statistics(result: Json) -> str:
    rows, over = result["entries"], result["over_budget"]
    name, books = _naming(rows)
    heading = f"{_count(result['turns'], 'turn')}, {_count(result['tokens'], 'token')} of lore"
    parts = [_wrapped(heading + books, bold=True)]
    if seen := [row for row in rows if row["fires"] or row["cut"]]:
        cells = [row | {"share": f"{row['share']:.0%}", "entry": name(row)} for row in seen]
        parts.append(table(cells, ("fires", "share", "tokens", "cut", "entry")).rstrip())
    if dead := result["dead"]:
        parts.append(_list("Never fired", list(map(name, dead))))
    if over:
        turns = [turn | {"cut": len(turn["cut"])} for turn in over[:_SHOWN_TURNS]]
        columns = ("messages", "budget", "cut", "chat")[: 3 + any(t["chat"] for t in turns)]
        title = f"Over budget on {_count(len(over), 'turn')}"
        title += f", the first {_SHOWN_TURNS} of them below" * (len(over) > _SHOWN_TURNS)
        parts.append(f"{_wrapped(title, bold=True)}\n{table(turns, columns).rstrip()}")
    return "\n\n".join(parts)


def link(record: Json) -> str:
    name, _ = _naming([record["from"], record["to"]])
    how = f'by "{one_line(record["key"])}"' + ", on conditions" * record["conditional"]
    return _wrapped(f"{name(record['from'])} -> {name(record['to'])} ({how})", "", "    ")


def test_result(result: Json) -> str:
    mark, colour = ("ok   ", "green") if result["passed"] else ("FAIL ", "red")
    title = styled(mark, fg=colour) + _wrapped(one_line(result["name"]), " " * len(mark)).lstrip()
    return "\n".join([title, *(_wrapped(line, " " * 5, " " * 7) for line in result["failures"])])


def _fired(row: Json, name: Namer) -> str:
    place = _PLACES.get(row["position"], "not sent")
    return _wrapped(f"{name(row)} ({place})", "+ ", "    ", fg="green")


def _verdicts(rows: Sequence[Json], name: Namer) -> Iterator[str]:
    # A key in another entry's text, which was never read, is the remotest of near misses.
    for row in sorted(rows, key=lambda row: row["reason"] == "not-recursed"):
        if row["reason"] not in _LISTED:
            yield _fired(row, name) if row["fired"] else _wrapped(name(row), "- ", "    ")
            step = f"step {row['step']}: " if row["fired"] and row["step"] else ""
            yield _wrapped(step + row["why"].replace("\n", "\\n"), "    ", dim=not row["fired"])


def _listed(rows: Sequence[Json], name: Namer) -> Iterator[str]:
    for reason, title in _LISTED.items():
        if names := [name(row) for row in rows if row["reason"] == reason]:
            yield _list(title, names)


def _texts(turn: Json) -> Iterator[str]:
    """What is sent, place by place."""
    places = {_PLACES[place]: [turn[place]] for place in ("before", "after") if turn[place]}
    for side, place in enumerate(("examples_top", "examples_bottom")):
        places[_PLACES[place]] = [e["content"] for e in turn["examples"] if e["position"] == side]
    places |= {_PLACES[place]: turn[place] for place in ("an_top", "an_bottom")}
    for row in turn["depth"]:
        role = _ROLES.get(row["role"], row["role"])
        places.setdefault(f"at depth {row['depth']}, as {role}", []).extend(row["entries"])
    places |= {f"in the outlet {name}": texts for name, texts in turn["outlets"].items()}
    places["world facts"] = [fact["text"] for fact in turn.get("world", [])]
    for title, texts in places.items():
        if texts:
            yield _section(title[0].upper() + title[1:], "\n".join(texts))


def _state(turn: Json) -> Iterator[str]:
    timers = [
        f"{name}: {kind} until the chat has {timer.get('end')} messages"
        for kind, running in turn["timers"].items()
        for name, timer in running.items()
    ]
    if timers:
        yield _section("Timers", "\n".join(timers))
    if turn["budget"]["overflowed"]:
        note = f"The budget of {_count(turn['budget']['tokens'], 'token')} ran out."
        note += " --explain shows what was cut." * ("explain" not in turn)
        yield _wrapped(f"{note} --set max_context=N raises it.", fg="yellow")


def _naming(rows: Sequence[Json]) -> tuple[Namer, str]:
    """How to name entries, and the words that name their book if they share one."""
    books = {row["book"] for row in rows}
    if len(books) == 1:
        return lambda row: f"{row['uid']}\xa0{row['title']}", f" from {books.pop()}"
    return lambda row: f"{row['book']}.{row['uid']}\xa0{row['title']}", ""


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else re.sub('y$', 'ie', noun) + 's'}"


def _list(title: str, names: Sequence[str]) -> str:
    between = "\n" if len(names) <= _SHORT_LIST else "\xa0| "
    return _section(f"{title} ({len(names)})", between.join(names))


def _section(title: str, text: str) -> str:
    return f"{_wrapped(title, bold=True)}\n{_wrapped(text, '  ')}"


def _wrapped(text: str, first: str = "", rest: str | None = None, **style: Any) -> str:
    """Users' text, safe for a terminal. `first` and `rest` indent the lines of each paragraph."""
    wrapper = textwrap.TextWrapper(max(shutil.get_terminal_size().columns - 1, 20), first)
    wrapper.subsequent_indent, wrapper.break_on_hyphens = first if rest is None else rest, False
    # A wide character takes two columns, so a NUL stands beside it while lines are measured.
    padded = "".join(c + "\0" * (east_asian_width(c) in "WF") for c in printable(text))
    lines = (line for part in padded.split("\n") for line in wrapper.wrap(part) or [""])
    return "\n".join(styled(line.replace("\0", "").replace("\xa0", " "), **style) for line in lines)
