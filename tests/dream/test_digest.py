"""Choosing sessions, and what their digests hold."""

import os

import pytest

from dsh_logs import START, SessionLog

DAY = 86_400_000


def ids(records):
    return [record["id"] for record in records]


def dream_of(tav, digests):
    covers = {name: cover for digest in digests for name, cover in digest["covers"].items()}
    tav("dream", "save", stdin={"reflection": "Seen.", "lessons": ["Go on"], "covers": covers})


@pytest.fixture
def twelve(tav):
    """A session a day, in turn in two projects."""
    for day in range(12):
        cwd = ("/work/app", "/work/app-two")[day % 2]
        SessionLog(tav.dsh, f"session-d{day}", cwd, start=START + day * DAY).turn(f"Day {day}")


def test_a_digest_tells_how_a_session_went(tav):
    log = SessionLog(tav.dsh).turn("Plan the beds", tools=["read"])
    log.write(log.assistant("Looking."), log.user("In metres"), log.assistant("Four beds."))
    log.turn("Thanks", "Welcome.").title("First").title("Beds")
    [digest] = tav("dream", "digest")
    assert digest == {
        "id": "session-1",
        "title": "Beds",
        "cwd": "/home/user/project",
        "workspace": "/home/user/project",
        "created_at": "2026-01-01T10:00:00.000Z",
        "ended_at": "2026-01-01T10:00:19.000Z",
        "turns": 2,
        "model": {"provider": "mock", "model": "chat"},
        "user_messages": ["Plan the beds", "In metres", "Thanks"],
        "assistant_conclusions": ["Four beds.", "Welcome."],
        "tools": {"read": 1},
        "text": "# Beds (2026-01-01, 2 turns)\nUser: Plan the beds\nUser: In metres\n"
        "Assistant: Four beds.\nUser: Thanks\nAssistant: Welcome.\nTools: read ×1",
        "covers": {"session-1": {"messages": 6, "log": f"v3:{log.path.stat().st_size}"}},
    }


def test_a_long_session_keeps_its_start_and_its_end(tav):
    log = SessionLog(tav.dsh)
    for number in range(20):
        log.turn(f"Q{number} " + "so " * 300, f"A{number} " + "so " * 300, tools=["bash"])
    [full], [brief] = tav("dream", "digest"), tav("dream", "digest", "--mode", "brief")
    assert [text[:2] for text in full["user_messages"]] == ["Q0", "Q1", "Q2", "Q3", "Q4"]
    assert [text[:3] for text in full["assistant_conclusions"]] == ["A17", "A18", "A19"]
    assert (len(full["user_messages"][0]), len(full["assistant_conclusions"][0])) == (400, 600)
    assert "Q19" in full["text"] and "8 of 20 prompts" in full["text"] and len(full["text"]) <= 6000
    assert "Q0" in brief["text"] and "A19" in brief["text"] and len(brief["text"]) <= 400


def test_by_count(tav, twelve):
    assert ids(tav("dream", "digest")) == [f"session-d{day}" for day in range(11, 1, -1)]
    assert ids(tav("dream", "digest", "--max-sessions", 1)) == ["session-d11"]
    assert len(tav("dream", "digest", "--all")) == len(tav("session", "list")) == 12


def test_sessions_with_nothing_said_do_not_use_up_the_count(tav):
    SessionLog(tav.dsh, "said").turn("Hi")
    SessionLog(tav.dsh, "blank", start=START + DAY)
    assert ids(tav("dream", "digest", "--max-sessions", 1)) == ["said"]


def test_by_time(tav, twelve):
    last = ["session-d11", "session-d10"]
    assert ids(tav("dream", "digest", "--since", "2026-01-11")) == last
    assert ids(tav("session", "list", "--since", "2d", "--now", "2026-01-13")) == last


def test_since_trusts_the_rows_when_an_archive_has_reset_the_files_times(tav):
    log = SessionLog(tav.dsh).turn("Early")
    log.time += DAY
    os.utime(log.turn("Late").path, (0, 0))
    assert [turn["text"] for turn in tav("session", "cat", "--since", "2026-01-02")] == ["Late"]


def test_by_folder(tav, twelve):
    SessionLog(tav.dsh, "below", "/work/app/src").turn("Hi")
    assert len(tav("dream", "digest", "--cwd", "/work/app")) == 7
    assert len(tav("dream", "digest", "--workspace", "/work/app-two")) == 6
    assert "is no path" in tav.fails("dream", "digest", "--workspace", "app")


def test_a_workspace_takes_in_its_folders_and_its_other_names(tav):
    (tav.cwd / ".git").mkdir()
    (link := tav.cwd.with_name("link")).symlink_to(tav.cwd)
    for name, cwd in (("below", tav.cwd / "a b"), ("linked", link), ("other", f"{tav.cwd}-x")):
        SessionLog(tav.dsh, name, cwd).turn("Hi")
    assert sorted(ids(tav("session", "list", "--workspace", "."))) == ["below", "linked"]


def test_cat_takes_the_start_of_an_id(tav, twelve):
    assert [turn["text"] for turn in tav("session", "cat", "d7", "session-d1")] == [
        "Day 7",
        "Day 1",
    ]
    assert "12 sessions start with 'd'" in tav.fails("session", "cat", "d")
    assert "no session has the id 'x'" in tav.fails("session", "cat", "x")
    assert "--all" in tav.fails("session", "cat")


def test_new_is_what_no_saved_dream_covers(tav, twelve):
    everything = tav("dream", "digest", "--new")
    assert tav("dream", "digest", "--new") == everything and len(everything) == 12
    dream_of(tav, everything[1:])
    assert ids(tav("dream", "digest", "--new")) == ["session-d11"]


def test_a_session_that_grew_is_new_from_where_it_was_left(tav):
    log = SessionLog(tav.dsh, version=0).turn("Old", "One", tools=["bash"])
    seen = tav("dream", "digest", "--new")
    log.turn("While the model thought", "Two", tools=["read"])
    dream_of(tav, seen)
    [grown] = tav("dream", "digest", "--new")
    assert grown["user_messages"] == ["While the model thought"]
    assert (grown["turns"], grown["tools"]) == (1, {"read": 1}) and "continued" in grown["text"]
    dream_of(tav, [grown])
    dream_of(tav, seen)  # A late save of an earlier dream takes nothing back.
    log.title("Renamed").upgrade(4)
    assert tav("dream", "digest", "--new") == []


def test_the_folders_can_be_named(tav, tmp_path):
    SessionLog(elsewhere := tmp_path / "别处 logs").turn("Hi")
    assert tav("dream", "digest") == []
    assert tav("dream", "digest", "--sessions-dir", elsewhere / "sessions", env={"LC_ALL": "C"})
    assert tav("session", "list", env={"TAV_SESSIONS_DIR": str(elsewhere / "sessions")})
    assert "is not a folder" in tav.fails("session", "list", "--sessions-dir", "missing")


def test_a_terminal_gets_text_and_no_control_characters(tav):
    SessionLog(tav.dsh).turn("Ring\x07 \x1b[2J", "No.").title("Bell\x1b]0;x")
    for command in ("dream digest", "session cat --all", "session list"):
        shown = tav.on_terminal(*command.split(), env={"NO_COLOR": "1"})
        assert "\\u001b" in shown and "\x1b" not in shown and '{"' not in shown


def test_the_id_in_a_table_is_short_and_enough_for_cat(tav):
    SessionLog(tav.dsh, "session-1f6c2a90-7b1e-4c55-9d02-3a8e5b7c4d11").turn("Hi")
    row = tav.on_terminal("session", "list").splitlines()[-1].split()
    assert row[:3] == ["1f6c2a90", "2026-01-01", "10:00"]
    assert tav("session", "cat", row[0])[0]["text"] == "Hi"


def test_a_digest_imports_nothing_heavy(tav):
    SessionLog(tav.dsh).turn("Hi", "Hello")
    imports = tav.run("dream", "digest", "--new", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    names = {line.rpartition(b"|")[2].strip().decode() for line in imports.splitlines()}
    assert "zstandard" in names
    assert not names & {"httpx", "numpy", "yaml", "sqlite3", "tabulate", "Stemmer"}
