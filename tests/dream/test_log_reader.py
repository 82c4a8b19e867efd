"""What gets out of a dsh log, through `tav session`."""

import json
import os
import random

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from dsh_logs import HIDDEN, START, SessionLog, encode, text_blocks
from running import EXAMPLES, parse_lines
from tavkit.base import limits
from tavkit.base.errors import TavError, ignore
from tavkit.config import Config
from tavkit.dsh.logs import logs_at, project_name
from tavkit.sessions.rows import RowReader
from tavkit.workflows.sessions import model_choices

VERSIONS = range(5)


def texts(tav, *args):
    return [turn["text"] for turn in tav("session", "cat", *(args or ["--all"]))]


def read(log, **options):
    """(transcript, texts, findings), through the library."""
    findings = []
    transcript = logs_at(str(log.path))[0].transcript(findings.append, **options)
    return transcript, [message.text for message in transcript.messages()], findings


@pytest.mark.parametrize("plain", [False, True])
def test_every_generation_gives_what_was_said_and_nothing_else(tav, plain):
    for version in VERSIONS:
        log = SessionLog(tav.dsh, f"s{version}", version=version, plain=plain)
        log.turn("Ask\u2028me\x85 花园", "Answer", tools=["read", "read"]).compact()
        log.write(
            ("assistant/attempt", {"message": {"content": text_blocks(HIDDEN)}}),
            ("agent/inbox/spliced", {"inserted": [log.user(HIDDEN)[1]]}),
            ("developer/message", {"message": {"content": text_blocks(HIDDEN)}}),
            ("text-chunks", {"texts": [HIDDEN]}),
            ("user/message-of-the-future", log.user(HIDDEN)[1]),
        )
        log.turn("Again", "Done")
    turns, digests = tav("session", "cat", "--all"), tav("dream", "digest")
    assert [turn["text"] for turn in turns] == [
        "Ask\u2028me\x85 花园",
        "Answer",
        "Again",
        "Done",
    ] * 5
    assert [turn["speaker"] for turn in turns[:2]] == ["user", "assistant"]
    assert [turn.get("boundary") for turn in turns] == [None, None, "compaction", None] * 5
    assert [(digest["turns"], digest["tools"]) for digest in digests] == [(2, {"read": 2})] * 5
    assert HIDDEN not in json.dumps([turns, digests, tav("session", "list")])


def test_a_turn_has_its_time_session_and_workspace(tav):
    (tav.cwd / ".git").mkdir()
    SessionLog(tav.dsh, "session-a", tav.cwd / "src").turn("Hi", "Hello")
    SessionLog(tav.dsh, "session-b", None, start=START + 60_000).turn("Nowhere")
    first, _, homeless = tav("session", "cat", "--all")
    assert (first["session"], first["workspace"]) == ("session-a", str(tav.cwd))
    assert first["time"] == "2026-01-01T10:00:03.000Z"
    assert homeless["workspace"] == "no-cwd"


def test_only_the_newest_generation_is_read_and_turns_keep_their_ids(tav):
    log = SessionLog(tav.dsh, version=0).turn("Old", "One")
    before = tav("session", "cat", "--all")
    log.upgrade(3).turn("New", "Two")
    after = tav("session", "cat", "--all")
    assert after[:2] == before
    assert [turn["text"] for turn in after] == ["Old", "One", "New", "Two"]


@pytest.mark.parametrize("version", [5, 10])
def test_a_newer_log_is_reported_and_its_older_file_is_not_read(tav, version):
    SessionLog(tav.dsh, "future", version=4).turn("Stale").upgrade(version)
    SessionLog(tav.dsh, "sound").turn("Kept")
    done = tav.run("session", "cat", "--all")
    assert done.returncode == 2
    assert f"is a version {version} log" in done.stderr.decode()
    assert [turn["text"] for turn in parse_lines(done.stdout)] == ["Kept"]


@pytest.mark.parametrize("version", VERSIONS)
def test_a_fork_leaves_out_its_copy(tmp_path, version):
    parent = SessionLog(tmp_path, version=version).turn("Parent", "One", tools=["bash"])
    child = parent.title("Shared").fork("child").turn("Child", "Two")
    grandchild = child.fork("grandchild").turn("Grandchild", "Three", tools=["read"])
    grandchild.write(("session/end-seed", {})).turn("Resumed")
    transcript, said, _ = read(grandchild)
    assert said == ["Grandchild", "Three", "Resumed"]
    assert (transcript.turns, transcript.tools) == (2, {"read": 1})
    assert transcript.title(str) == "Shared"


@pytest.mark.parametrize("prefix", ["tool/code-dispatch", "tool/ptc-dispatch"])
def test_the_children_of_a_code_call_count_once(tmp_path, prefix):
    log = SessionLog(tmp_path).turn("Go", tools=["run_code"])
    for call, ending in (("1", "-start"), ("2", "-start"), ("2", ""), ("1", ""), ("3", "-start")):
        log.write((prefix + ending, {"name": "read", "subCallId": call, "arguments": "x" * 2000}))
    assert read(log)[0].tools == {"run_code": 1, "read": 3}


def test_subagents_are_read_only_when_asked_for(tav):
    SessionLog(tav.dsh, "helper", parent="session-1", subagent=True).turn("Task")
    assert texts(tav) == tav("session", "list") == tav("dream", "digest") == []
    assert texts(tav, "--all", "--subagents") == texts(tav, "helper") == ["Task"]


@pytest.mark.parametrize("plain", [False, True])
def test_a_log_that_is_being_written_gives_its_whole_rows_at_every_length(tmp_path, plain):
    log = SessionLog(tmp_path, plain=plain).turn("First", "One")
    start, whole = log.path.stat().st_size, log.turn("Second", "Two").path.read_bytes()
    for length in range(start, len(whole), 7):
        log.path.write_bytes(whole[:length])
        _, said, findings = read(log)
        assert len(said) >= 2 and said == ["First", "One", "Second", "Two"][: len(said)]
        assert all(finding.severity == "warning" for finding in findings)


def test_a_torn_line_and_a_torn_header_are_warnings(tav):
    log = SessionLog(tav.dsh, plain=True).turn("Kept")
    log.append(b'{"type":"user/message","seq":9')
    os.truncate(SessionLog(tav.dsh, "cut").path, 20)
    os.truncate(SessionLog(tav.dsh, "unwritten").path, 0)
    done = tav.run("session", "cat", "--all")
    assert (done.returncode, len(parse_lines(done.stdout))) == (0, 1)
    assert b"line 7: the last line is cut off" in done.stderr
    assert b"ends within its header" in done.stderr and b"unwritten" not in done.stderr


@pytest.mark.parametrize("filler", [0, 300_000])
def test_damage_is_reported_and_what_stands_before_it_is_kept(tav, filler):
    log = SessionLog(tav.dsh, "bad").turn("First", "One", tools=["read"], result="x" * filler)
    data = bytearray(log.turn("Second", "Two").turn("Lost", "Lost").path.read_bytes())
    data[-2] ^= 0xFF
    log.path.write_bytes(data)
    SessionLog(tav.dsh, "sound").turn("Other")
    done = tav.run("session", "cat", "bad", "sound")
    assert done.returncode == 2 and f"{log.path}: is damaged" in done.stderr.decode()
    said = [turn["text"] for turn in parse_lines(done.stdout)]
    assert said == ["First", "One", "Second", "Two", "Other"]
    assert [one["id"] for one in parse_lines(tav.run("dream", "digest").stdout)] == ["sound"]


def test_a_bad_row_costs_only_itself(tmp_path):
    log = SessionLog(tmp_path, plain=True).turn("Before")
    log.append(b'not json\n\n[1]\n{"type":"user/message","data":{"content":3}}\n').turn("After")
    _, said, findings = read(log)
    assert said == ["Before", "After"]
    assert [finding.pointer for finding in findings] == ["line 7", "line 9", "line 10"]


def with_each_value_replaced(value, wrong):
    yield wrong
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            for changed in with_each_value_replaced(value[key], wrong):
                copy = value.copy()
                copy[key] = changed
                yield copy


@pytest.mark.parametrize("wrong", [None, True, -1, 1e300, "\ud83d/\0", [[]], {"a": {}}], ids=ascii)
def test_a_field_of_any_wrong_type_is_at_worst_a_finding(tav, wrong):
    log = SessionLog(tav.cwd).turn("Hi", "Hello", tools=["read"]).title("Hi").compact()
    variants = list(with_each_value_replaced([log.header, *log.rows], wrong))[1:]
    for number, rows in enumerate(variants):
        SessionLog(tav.dsh, f"s{number}", plain=True).path.write_bytes(encode(rows))
    for command in (("dream", "digest"), ("session", "cat")):
        done = tav.run(*command, "--all")
        assert b"was stopped" not in done.stderr
        assert len(parse_lines(done.stdout)) > len(variants) / 2


def test_rows_in_another_layout_read_the_same(tmp_path):
    log = SessionLog(tmp_path, plain=True).turn("Q" * 2000, "A" * 2000, tools=["read"])
    rows = [log.header, *log.rows]
    for options in ({"sort_keys": True}, {"sort_keys": True, "separators": (",", ":")}, {}):
        lines = "".join(json.dumps(row, **options) + "\r\n" for row in rows)
        log.path.write_bytes(lines.encode("utf-8-sig"))
        transcript, said, findings = read(log)
        assert (said, transcript.tools, findings) == (["Q" * 2000, "A" * 2000], {"read": 1}, [])


def test_text_that_looks_like_a_row_or_its_bulk_stays_text(tmp_path):
    decoy = encode([{"type": "user/message", "data": SessionLog(tmp_path, "d").user(HIDDEN)[1]}])
    answer = '"}]}},"stream":[' * 200
    log = SessionLog(tmp_path).turn("Half \ud83d", answer, tools=["read"], result=decoy.decode())
    assert read(log)[1] == ["Half \ufffd", answer]


@given(st.lists(st.integers(1, 90), min_size=1), st.lists(st.sampled_from(["a/b", "c", "a/bc"])))
def test_rows_do_not_depend_on_where_chunks_end(sizes, types):
    rows = [{"type": kind, "seq": seq, "data": "é" * 9 * seq} for seq, kind in enumerate(types)]
    data, chunks, reader = encode(rows), [], RowReader({"a/b"})
    while data:
        size = sizes[len(chunks) % len(sizes)]
        chunks, data = [*chunks, data[:size]], data[size:]
    found = list(reader.parse(reader.sift(chunks), pytest.fail))
    assert found == [(row["seq"] + 1, row) for row in rows if row["type"] == "a/b"]


def test_only_a_row_that_is_wanted_has_a_limit(tmp_path):
    huge = "x" * (limits.LOG_ROW_BYTES + 2**20)
    log = SessionLog(tmp_path).turn("Hi", "Hello", tools=["read"], result=huge)
    assert read(log)[1] == ["Hi", "Hello"]
    with pytest.raises(TavError, match="over the limit of 32 MB"):
        read(log.turn(huge))


def test_large_runs_on_several_cores_keep_order_and_findings(tav):
    noise = random.Random(1).randbytes(2_500_000).hex()
    for number in range(6):
        log = SessionLog(tav.dsh, f"s{number}", start=START + number * 60_000)
        for _ in range(2 * (number == 3)):
            log.turn("Large", "Log", tools=["read"], result=noise)
        log.turn(f"Question {number}").append(b"bad row\n" * (number in (1, 3)))
        if number == 3:
            large = log
    shared, alone = (tav.run("dream", "digest", *how) for how in (["--all"], ["--max-sessions", 9]))
    assert [one["id"] for one in parse_lines(shared.stdout)] == [f"s{n}" for n in range(5, -1, -1)]
    assert (shared.stdout, shared.stderr) == (alone.stdout, alone.stderr)
    assert shared.stderr.count(b"the row is damaged") == 2
    large.path.write_bytes(large.path.read_bytes() + b"no frame")
    done = tav.run("session", "cat", "s3")
    assert len(parse_lines(done.stdout)) == 5 and f"{large.path}: is damaged" in str(done.stderr)


def test_logs_are_never_written_to(tav):
    SessionLog(tav.dsh).turn("Hi", "Hello").append(b"torn" * 99, keep=0.5)

    def state():
        return {path: path.stat().st_mtime_ns for path in [tav.dsh, *tav.dsh.rglob("*")]}

    before = state()
    for command in ("session list", "session cat --all", "dream digest --new", "dream health"):
        assert tav(*command.split())
    assert state() == before


def test_the_compressed_file_wins_a_tie(tav):
    log = SessionLog(tav.dsh, plain=True).turn("Plain")
    packed = zstandard.compress(log.path.read_bytes().replace(b"Plain", b"Packed"))
    log.path.with_name(log.path.name + ".zstd").write_bytes(packed)
    assert texts(tav) == ["Packed"]


def test_injected_text_is_gathered_only_when_watched_for(tmp_path):
    log = SessionLog(tmp_path).turn(f"Mine: {HIDDEN}")
    assert read(log)[0].recalled == []
    assert read(log, watch=HIDDEN)[0].recalled == [(3, HIDDEN)]


def test_model_choices_are_each_sessions_last(tmp_path):
    log = SessionLog(tmp_path).use("p", "big", "low").turn("One").use("q", "small").turn("Two")
    log.use("p", "big", "max").turn("Three").fork("child")
    choices = model_choices(Config({"DSH_HOME": str(tmp_path), "TAV_HOME": str(tmp_path)}), ignore)
    assert [choice[1:] for choice in choices] == [("q", "small", None), ("p", "big", "max")]


def test_project_folders_are_named_as_dsh_names_them():
    assert project_name("/home/user/project") == "--home-user-project--"
    assert project_name("/home/user/笔记 notes") == "--home-user-~7B14~8BB0~0020notes--"


def test_the_example_logs_are_read(tav):
    sessions = tav("session", "list", "--sessions-dir", EXAMPLES / "dsh" / "sessions")
    assert sorted(session["version"] for session in sessions) == [0, 3, 4]
    assert "Irrigation for the top beds" in [session["title"] for session in sessions]
