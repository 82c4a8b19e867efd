"""A reply on a terminal: wrapped as it arrives, then drawn again as it was stored."""

import shutil
import sys
from collections.abc import Callable

from tavkit.base.errors import Finding
from tavkit.base.jsonio import Json
from tavkit.base.text import one_line, printable
from tavkit.workflows.stories.session import Session
from tavkit.workflows.stories.talk import Voice

from . import story_lines as lines
from . import story_views as views
from .output import styled, write_styled

_WIPE = "\r\x1b[K"


def streamed(session: Session, turn: Callable[[Voice], Json], voice: Json) -> Json:
    """Take a turn and show it. In a pipe, only the stored reply is printed."""
    if sys.stdout.isatty():
        stream = _Stream(session)
        record = stream.take(turn, voice)
        if stream.stays(record):
            return record
    else:
        record = turn(Voice(**voice))
    drawn = views.Messages(session)(record) if "floor" in record else printable(record["text"])
    write_styled(drawn + "\n")
    return record


class _Stream:
    def __init__(self, session: Session) -> None:
        self.session, self.report = session, session.report
        self.text = self.line = ""
        self.rows = 0  # The finished lines on the screen, above `line`.
        self.paused = False  # For a tool. What follows is a new paragraph.

    def take(self, turn: Callable[[Voice], Json], voice: Json) -> Json:
        self.session.report = self.interrupt
        self.status("…")
        try:
            return turn(Voice(**voice, on_text=self.add, on_reasoning=self.think, on_tool=self.use))
        except BaseException:
            self.end()
            raise
        finally:
            self.session.report = self.report

    def stays(self, record: Json) -> bool:
        """Wipe the streamed text, unless it is too tall for that and reads as it was stored."""
        if self.take_back() or "floor" not in record:
            return bool(self.text)
        stored = one_line(views.Messages(self.session).text(record))
        if same := stored.endswith(one_line(self.text)):
            write_styled(styled(views.place(record), dim=True) + "\n")
        write_styled("\n")
        return same

    def add(self, piece: str) -> None:
        piece = piece if self.text else piece.lstrip()
        if self.paused and piece:
            piece, self.paused = "\n\n" * bool(self.text) + piece, False
        self.text += piece
        *finished, self.line = lines.wrapped(self.line + printable(piece.replace("\r", "")))
        self.rows += len(finished)
        write_styled(_WIPE + "\n".join([*finished, self.line[: lines.columns()]]))

    def think(self, piece: str) -> None:
        self.status("thinking…")

    def use(self, tool: str) -> None:
        self.paused = True
        self.status(f"{one_line(tool, 40)}…")

    def status(self, words: str) -> None:
        if not self.line:
            write_styled(_WIPE + styled(words, dim=True))

    def interrupt(self, finding: Finding) -> None:
        """A message gets a line of its own. After a retry the reply starts again."""
        if finding.code == "retry":
            self.take_back()
        self.end()
        self.text, self.rows = "", 0
        self.report(finding)

    def take_back(self) -> bool:
        """Wipe what has arrived, unless its start has left the screen."""
        if self.rows + 1 >= shutil.get_terminal_size().lines:
            self.end()
            return False
        write_styled(f"\x1b[{self.rows}A" * bool(self.rows) + "\r\x1b[J")
        self.text, self.line, self.rows = "", "", 0
        return True

    def end(self) -> None:
        write_styled("\n" if self.line else _WIPE)
        self.line = ""
