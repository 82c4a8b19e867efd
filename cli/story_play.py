"""tav story play: a loop over the functions that the other commands call."""

import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from tavkit.base.errors import Finding, TavError, naming
from tavkit.base.jsonio import Json
from tavkit.base.text import one_line
from tavkit.story.floors import label
from tavkit.workflows.stories import facts, memories, moves, reading, turns, unsent
from tavkit.workflows.stories.session import Session
from tavkit.workflows.stories.talk import Voice

from . import editing, messages
from . import story_views as views
from .output import styled, write, write_styled
from .story_stream import streamed

_RECAP = 4  # Messages shown at the start.
_TREE_LINES = 200
_KEPT = "/retry sends your last unsent message."


class Player:
    """Each slash command is a method that takes the rest of the line."""

    def __init__(self, session: Session, voice: Json) -> None:
        self.session, self.voice, self.live = session, voice, sys.stdin.isatty()
        self.offered = ""  # Text that the next prompt starts with.
        self.kept: Path | None = None  # Where the text of this turn stays if it fails.

    def run(self) -> None:
        if self.live:
            self._open()
        with suppress(EOFError):
            while True:
                self._obey_next()
        write("\n" * self.live)

    def _open(self) -> None:
        with suppress(ImportError):
            import readline

            # Without bracketed paste, each line of a pasted text would be a turn.
            for binding in ("set enable-bracketed-paste on", "tab: complete"):
                readline.parse_and_bind(binding)
            readline.set_completer_delims("")
            readline.set_completer(_completion)
            readline.set_startup_hook(lambda: readline.insert_text(self.offered))
        self.show(str(_RECAP))
        _note(f"Playing {self.session.id}. /help lists the commands.")
        if kept := unsent.texts(self.session):  # It may be weeks old, so say which it is.
            _note(f"{_KEPT} It reads: {one_line(kept[-1], 60)}")

    def _obey_next(self) -> None:
        line, self.kept = "", None
        try:
            with naming():
                if line := self._next_line():
                    self._obey(line)
            return
        except TavError as error:
            # Someone at a terminal has seen it; a script needs the exit status.
            messages.report(error.finding()._replace(severity="info" if self.live else "error"))
        except KeyboardInterrupt:
            if not self.live:
                raise
            if not line:
                _note("\nCtrl-D or /quit leaves.")
                return
        self._tell_of_unsent()

    def _tell_of_unsent(self) -> None:
        if not (self.kept and self.kept.exists()):
            write("\n" * self.live)
        elif self.kept.name.startswith("say"):
            _note(f"Nothing was stored. {_KEPT}")
        else:
            _note(f"Nothing was stored. Your text is kept in {self.kept}")

    def _next_line(self) -> str:
        try:
            lines = [input("> " * self.live).rstrip("\r")]
        finally:
            self.offered = ""
        with suppress(EOFError):
            while lines[-1].endswith("\\"):
                lines[-1:] = [lines[-1][:-1], input("  " * self.live).rstrip("\r")]
        line = "\n".join(lines).removeprefix("\ufeff").strip()
        write("\n" * bool(self.live and line))
        return line

    def _obey(self, line: str) -> None:
        if not line.startswith("/") or line.startswith("//"):
            return self.say(line.removeprefix("/"))
        name, rest = [*line[1:].split(None, 1), "", ""][:2]
        if name not in _SLASH:
            raise TavError(f"there is no command /{name}", hint="See /help, or start with // for /")
        usage, run, _ = _SLASH[name]
        if usage[:1].isupper() and not rest:
            raise TavError(f"/{name} needs {usage}")
        if rest and not usage:
            raise TavError(f"/{name} takes nothing after it")
        return run(self, rest)

    def _take(self, turn: Callable[[Voice], Json]) -> None:
        record = streamed(self.session, turn, self.voice)
        if "memory_write" in record.get("tools", ()) and memories.over_capacity(self.session):
            _note("Memory is full: merging the oldest notes.")
            memories.merge_notes(self.session, _as_warning)

    def _draw(self, records: Iterable[Json]) -> None:
        view = views.Messages(self.session)
        for record in records:
            write_styled(view(record) + "\n")

    def _moved(self, record: Json) -> None:
        self._draw([record])
        if record["head"] != record["old_head"]:
            _note(f"/checkout {record['old_head']} goes back.")

    def say(self, text: str) -> None:
        self.kept = unsent.path_of(self.session, text)
        self._take(lambda how: turns.say(self.session, text, how))

    def retry(self, _: str) -> None:
        self.say(unsent.last(self.session))

    def regen(self, _: str) -> None:
        self._take(lambda how: turns.regen(self.session, None, how))

    def continue_(self, _: str) -> None:
        self._take(lambda how: turns.continue_(self.session, how))

    def impersonate(self, _: str) -> None:
        if not self.live:
            return self._take(lambda how: turns.impersonate(self.session, how))
        _note("Thinking of what you might say. Enter sends it, and Ctrl-C drops it.")
        self.offered = turns.impersonate(self.session, Voice(**self.voice))["text"]
        return None

    def edit(self, text: str) -> None:
        session, floor = self.session, self.session.floor()

        def save(words: str) -> None:
            self.kept = unsent.path_of(session, words := words.rstrip(), "edit")
            self._take(lambda how: turns.edit(session, label(floor.id), words, how))

        if text or not self.live:
            save(text)
        else:
            editing.edit(f"story:{session.tree}:{floor.id}", lambda: floor.text, save, suffix=".md")

    def swipe(self, to: str) -> None:
        if len(self.session.siblings(self.session.floor())) == 1:
            raise TavError("this message has no other form yet", hint="/regen asks for one")
        self._draw([record := moves.swipe(self.session, to or "next")])
        if record["head"] != record["id"]:  # The story had gone on from there.
            self.show("1")

    def undo(self, _: str) -> None:
        floor = self.session.parent(self.session.floor())
        if floor and floor.role == "user":
            floor = self.session.parent(floor) or floor
        if not floor:
            raise TavError("there is nothing to take back")
        self.rollback(label(floor.id))

    def rollback(self, ref: str) -> None:
        self._moved(moves.rollback(self.session, ref))

    def checkout(self, ref: str) -> None:
        self._moved(moves.checkout(self.session, ref))

    def fork(self, name: str) -> None:
        old = self.session
        new = moves.fork(old, None, name or None)["story"]
        self.session = Session(old.db, old.config, old.report, new, clock=old.clock, seed=old.seed)
        _note(f"Now playing {new}.")

    def show(self, count: str) -> None:
        self._draw(reading.line(self.session, None, int(count) if count.isdecimal() else None))

    def tree(self, _: str) -> None:
        floors = list(reading.tree(self.session))
        if (left_out := len(floors) - _TREE_LINES) > 0:
            _note(f"`tav story tree` shows the {left_out} floors before these.")
        write_styled("\n".join(map(views.tree(), floors[-_TREE_LINES:])) + "\n\n")

    def remember(self, text: str) -> None:
        note = memories.add_note(self.session, text)
        _note(f"Already known: {note['text']}" if note["status"] == "duplicate" else "Remembered.")

    def world(self, text: str) -> None:
        shown = [facts.change(self.session, "add", text)] if text else facts.listed(self.session)
        if shown:
            write("".join(f"{fact['id']}  {fact['text']}\n" for fact in shown) + "\n")
        else:
            _note("No facts yet. /world TEXT adds one.")

    def help(self, _: str) -> None:
        write("".join(f"{f'/{n} {use}':<22}{about}\n" for n, (use, _, about) in _SLASH.items()))
        _note("\nEnd a line with \\ to go on in the next. Ctrl-C stops a reply.")

    def quit(self, _: str) -> None:
        raise EOFError


# Name: what follows it, what it does, and its line in /help.
_SLASH: dict[str, tuple[str, Callable[[Player, str], None], str]] = {
    "regen": ("", Player.regen, "Ask for another reply."),
    "swipe": ("[next|prev|N]", Player.swipe, "Go to another reply or greeting."),
    "continue": ("", Player.continue_, "Have the reply go on."),
    "impersonate": ("", Player.impersonate, "Have the model draft your next message."),
    "edit": ("[TEXT]", Player.edit, "Replace the last message, or open it in $EDITOR."),
    "retry": ("", Player.retry, "Send again the text of a turn that failed."),
    "undo": ("", Player.undo, "Take back the last turn."),
    "rollback": ("FLOOR", Player.rollback, "Go back to a floor."),
    "checkout": ("ID", Player.checkout, "Go to a floor of any branch."),
    "fork": ("[NAME]", Player.fork, "Go on in a new story."),
    "show": ("[N]", Player.show, "Show the story, or its last N messages."),
    "tree": ("", Player.tree, "Show every branch."),
    "remember": ("TEXT", Player.remember, "Add a note to memory."),
    "world": ("[TEXT]", Player.world, "Add a fact to the world, or list the facts."),
    "help": ("", Player.help, "Show this."),
    "quit": ("", Player.quit, "Leave. So does Ctrl-D."),
}


def _completion(start: str, number: int) -> str | None:
    names = [f"/{name}" for name in _SLASH if start and f"/{name}".startswith(start)]
    return names[number] if number < len(names) else None


def _as_warning(finding: Finding) -> None:
    """The turn is stored, whatever becomes of the upkeep after it."""
    messages.report(finding._replace(severity="warning"))


def _note(text: str) -> None:
    write_styled(styled(text, dim=True) + "\n\n")
