import sqlite3
from contextlib import closing

import pytest

from dsh_logs import SessionLog
from mock_model import failure, stall

DREAM = '{"reflection": "Pumps again.", "lessons": ["Name the pump."], "mood": "calm"}'


def answer(body):
    return DREAM if "<session>" in body["messages"][-1]["content"] else "A talk about pumps."


@pytest.fixture(autouse=True)
def log(tav, mock):
    mock.default = answer
    return SessionLog(tav.dsh, cwd=tav.cwd).turn("The pump is called Bartholomew.", "Noted.")


def test_every_step_runs_and_then_it_is_silent(tav, mock, log):
    mock.configure(tav)
    tav.env |= {"TAV_EMBED_MODEL": "small", "TAV_EMBED_URL": mock.url}
    agents = tav.cwd / "AGENTS.md"
    assert tav("upkeep", "--bridge", agents, cwd=tav.dsh.parent) == [
        {"step": "ingest", "added": 2},
        {"step": "compress", "summaries": 1},
        {"step": "embed", "embedded": 3},
        {"step": "dream", "dreams": 1, "bridged": [str(agents)]},
    ]
    assert "Name the pump." in agents.read_text()

    asked = len(mock.requests)
    log.append(b'{"type":"user/mess')  # dsh is writing.
    idle = tav.run("upkeep", "--bridge", agents)
    assert (idle.returncode, idle.stdout, idle.stderr) == (0, b"", b"")
    assert len(mock.requests) == asked


def test_with_no_logs_it_needs_no_model(tav, log):
    log.path.unlink()
    idle = tav.run("upkeep")
    assert (idle.returncode, idle.stdout, idle.stderr) == (0, b"", b"")


def test_without_a_channel_it_takes_in_and_says_what_is_missing(tav):
    assert "tav prefs add" in tav.fails("upkeep")
    assert tav("memory", "search", "Bartholomew")
    assert tav("upkeep", "--skip", "compress", "--skip", "dream") == []


def test_no_request_mixes_workspaces(tav, mock, tmp_path):
    mock.configure(tav)
    SessionLog(tav.dsh, "session-2", tmp_path / "other").turn("The kiln is hot.", "Noted.")
    assert "dream: 2 dreams" in tav.on_terminal("upkeep")
    assert [("kiln" in str(r)) + ("Bartholomew" in str(r)) for r in mock.requests] == [1] * 4


@pytest.mark.parametrize("trouble", [failure(500), stall("{")], ids=["failing", "hanging"])
def test_it_ends_on_a_channel_with_unlimited_retries(tav, mock, trouble):
    mock.configure(tav, retries="unlimited")
    mock.default = trouble
    done = tav.run("upkeep", "--timeout", "3")
    assert b"ran out of time" in done.stderr and done.stderr.count(b"\n") <= 4
    assert b"was ended" not in done.stderr

    mock.default = answer
    assert [record["step"] for record in tav("upkeep")] == ["compress", "dream"]


def test_a_step_that_hangs_starves_no_later_one(tav, mock):
    mock.configure(tav, retries="unlimited")
    mock.script(stall())
    assert [record["step"] for record in tav("upkeep", "--timeout", "8")] == ["ingest", "dream"]


def test_it_ends_behind_a_writer_that_never_finishes(tav):
    tav("memory", "add", "The pump runs at dawn")
    with closing(sqlite3.connect(tav.home / "store.db", isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert "was ended after 0.2 s" in tav.fails("upkeep", "--timeout", "0.2")


def test_a_second_run_leaves_the_work_to_the_first_unless_that_is_killed(tav, mock):
    mock.configure(tav)
    mock.script(stall())
    with tav.start("upkeep") as first:
        assert mock.asked.wait(60)
        second = tav.run("upkeep")
        first.kill()
    assert (second.returncode, second.stdout, second.stderr) == (0, b"", b"")
    assert len(mock.requests) == 1
    assert [record["step"] for record in tav("upkeep")] == ["compress", "dream"]
    assert len(tav("memory", "list")) == 3 and len(tav("dream", "journal")) == 1
