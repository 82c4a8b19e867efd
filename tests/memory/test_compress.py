import pytest

from dsh_logs import SessionLog
from memory_talks import filler, refs, talk, texts
from mock_model import dropped, failure, reply, stall
from running import parse_lines


@pytest.fixture(autouse=True)
def channel(tav, mock):
    mock.configure(tav, models=("chat", "big"))


def sizes(episodes):
    return [len(episode["sources"]) for episode in episodes]


def test_an_episode_lists_its_sources_which_stay_searchable(memory, mock):
    memory("ingest", stdin=talk("林夏: 我换工作了", "周远: 恭喜"))
    mock.script("林夏找到了新职位")
    [episode] = memory("compress")
    assert episode["sources"] == [turn["id"] for turn in memory("list", "--kind", "turn")]
    assert refs(memory("expand", episode["id"])) == ["s1", "s2"]
    assert memory("search", "职位")[0]["kind"] == "episode"
    assert refs(memory("search", "工作"))[0] == "s1"
    task, conversation = (message["content"] for message in mock.requests[0]["messages"])
    assert "same language" in task and "林夏: 我换工作了" in conversation
    assert memory("compress") == [] and len(mock.requests) == 1


@pytest.mark.parametrize(
    ("count", "change", "cut"),
    [
        (90, {}, [40, 40, 10]),
        (5, {"text": "long " * 2400}, [3, 1, 1]),
        (4, {"time": "2026-01-01T11:01:00Z"}, [3, 1]),
        (5, {"boundary": True}, [3, 2]),
        (5, {"session": "other"}, [4, 1]),
    ],
    ids=["turns", "characters", "idle", "explicit", "session"],
)
def test_where_episodes_are_cut(memory, mock, count, change, cut):
    turns = filler(count)
    turns[3] |= change
    memory("ingest", stdin=turns)
    assert sizes(memory("compress", "--dry-run")) == cut and not mock.requests


def test_a_compaction_cuts_and_a_live_tail_waits_six_hours(tav, memory):
    SessionLog(tav.dsh, cwd=tav.cwd).turn("q1", "a1").turn("q2", "a2").compact().turn("q3", "a3")
    memory("ingest", "--dsh")
    assert sizes(memory("compress", "--now", "2026-01-01T15:59")) == [4]
    assert sizes(memory("compress", "--now", "2026-01-01T15:59", "--flush", "--dry-run")) == [2]
    assert sizes(memory("compress", "--now", "2026-01-01T16:01")) == [2]


def test_an_import_does_not_wait(memory):
    memory("ingest", stdin=filler(2))
    assert sizes(memory("compress", "--now", "2026-01-01T10:00:01")) == [2]


def test_the_model_is_the_conversation_s_last_else_the_default(tav, memory, mock):
    SessionLog(tav.dsh, "a", tav.cwd).turn("q", "a").use("mock", "big").turn("q2", "a2")
    memory("ingest", "--dsh")
    memory("ingest", stdin=filler(2) + filler(2, "g", model={"provider": "gone", "model": "x"}))
    done = tav.run("memory", "compress")
    assert [body["model"] for body in mock.requests] == ["big", "chat", "chat"]
    assert done.returncode == 0 and b"no channel 'gone', so the default is used" in done.stderr


def test_an_override_needs_provider_and_model(tav, memory, mock):
    memory("ingest", stdin=filler(2, model={"provider": "mock", "model": "chat"}))
    assert "a provider and a model" in tav.fails("memory", "compress", "--model", "big")
    half = {"TAV_COMPRESS_PROVIDER": "mock"}
    assert "a provider and a model" in tav.fails("memory", "compress", env=half)
    memory("compress", "--provider", "mock", "--model", "big")
    assert [body["model"] for body in mock.requests] == ["big"]


def test_calls_are_bounded_and_shared_among_the_scopes(memory, mock):
    memory("ingest", stdin=filler(600, workspace="a") + filler(2, workspace="b"))
    assert [one["workspace"] for one in memory("compress", "--max-calls", 3)] == ["a", "b", "a"]
    assert len(memory("compress")) == 10 and len(mock.requests) == 13


@pytest.mark.parametrize(
    "answer",
    [failure(500, "heron"), reply("half", finish="length"), reply(" "), dropped("ha"), stall("ha")],
    ids=["refused", "cut-off", "empty", "dropped", "timed-out"],
)
def test_a_bad_answer_changes_nothing(tav, memory, mock, answer):
    memory("ingest", stdin=talk("Ann: a heron"))
    before = memory("export")
    mock.script(answer)
    patience = {"TAV_COMPRESS_TIMEOUT": "1"} if answer.then == "stall" else {}
    assert tav.fails("memory", "compress", env=patience).count("\n") == 1
    assert memory("export") == before
    [status] = memory("status")
    assert status["backlog"]["compress"] == 1 and status["last_failure"]["compress"]["code"]
    assert "heron" not in str(status)
    assert len(memory("compress")) == 1 and not memory("status")[0]["last_failure"]["compress"]


def test_a_broken_channel_is_called_once_in_a_run(tav, memory, mock):
    memory("ingest", stdin=filler(200))
    mock.default = failure(503)
    tav.fails("memory", "compress")
    assert len(mock.requests) == 1


def test_a_text_that_is_always_refused_does_not_hold_up_the_rest(tav, memory, mock):
    memory("ingest", stdin=talk("Ann: poison", session="a") + filler(2))
    mock.default = lambda body: failure(400) if "poison" in str(body) else "fine"
    tav.fails("memory", "compress", "--max-calls", 1)
    assert sizes(memory("compress", "--max-calls", 1)) == [2]


def test_old_notes_are_merged_over_capacity(tav, memory, mock):
    tav.env["TAV_MEMORY_MAX_NOTES"] = "4"
    fruit = ["apples", "pears", "plums", "figs", "limes"]
    notes = [
        {"kind": "note", "text": name, "tags": [name], "time": n} for n, name in enumerate(fruit)
    ]
    memory("ingest", stdin=notes[:4])
    assert memory("compress") == []
    memory("ingest", stdin=notes)
    assert memory("status")[0]["over_capacity"]
    mock.script("orchard fruit")
    [merged] = memory("compress")
    assert merged["tags"] == ["apples", "pears", "compressed"]
    assert texts(memory("list")) == [*fruit[2:], "orchard fruit"]
    assert texts(memory("expand", merged["id"])) == fruit[:2]
    assert texts(memory("search", "apples")) == ["apples"]
    assert not memory("status")[0]["over_capacity"]


@pytest.mark.parametrize("meanwhile", [("forget", "s1"), ("compress",)], ids=lambda c: c[0])
def test_what_happens_while_the_model_writes_is_respected(tav, memory, mock, meanwhile):
    memory("ingest", stdin=talk("Ann: a heron", "Bo: yes"))
    mock.script(lambda body: f"Of a heron, {tav.run('memory', *meanwhile).returncode}")
    made = parse_lines(tav.run("memory", "compress").stdout)
    assert texts(made) == ([] if "forget" in meanwhile else ["Of a heron, 0"])
    assert len(memory("list", "--kind", "episode")) == len(made) and len(mock.requests) == 1
