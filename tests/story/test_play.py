"""`story play`, and what a terminal shows."""

import os
import pty
import re
import select
import signal

import pytest

from card_making import card
from mock_model import dropped, reply, stall
from tavkit.story.display import without_html
from tavkit.workflows.stories import stage, turns, unsent
from tavkit_cli import story_lines

PLAIN = {"NO_COLOR": "1", "COLUMNS": "60", "LINES": "24", "TERM": "xterm"}


def screen(data):
    """The lines that are left after the few escapes that we use to redraw."""
    lines = [""]
    for part in re.split(r"(\r?\n|\r\x1b\[[KJ]|\x1b\[\d+A)", data):
        if part.endswith("\n"):
            lines.append("")
        elif part.startswith("\r\x1b"):
            lines[-1] = ""
        elif up := re.fullmatch(r"\x1b\[(\d+)A", part):
            del lines[-int(up[1]) :]
        else:
            lines[-1] += part
    return lines


class Terminal:
    def __init__(self, game):
        self.ours, theirs = pty.openpty()
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        self.process = game.start("story", "play", env=PLAIN, **pipes)
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        with self.process:
            self.process.kill()
        os.close(self.ours)

    def until(self, text):
        shown = b""
        while text.encode() not in shown:
            assert select.select([self.ours], [], [], 60)[0], shown
            shown += os.read(self.ours, 65536)
        return shown.decode()

    def type(self, keys, until="> "):
        os.write(self.ours, keys.encode())
        return self.until(until)


def test_slash_commands_from_a_pipe(mock, game):
    mock.script("One.", "Two.", "And more.", "Three.", dropped(), "Four.", "Five.")
    typed = [
        *("\ufeffhello \\", "there", "/regen", "/continue", "/swipe 1", "/remember Bees hum."),
        *("/world It is night.", "/fork other", "/edit Uno.", "again", "/undo", "//etc", "/retry"),
        *("/nonsense", "/rollback", "/regen now", "/tree", "/help", "/quit", "never sent"),
    ]
    done = game.tav.run("story", "play", "--story", game.id, stdin="\r\n".join(typed))
    assert done.returncode == 2 and len(done.stderr.splitlines()) == 4
    assert game.texts[1:] == ["hello \nthere", "One."]
    fork = game.other("other")
    assert fork.texts[2:] == ["Uno.", "/etc", "Four."]
    assert (fork.notes, fork.facts) == (["Bees hum."], ["It is night."])
    assert b"Two. And more." in done.stdout and b"\x1b" not in done.stdout


def test_ctrl_c_stops_the_reply_and_not_the_game(mock, game):
    mock.script(stall("Half a reply"), "Whole.", "I wave.", "She waves.")
    with Terminal(game) as terminal:
        assert "Mind the steps" in terminal.until("> ")
        terminal.type("Hello\n", until="Half a reply")
        terminal.process.send_signal(signal.SIGINT)
        assert "/retry" in terminal.until("> ")
        assert (len(game.texts), unsent.texts(game.session)) == (1, ["Hello"])
        terminal.type("/retry\n")
        terminal.type("/impersonate\n", until="> I wave.")
        terminal.type(" Twice.\n")
        os.write(terminal.ours, b"/quit\n")
        assert terminal.process.wait(60) == 0
    assert game.texts[1:] == ["Hello", "Whole.", "I wave. Twice.", "She waves."]


def test_play_merges_notes_between_turns(mock, game):
    game.note("Aldo smuggles saffron.")
    mock.script(reply(tool_calls=[("memory_write", {"text": "Bees hum."})]), "Noted.", "Merged.")
    small = {"TAV_MEMORY_MAX_NOTES": "1"}
    assert game.tav.run("story", "play", "--story", game.id, stdin="Hi", env=small).returncode == 0
    assert (game.texts[-1], game.notes) == ("Noted.", ["Merged."])


def test_a_streamed_reply_ends_up_once_on_the_screen(tav, mock, game):
    mock.configure(tav, retries=1)
    mock.script(dropped("A false start. " * 9), "Word " * 20 + "\x1b[2Jend")
    lines = screen(tav.on_terminal("story", "say", "--story", game.id, "Hi", env=PLAIN))
    assert "Retry 1" in lines[0]
    wrapped = [("Word " * 12).strip(), "Word " * 8 + "\\u001b[2Jend"]
    assert lines[1:] == ["Mira  floor 2 (f6)", *wrapped, "", ""]


def test_a_reply_taller_than_the_screen_is_not_drawn_twice(tav, mock, game):
    mock.script("\n".join(f"line {number}" for number in range(40)))
    lines = screen(tav.on_terminal("story", "say", "--story", game.id, "Hi", env=PLAIN))
    assert lines == [*(f"line {number}" for number in range(40)), "floor 2 (f6)", "", ""]


def test_the_tree_is_drawn(tav, games):
    game = games(card(first_mes="Hello."))
    stage.add(game.session, "user", "one")
    stage.add(game.session, "assistant", "灯塔" * 40)
    turns.edit(game.session, "1", "two\nlines \x1b[31m", None)
    assert tav.on_terminal("story", "tree", "--story", game.id, env=PLAIN).splitlines() == [
        "● 0 f3 Mira: Hello.",
        "├─○ 1 f4 1/2 User: one",
        "│ ○ 2 f5 Mira: " + "灯塔" * 10 + "灯…",
        "● 1 f6 2/2 [mira-1] User: two lines \\u001b[31m",
    ]


@pytest.mark.parametrize(
    "text", ["灯塔，" * 50, "x" * 130, "a  b " * 40, " " * 70 + "far", "é" * 99]
)
def test_wrapping_loses_nothing_and_fits(monkeypatch, text):
    monkeypatch.setenv("COLUMNS", "31")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    lines = story_lines.wrapped(text)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(story_lines.width(line.rstrip()) <= 30 and line[:1] != "，" for line in lines)


def test_html_from_display_scripts_becomes_text():
    page = "Hi\n```html\n<style>b{}</style><div class='a'><b>HP</b> 3 &lt; 4<br>ok</div>\n```"
    assert without_html(page) == "Hi\nHP 3 < 4\nok"
    assert without_html("<div><b>Mira</b>Come in, <b>S</b>am</div>") == "Mira Come in, Sam"
    assert (
        without_html("a < b, <thinking>c</thinking> &amp;") == "a < b, <thinking>c</thinking> &amp;"
    )


def test_play_says_which_text_is_unsent(mock, game):
    mock.script(dropped())
    game.fails("story", "say", "An old letter.")
    with Terminal(game) as terminal:
        assert "It reads: An old letter." in terminal.until("> ")
