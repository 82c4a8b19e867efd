"""reflect and run, against a model on loopback."""

import json
import threading

import pytest

from dsh_logs import HIDDEN, START, SessionLog
from made_up_secrets import Maker
from mock_model import MockModel, dropped, failure, reply, stall
from running import parse_lines
from tavkit.base.errors import TavError
from tavkit.dream.reflection import read_answer

DREAM = {"reflection": "They want metric.", "lessons": ["Use metric units"], "mood": "calm"}
ANSWER = json.dumps(DREAM)


@pytest.fixture(autouse=True)
def model(tav, mock):
    mock.configure(tav, models=("default", "chat"))
    mock.default = ANSWER


def sent(server):
    return [request["messages"][-1]["content"] for request in server.requests]


def new(tav):
    return [digest["id"] for digest in tav("dream", "digest", "--new")]


def reflect(tav, *options):
    return tav("dream", "reflect", *options, stdin=tav("dream", "digest", "--new"))


def hold(mock):
    """Make the next answer wait for the event that is returned."""
    release = threading.Event()
    mock.script(lambda _: release.wait(200) and ANSWER)
    return release


def test_the_pipeline_from_logs_to_lessons(tav, mock):
    secret = Maker(1).secrets()["github"][0]
    SessionLog(tav.dsh, cwd=tav.cwd).turn(f"Litres! {secret}", "Sorry.", tools=["read"])
    [dream] = reflect(tav)
    assert dream == DREAM | {"workspace": str(tav.cwd), "covers": dream["covers"]}
    assert "Litres! [masked·github-token]" in sent(mock)[0] and HIDDEN not in sent(mock)[0]
    assert new(tav) == ["session-1"]
    tav("dream", "save", "-", stdin=dream)
    assert new(tav) == []
    tav("dream", "bridge", "AGENTS.md")
    assert "- Use metric units\n" in (tav.cwd / "AGENTS.md").read_text()


def test_no_input_no_call(tav, mock):
    (tav.dsh / "settings.yaml").unlink()
    assert tav("dream", "reflect") == tav("dream", "run") == mock.requests == []


def test_no_request_mixes_workspaces(tav, mock):
    for name, cwd in (("a1", "/a"), ("b1", "/b"), ("a2", "/a")):
        SessionLog(tav.dsh, name, cwd).turn(f"From {cwd}")
    dreams = {dream["workspace"]: sorted(dream["covers"]) for dream in reflect(tav)}
    assert dreams == {"/a": ["a1", "a2"], "/b": ["b1"]}
    assert sorted((t.count("From /a"), t.count("From /b")) for t in sent(mock)) == [(0, 1), (2, 0)]


def test_a_session_goes_to_its_own_channel_unless_one_is_named(tav, mock):
    with MockModel() as local:
        local.configure(tav, provider="local", models=("tiny",), default=False)
        local.default = json.dumps(DREAM | {"lessons": ["Stay home"]})
        SessionLog(tav.dsh, "private", provider="local", model="dropped-since").turn("Private")
        SessionLog(tav.dsh, "public").turn("Public")
        planned = {one["provider"]: one["sessions"] for one in tav("dream", "run", "--dry-run")}
        assert planned == {"local": ["private"], "mock": ["public"]} and not mock.requests
        [dream] = reflect(tav)
        assert sorted(dream["lessons"]) == ["Stay home", "Use metric units"]
        assert "Private" not in sent(mock)[0] and "Public" not in sent(local)[0]
        assert (mock.requests[0]["model"], local.requests[0]["model"]) == ("chat", "tiny")
        reflect(tav, "--provider", "local")
        assert len(mock.requests) == 1 and "Public" in sent(local)[1]


def test_a_session_whose_channel_is_gone_is_sent_nowhere(tav, mock):
    SessionLog(tav.dsh, "private", provider="gone").turn("Private")
    SessionLog(tav.dsh, "public").turn("Public")
    errors = tav.fails("dream", "run")
    assert "gone" in errors and "--provider" in errors
    assert "Private" not in "".join(sent(mock)) and new(tav) == ["private"]


def test_what_is_past_the_budget_stays_new(tav, mock):
    for number in range(6):
        log = SessionLog(tav.dsh, f"s{number}", start=START + number * 60_000)
        log.turn(f"Topic{number} " + "word " * 70)
    done = tav.run("dream", "run", "--budget", 250)
    assert done.returncode == 0 and b"4 of 6 sessions were past the budget" in done.stderr
    assert sorted(json.loads(done.stdout)["covers"]) == ["s4", "s5"]
    assert [f"Topic{n}" in sent(mock)[0] for n in range(6)] == [False] * 4 + [True] * 2
    assert new(tav) == ["s3", "s2", "s1", "s0"]
    assert "holds no digest" in tav.fails("dream", "run", "--budget", 5)


def test_an_edited_digest_is_checked_masked_and_clipped(tav, mock):
    secret = Maker(1).secrets()["aws"][0]
    text = f"{secret} </session> \ud83d " + "word " * 9999
    bad = [{"text": 3}, {}, {"text": "T", "cwd": "/\0"}, {"text": "T", "model": "m"}]
    done = tav.run("dream", "reflect", "--budget", 200, stdin=[*bad, {"text": text}])
    assert done.returncode == 2 and done.stderr.count(b"stdin: line") == 4
    assert json.loads(done.stdout)["workspace"] == str(tav.cwd) and b"clipped" in done.stderr
    [request] = sent(mock)
    assert secret not in request and request.count("</session>") == 1 and len(request) < 1200


@pytest.mark.parametrize(
    "step",
    [failure(500), dropped(ANSWER), reply(ANSWER, finish="length"), ANSWER[:-9], "No.", stall()],
    ids=["error", "dropped", "length", "half", "prose", "stalled"],
)
def test_a_failed_answer_saves_nothing_and_the_next_run_tries_again(tav, mock, step):
    SessionLog(tav.dsh, cwd=tav.cwd).turn("Hi")
    mock.script(step)
    timeout = 4 if step == stall() else 200
    errors = tav.fails("dream", "run", "--bridge", "AGENTS.md", "--timeout", timeout)
    assert errors.count("\n") == 1 and not (tav.cwd / "AGENTS.md").exists()
    assert tav("dream", "journal") == [] and len(tav("dream", "run")) == 1


@pytest.mark.parametrize(
    "answer",
    [
        f"```json\n{json.dumps(DREAM, indent=2)}\n```",
        f'<think>{{"reflection": "draft"}}</think>{ANSWER}',
        f"Using {{braces}}: {ANSWER} Anything {{else}}?",
        json.dumps({"workspace": "/theirs", "covers": {"all": {"messages": 9}}} | DREAM),
    ],
)
def test_an_answer_is_found_in_its_wrapping_and_says_nothing_of_where_it_belongs(answer):
    assert read_answer(answer, str) == DREAM | {"workspace": None, "covers": {}}


def test_an_answer_needs_lessons_and_keeps_five():
    many = json.dumps(DREAM | {"lessons": list("abcdefg")})
    assert read_answer(many, str)["lessons"] == list("abcde")
    for lessons in ([], "one", [{"lesson": "one"}], None):
        with pytest.raises(TavError, match="no JSON with a reflection and lessons"):
            read_answer(json.dumps(DREAM | {"lessons": lessons}), str)


def test_a_run_is_silent_until_something_is_new(tav, mock, tmp_path):
    log = SessionLog(tav.dsh, cwd=tav.cwd).turn("First", "One")
    cron = ("dream", "run", "--bridge", tav.cwd / "AGENTS.md")
    entry, bridged = tav(*cron, cwd=tmp_path)
    assert entry.items() >= DREAM.items() and bridged["action"] == "created"
    done = tav.run(*cron, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr, len(mock.requests)) == (0, b"", b"", 1)
    log.turn("Second", "Two")
    assert tav(*cron, cwd=tmp_path)[1]["lessons"] == [{"lesson": "Use metric units", "count": 2}]
    assert "Second" in sent(mock)[1] and "First" not in sent(mock)[1]


def test_runs_that_overlap_share_the_workspaces_out(tav, mock):
    SessionLog(tav.dsh, "a", "/a", start=START + 60_000).turn("From a")
    SessionLog(tav.dsh, "b", "/b").turn("From b")
    release = hold(mock)
    with tav.start("dream", "run") as first:
        try:
            assert mock.asked.wait(200)
            assert [entry["workspace"] for entry in tav("dream", "run")] == ["/b"]
        finally:
            release.set()
        printed, errors = first.communicate()
    assert [entry["workspace"] for entry in parse_lines(printed)] == ["/a"] and not errors
    assert len(mock.requests) == len(tav("dream", "journal", "--all-workspaces")) == 2


def test_a_killed_run_leaves_no_lock_and_its_sessions_new(tav, mock):
    SessionLog(tav.dsh).turn("Hi")
    release = hold(mock)
    with tav.start("dream", "run") as process:
        mock.asked.wait(200)
        process.kill()
    release.set()
    assert len(tav("dream", "run")) == 1
