import json
import shutil

import pytest

from dsh_logs import HIDDEN, SessionLog
from memory_talks import filler, on_disk, refs, talk, texts
from running import parse_lines, to_bytes
from tavkit.base.errors import ignore
from tavkit.workflows.memory_logs import ingest_logs

CHAT = [
    {"user_name": "Ann", "character_name": "Mira", "chat_metadata": {}},
    {"name": "Mira", "send_date": "May 8, 2023 1:56pm", "mes": "The lamp is lit."},
    {"name": "Ann", "is_user": True, "send_date": "2023-5-8 @13h 57m 00s 0ms", "mes": "Good."},
]


def counted(output):
    return {name: count for name, count in output[0].items() if count}


def test_ingest_is_incremental_and_idempotent(memory):
    turns = talk("Ann: one", "Bo: two", "Ann: three")
    assert counted(memory("ingest", stdin=turns[:2])) == {"added": 2}
    assert counted(memory("ingest", stdin=turns)) == {"added": 1, "unchanged": 2}
    turns[0]["text"] = "uno"
    assert counted(memory("ingest", stdin=turns)) == {"updated": 1, "unchanged": 2}
    assert texts(memory("list")) == ["uno", "two", "three"]
    assert memory("search", "one") == []


def test_an_id_is_one_session_s_and_without_one_the_place_counts(memory):
    turns = [{"id": 1, "session": name, "text": name} for name in "ab"]
    turns += [{"text": text} for text in ("ok", "why", "ok", " ")]
    assert counted(memory("ingest", stdin=turns)) == {"added": 5, "blank": 1}
    more = [*turns, {"text": "ok"}]
    assert counted(memory("ingest", stdin=more)) == {"added": 1, "unchanged": 5, "blank": 1}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_people_save_it(tav, memory, encoding):
    turns = talk("林夏: 灯塔", "Bo: café")
    memory("ingest", stdin=turns)
    turns[0]["time"], turns[1]["time"] = "1 January 2026 10:00", 1767261600000
    lines = "\r\n\r\n".join(json.dumps(turn, ensure_ascii=False) for turn in turns)
    path = tav.write("对话 1.jsonl", lines.encode(encoding))
    assert counted(memory("ingest", path, env={"LC_ALL": "C"})) == {"unchanged": 2}


def test_a_bad_record_is_named_and_the_rest_are_kept(tav, memory):
    wrong = [True, 1.5, -1, 10**30, "", "\ud800\0", [], [1], ["x"], {}, {"a": None}]
    names = ["id", "session", "speaker", "time", "text", "workspace", "kind", "tags", "keys"]
    names += ["sources", "model", "boundary", "layer", "_key", "_user", "_forgotten", "_timed"]
    records = [
        {"text": f"odd {name} {n}", "kind": kind, name: value}
        for kind in ("turn", "note")
        for name in names
        for n, value in enumerate(wrong)
    ]
    stdin = to_bytes([{"text": "first"}, 7, {"id": 1}, *records]) + b'{oops\n{"text": "last"}\n'
    messages = tav.fails("memory", "ingest", "-", "missing.jsonl", stdin=stdin)
    assert (
        "stdin: line 2: must be an object" in messages and "line 3: the record has no" in messages
    )
    assert "/text: must be text, not a list" in messages and "missing.jsonl: No such" in messages
    assert {"first", "last"} <= set(texts(memory("list")))
    assert memory("search", "odd", "--all-workspaces") and memory("recall", "odd model")
    assert memory("compress", "--dry-run") and memory("status")
    assert "added" not in counted(memory("ingest", stdin=memory("export", "--all-workspaces")))


def test_a_chat_and_its_branch_share_their_messages(tav, memory):
    assert counted(memory("ingest", tav.write("Mira.jsonl", CHAT))) == {"added": 2}
    branch = [*CHAT, {"name": "Mira", "send_date": "someday", "mes": "Sleep now."}]
    done = tav.run("memory", "ingest", tav.write("Branch #1.jsonl", branch))
    assert counted(parse_lines(done.stdout)) == {"added": 1, "unchanged": 2}
    assert done.returncode == 0 and b"message 3" in done.stderr
    assert counted(memory("ingest", stdin=tav("chat", "import", "Mira.jsonl"))) == {"unchanged": 2}
    first = memory("list")[0]
    assert (first["speaker"], first["session"]) == ("Mira", "Mira")
    assert first["time"] == "2023-05-08T13:56:00.000Z"


def test_a_message_that_is_hidden_from_the_model_is_left_out(tav, memory):
    hidden = {"name": "Note", "is_system": True, "mes": "Mira is the murderer"}
    done = tav.run("memory", "ingest", tav.write("Mira.jsonl", [*CHAT, hidden]))
    assert counted(parse_lines(done.stdout)) == {"added": 2}
    assert done.returncode == 0 and b"left out: 1" in done.stderr
    assert memory("search", "murderer") == []


@pytest.mark.parametrize("way", ["--dsh", "folder", "pipe"])
def test_a_log_that_grows_is_upgraded_and_forked_adds_each_turn_once(tav, memory, way):
    def ingest():
        if way == "pipe":
            return memory("ingest", "-", stdin=tav("session", "cat", "--all"))[0]["added"]
        return memory("ingest", way if way == "--dsh" else tav.dsh)[0]["added"]

    log = SessionLog(tav.dsh, cwd=tav.cwd, version=0).turn("q1", "a1", tools=["bash"])
    SessionLog(tav.dsh, "helper", tav.cwd, subagent=True, parent=log.id).turn("errand", "done")
    assert (ingest(), ingest()) == (2, 0)
    log.upgrade(3).turn("q2", "a2")
    assert ingest() == 2
    log.fork("child").turn("q3", "a3")
    assert (ingest(), ingest()) == (2, 0)
    assert texts(memory("list")) == ["q1", "a1", "q2", "a2", "q3", "a3"]
    assert HIDDEN.lower().encode() not in on_disk(tav)


def test_dsh_turns_go_to_their_session_s_workspace(tav, memory, tmp_path):
    (tmp_path / "repo/.git").mkdir(parents=True)
    SessionLog(tav.dsh, cwd=tmp_path / "repo/src").turn("the heron question", "an answer")
    memory("ingest", "--dsh")
    assert memory("list") == []
    assert len(memory("list", cwd=tmp_path / "repo")) == 2


def test_a_log_that_was_replaced_by_a_shorter_one_is_read_again(tav, memory):
    log = SessionLog(tav.dsh, cwd=tav.cwd).turn("q1", "a1").turn("q2", "a2")
    memory("ingest", "--dsh")
    shutil.rmtree(log.path.parent)
    SessionLog(tav.dsh, cwd=tav.cwd).turn("q3", "a3")
    assert memory("ingest", "--dsh")[0]["added"] == 2


def test_a_damaged_log_gives_what_it_can_and_is_reported_once(tav, memory):
    log = SessionLog(tav.dsh, cwd=tav.cwd).turn("q1", "a1")
    with log.path.open("ab") as file:
        file.write(b"not a frame at all")
    assert "damaged" in tav.fails("memory", "ingest", "--dsh")
    memory("ingest", "--dsh")
    assert texts(memory("list")) == ["q1", "a1"]


def test_past_a_deadline_each_call_still_gets_further(tav, library):
    log = SessionLog(tav.dsh, cwd=tav.cwd)
    log.write(*(log.user(f"message {n}") for n in range(1200)))
    calls = (ingest_logs(library.memory, library.config, ignore, deadline=0) for _ in range(4))
    assert [counts["added"] for counts in calls] == [500, 500, 200, 0]


def test_export_and_ingest_round_trip_everything(tav, memory, mock, tmp_path):
    mock.configure(tav)
    memory("ingest", stdin=talk("Ann: one heron", "Bo: gone", mood={"calm": 2**70}, ref="mine"))
    [note] = memory("add", "A heron note", "--tag", "birds", "--key", "egret")
    memory(
        "ingest",
        stdin=[{"text": "ok"}, *filler(2), {"text": "ok"}, {"text": "far", "workspace": "w"}],
    )
    memory("ingest", stdin=talk("Ann: one", "Bo: gone", "Ann: a late heron")[2:])
    memory("update", note["id"], "A grey heron note")
    memory("forget", "s2")
    memory("compress")
    exported = memory("export", "--all-workspaces")
    assert {record["kind"] for record in exported} == {"turn", "note", "episode"}

    there = {"TAV_HOME": str(tmp_path / "there")}
    assert counted(memory("ingest", stdin=exported, env=there)) == {"added": len(exported)}
    assert memory("export", "--all-workspaces", env=there) == exported
    assert memory("search", "heron", env=there) == memory("search", "heron")
    assert counted(memory("ingest", stdin=exported)) == {"unchanged": len(exported)}
    episode = memory("list", "--kind", "episode")[0]
    assert refs(memory("expand", episode["id"], env=there)) == refs(memory("expand", episode["id"]))
    assert memory("ingest", stdin=talk("Ann: one", "Bo: gone")[1:], env=there)[0]["forgotten"] == 1


def test_an_old_export_does_not_undo_an_update(memory):
    [note] = memory("add", "The pump runs at dawn", "--now", "2026-01-01")
    old = memory("export")
    memory("update", note["id"], "The pump runs at dusk")
    memory("ingest", stdin=old)
    assert texts(memory("list")) == ["The pump runs at dusk"]


def test_small_logs_are_written_together(tav, library):
    for number in range(30):
        SessionLog(tav.dsh, f"session-{number}").turn(f"Question {number}", "An answer")
    library.memory.db.set_trace_callback((statements := []).append)
    assert ingest_logs(library.memory, library.config, ignore)["added"] == 60
    assert statements.count("COMMIT") == 1
    assert ingest_logs(library.memory, library.config, ignore)["added"] == 0
