"""How floors look on a terminal."""

from collections.abc import Callable
from itertools import chain, repeat

from tavkit.base.jsonio import Json
from tavkit.base.text import one_line, printable
from tavkit.workflows.stories.reading import Display
from tavkit.workflows.stories.session import Session

from . import story_lines as lines
from .output import styled

_COLOURS = {"user": "green", "assistant": "cyan", "system": "yellow"}
_DEEPEST = 12  # Levels of side branches that are drawn.


class Messages:
    """Draws the floors of one line, which ends at the head unless `ref` names another floor."""

    def __init__(self, session: Session, ref: str | None = None) -> None:
        self.text = Display(session, ref).text

    def __call__(self, record: Json) -> str:
        body = "\n".join(lines.wrapped(printable(self.text(record))))
        return f"{speaker(record)}  {styled(place(record), dim=True)}\n{body}\n"

    def moved(self, record: Json) -> str:
        said = f"{record['story']} is at {record['head']}. It was at {record['old_head']}."
        return f"{self(record)}\n{styled(said, dim=True)}"

    def started(self, record: Json) -> str:
        return f"{self(record)}\n{styled('Story ', dim=True)}{styled(record['story'], bold=True)}"


def place(record: Json) -> str:
    """Where a floor is, and for a new reply how it came about."""
    parts = [
        f"floor {record['floor']} ({record['id']})",
        "" if record["swipe"] == "1/1" else f"swipe {record['swipe']}",
        *(one_line(tool, 40) for tool in dict.fromkeys(record.get("tools", ()))),
        "cut off" if record.get("finish_reason") == "length" else "",
        "hidden" if record.get("is_system") else "",
    ]
    return " · ".join(filter(None, parts))


def tree() -> Callable[[Json], str]:
    """Draws a tree's floors in turn. The head's own line is the leftmost, and is drawn solid."""
    corners = chain(["┌─"], repeat("├─"))
    return lambda record: _branch(record, next(corners))


def _branch(record: Json, corner: str) -> str:
    indent = min(record["indent"], _DEEPEST)
    rails = "│ " * (indent - 1) + corner if record["opens"] else "│ " * indent
    mark = "●" if record["current"] else "○"
    swipe = "" if record["swipe"] == "1/1" else f" {record['swipe']}"
    place = f"{record['floor']} {record['id']}{swipe}"
    heads = f" [{', '.join(record['heads'])}]" if record["heads"] else ""
    room = lines.columns() - lines.width(f"{rails}{mark} {place}{heads} {_name(record)}: ")
    text = lines.clipped(printable(one_line(record["text"][:1000])), max(room, 16))
    return (
        f"{styled(rails, dim=True)}{mark} {styled(place, dim=True)}"
        f"{heads and styled(heads, fg='magenta', bold=True)}"
        f" {speaker(record)}: {styled(text, dim=not record['current'])}"
    )


def speaker(record: Json) -> str:
    return styled(_name(record), fg=_COLOURS[record["role"]], bold=True)


def _name(record: Json) -> str:
    return one_line(str(record.get("name") or record["role"]), 40)
