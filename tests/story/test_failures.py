"""Turns that fail, are stopped or meet each other, as real processes."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from mock_model import dropped, failure, reply, stall
from tavkit.base.errors import TavError
from tavkit.workflows.stories import facts, turns, unsent

TYPED = "A long letter,\nwith 灯塔 in it."
WRITE = reply(tool_calls=[("memory_write", {"text": "Never kept."})])


def when_asked(step, then=None):
    """A step of the script, and the event that says that it was reached."""
    reached = threading.Event()

    def answer(body):
        reached.set()
        if then:
            then.wait(60)
        return step

    return answer, reached


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (dropped("half"), "--resend"),
        (failure(400, "tools are not supported"), "--tool-steps 0"),
        (reply("half", finish="length"), "--max-tokens"),
        (reply(""), "--resend"),
    ],
)
def test_a_failed_turn_changes_nothing_and_keeps_the_text(mock, game, step, cause):
    before = game.rows
    mock.script(WRITE, step)
    message = game.fails("story", "say", stdin=TYPED)
    assert cause in message and message.count("\n") == 1
    assert (game.rows, unsent.texts(game.session)) == (before, [TYPED])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_turn_changes_nothing_and_can_be_sent_again(mock, game, stop):
    before = game.rows
    step, reached = when_asked(stall("half"))
    mock.script(WRITE, step, "Whole.")
    with game.start("story", "say", TYPED) as process:
        assert reached.wait(60)
        assert game.notes == []
        process.send_signal(stop)
        _, message = process.communicate(timeout=60)
    if stop == signal.SIGINT:
        assert (process.returncode, game.rows) == (130, before)
        assert b"--resend" in message and b"Traceback" not in message
    assert (len(game.texts), game.notes) == (1, [])

    game("story", "say", "--resend")
    assert (game.texts[1:], unsent.texts(game.session)) == ([TYPED, "Whole."], [])
    assert "Never kept" not in str(game.rows)


def test_text_is_kept_when_there_is_no_model(games):
    game = games()
    assert "prefs add" in game.fails("story", "say", TYPED)
    assert unsent.texts(game.session) == [TYPED]


def test_a_failed_edit_says_where_its_text_is(mock, game):
    turns.say(game.session, "one")
    before = game.rows
    mock.script(dropped())
    path = unsent.path_of(game.session, TYPED, "edit")
    assert str(path) in game.fails("story", "edit", "--floor", 1, TYPED)
    assert (game.rows, path.read_text("utf-8")) == (before, TYPED)


def test_two_turns_cannot_interleave(mock, game, games, monkeypatch):
    go_on = threading.Event()
    step, reached = when_asked("First reply.", then=go_on)
    mock.script(step, "Elsewhere.", "Second reply.")
    with game.start("story", "say", "first") as first:
        assert reached.wait(60)
        with game.start("story", "say", "second") as second:
            assert b"waiting for another turn" in second.stderr.readline()
            assert len(mock.requests) == 1
            # Readers, writers of facts and other stories do not wait.
            game("world", "add", "Meanwhile.")
            turns.say(games().session, "other story")
            monkeypatch.setattr("tavkit.base.limits.TURN_WAIT_SECONDS", 0)
            with pytest.raises(TavError, match="under way"):
                turns.say(game.session, "impatient")
            go_on.set()
            assert (first.wait(60), second.wait(60)) == (0, 0)
    assert game.texts[1:] == ["first", "First reply.", "second", "Second reply."]
    assert "First reply." in str(mock.requests[-1])
    assert (game.facts, unsent.texts(game.session)) == (["Meanwhile."], ["impatient"])


def test_a_fact_added_by_hand_during_a_regen_is_carried(mock, game):
    turns.say(game.session, "one")
    mock.script(lambda body: game("world", "add", "Meanwhile.") and "Again.")
    turns.regen(game.session)
    assert (game.texts[-1], game.facts) == ("Again.", ["Meanwhile."])


def test_eight_writers_lose_nothing(mock, game):
    mock.default = lambda body: "re: " + body["messages"][-1]["content"]
    names = ["anchor", "bollard", "capstan", "davit", "fathom", "galley", "halyard", "keel"]

    def write(name):
        game("story", "say", f"say {name}")
        game("memory", "add", name)
        game("world", "add", name)
        game("story", "add", f"add {name}")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, names))
    texts = game.texts
    assert len(texts) == 1 + 3 * 8
    for name in names:
        assert texts[texts.index(f"say {name}") + 1] == f"re: say {name}"
        assert f"add {name}" in texts
    assert sorted(game.notes) == sorted(game.facts) == names
    assert len({fact["id"] for fact in facts.listed(game.session)}) == 8
