import json
import os
import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, datetime

import pytest

from dsh_logs import HIDDEN, SessionLog
from mock_model import stall
from running import parse_lines
from tavkit.config import Config
from tavkit.recall.items import Scope
from tavkit.workflows import hook

FACT = "The greenhouse pump is called Bartholomew."
QUESTION = "What is the greenhouse pump called?"


def recalled(tav, *options, prompt=QUESTION, session="session-now", cwd=None, env=None, says=""):
    """The hook always exits with 0, so only its messages tell a failure from "nothing found"."""
    event = {"session_id": session, "cwd": str(cwd or tav.cwd), "prompt": prompt}
    done = tav.run("hook", "--timeout", "25", *options, stdin=event, cwd=tav.cwd.parent, env=env)
    assert done.returncode == 0
    assert says in done.stderr.decode() if says else not done.stderr
    if not (answers := parse_lines(done.stdout)):
        return ""
    [output] = [answer["hookSpecificOutput"] for answer in answers]
    assert output["hookEventName"] == "UserPromptSubmit"
    return output["additionalContext"]


def stored(tav):
    return [item["text"] for item in tav("memory", "list")]


@pytest.fixture
def earlier(tav):
    return SessionLog(tav.dsh, "session-1", tav.cwd).turn(FACT, "Noted.")


@pytest.mark.parametrize("version", [0, 3, 4])
def test_the_first_turn_gets_what_an_earlier_session_said(tav, version):
    SessionLog(tav.dsh, "session-1", tav.cwd, version=version).turn(FACT, "Noted.", tools=["bash"])
    text = recalled(tav)
    assert FACT in text and HIDDEN not in text
    assert stored(tav) == [FACT, "Noted."]
    assert recalled(tav) == text
    assert recalled(tav, prompt="Write a sonnet about autumn") == ""


def test_the_workspace_is_the_sessions_project(tav, earlier, tmp_path):
    below, beside = tav.cwd / "src", tmp_path / "work-too"
    SessionLog(tav.dsh, "session-2", beside).turn("The greenhouse pump is red.", "Noted.")
    assert "red" not in recalled(tav)
    assert len(tav("memory", "list", "--all-workspaces")) == 2  # Only its own logs were read.
    assert "Bartholomew" not in recalled(tav, cwd=beside)
    assert recalled(tav, cwd=below) == ""
    (tav.cwd / ".git").mkdir()
    assert FACT in recalled(tav, cwd=below)


def test_a_named_workspace_is_shared_by_the_folders_that_name_it(tav, earlier, tmp_path):
    other = tmp_path / "other"
    SessionLog(tav.dsh, "session-2", other).turn("The greenhouse pump is red.", "Noted.")
    assert "red" not in recalled(tav, "--workspace", "farm")
    both = recalled(tav, cwd=other, env={"TAV_WORKSPACE": "farm"})
    assert FACT in both and "red" in both
    assert FACT in recalled(tav, "--workspace", tav.cwd, cwd=other)
    assert "red" not in recalled(tav)
    assert FACT in recalled(tav, env={"TAV_WORKSPACE": "."})


def test_a_backlog_is_taken_in_a_part_at_each_call(tav, monkeypatch):
    for number in range(3):
        SessionLog(tav.dsh, f"session-{number}", tav.cwd).turn(FACT, "Noted.")
    monkeypatch.setattr("tavkit.base.limits.HOOK_INGEST_SECONDS", 0)
    event, scope = hook.Event(QUESTION, "", str(tav.cwd)), Scope(workspace=str(tav.cwd))
    for calls in (1, 2, 3):
        assert list(hook.answers(Config(tav.env), event, scope, pytest.fail, now=datetime.now(UTC)))
        assert len(stored(tav)) == 2 * calls


def test_a_sessions_own_turns_come_back_only_after_a_compaction(tav, earlier):
    assert recalled(tav, session=earlier.id) == ""
    earlier.compact().turn("The greenhouse pump is red.", "Noted.")
    text = recalled(tav, session=earlier.id)
    assert FACT in text and "red" not in text


def test_a_fork_is_not_told_what_it_inherited(tav, earlier):
    fork = earlier.fork("session-fork")
    earlier.turn("The greenhouse pump is red.", "Noted.")
    text = recalled(tav, session=fork.id)
    assert "red" in text and FACT not in text


def test_a_long_session_does_not_crowd_out_an_earlier_one(tav, earlier):
    now = SessionLog(tav.dsh, "session-now", tav.cwd)
    now.write(*(now.user(f"{QUESTION} ({number})") for number in range(400)))
    assert FACT in recalled(tav)


@pytest.mark.parametrize("source", [{"kind": "plugin", "plugin": "x"}, {"kind": "tav-recall"}])
def test_an_injection_is_neither_stored_nor_repeated(tav, earlier, source):
    block = recalled(tav)
    now = SessionLog(tav.dsh, "session-now", tav.cwd)
    now.write(now.user(QUESTION), now.user(block, source))
    assert FACT not in recalled(tav)
    assert stored(tav) == [FACT, "Noted.", QUESTION]
    assert recalled(tav, prompt=f"Thanks! {block}", session="session-3") == ""
    now.compact()
    assert FACT in recalled(tav)


def test_a_summary_of_what_is_in_context_is_left_out(tav, earlier, mock):
    mock.configure(tav)
    mock.default = "They named the greenhouse pump."
    recalled(tav)
    assert tav("memory", "compress", "--flush")
    assert recalled(tav, session=earlier.id) == ""
    assert "They named" in recalled(tav)


def test_without_a_log_the_sessions_turns_count_as_in_context(tav):
    tav("memory", "ingest", stdin=[{"session": "../s 1", "text": FACT}])
    assert recalled(tav, session="../s 1") == ""
    assert FACT in recalled(tav, session="s2")


def test_secrets_and_forgotten_turns_stay_out(tav, earlier):
    recalled(tav)
    tav("memory", "forget", "--containing", "Bartholomew")
    key = "sk-" + "Zx81Qw" * 6
    earlier.turn(f"The greenhouse pump takes the key {key}", "Noted.")
    text = recalled(tav)
    assert "[masked" in text and key not in text and FACT not in text


def test_the_evidence_fits_its_budget_and_a_long_prompt_is_cut(tav, earlier):
    for number in range(9):
        earlier.turn(f"Greenhouse pump {number} " + "hums and rattles " * 40, "Noted.")
    assert recalled(tav, "-k", "2", "--budget", "5000").count("\n> [") == 2
    assert 0 < len(recalled(tav, env={"TAV_HOOK_BUDGET": "100"})) < 400
    assert FACT in recalled(tav, prompt="and so on " * 500_000 + "Who is Bartholomew?")


def test_a_busy_store_is_still_read(tav, earlier):
    recalled(tav)
    earlier.turn("The greenhouse pump is red.", "Noted.")
    with closing(sqlite3.connect(tav.home / "store.db", isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        text = recalled(tav, says="locked")
    assert FACT in text and "red" not in text
    assert "red" in recalled(tav)


def test_a_damaged_log_does_not_stop_the_rest(tav, earlier):
    broken = SessionLog(tav.dsh, "session-now", tav.cwd).turn("Hello", "Hi")
    broken.path.write_bytes(broken.path.read_bytes()[:-9] + b"\0" * 9)
    assert FACT in recalled(tav, says="is damaged")


def test_an_embedding_endpoint_that_hangs_leaves_the_words(tav, earlier, mock):
    tav.env |= {"TAV_EMBED_MODEL": "small", "TAV_EMBED_URL": mock.url}
    recalled(tav)
    tav("memory", "embed")
    mock.script(stall())
    assert FACT in recalled(tav, "--timeout", "4", says="cut short after 4 s")


@pytest.mark.parametrize(
    ("options", "stdin"),
    [
        ([], b""),
        ([], b"\xff\xfe{"),
        ([], b"[1]"),
        ([], {"prompt": 7}),
        ([], {"prompt": "pump", "cwd": ["/"]}),
        ([], {"prompt": "pump", "cwd": "/a\0b"}),
        (["--bogus"], {"prompt": "pump"}),
        (["--budget", "lots"], {"prompt": "pump"}),
    ],
)
def test_bad_input_cannot_block_a_prompt(tav, options, stdin):
    done = tav.run("hook", *options, stdin=stdin)
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (0, b"", 1)


@pytest.mark.parametrize("name", ["store.db", "config.yaml"])
def test_a_broken_home_cannot_block_a_prompt(tav, earlier, name):
    tav.home.mkdir()
    (tav.home / name).write_text("[ this is neither a store nor YAML" * 9)
    assert recalled(tav, says=name) == ""


def test_a_pipe_that_stays_open_or_is_closed_cannot_block_a_prompt(tav, earlier):
    with tav.start("hook", "--timeout", "0.5") as waiting:
        assert waiting.wait(60) == 0
    reading, writing = os.pipe()
    os.close(reading)
    event = {"cwd": str(tav.cwd), "prompt": QUESTION}
    with tav.start("hook", stdout=writing, stderr=subprocess.STDOUT) as unheard:
        unheard.communicate(json.dumps(event).encode())
    os.close(writing)
    assert unheard.returncode == 0
