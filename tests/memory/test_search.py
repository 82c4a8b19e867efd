"""`search`, `list`, `expand` and `rank` as commands."""

import subprocess
import sys

import pytest

from memory_talks import refs, talk, texts
from running import TAV

GARDEN = [
    *talk("Ann: The pump broke", "Bo: I will fix the pump", session="a", time="2026-01-10T09:00"),
    *talk("Ann: The pump works again", session="b", time="2026-01-10T18:00"),
    *talk("Bo: New pump ordered", session="c", time="2026-03-01T09:00"),
]


def test_a_hit_has_the_documented_fields(memory):
    memory(
        "ingest",
        stdin=[{"id": 7, "session": 2, "speaker": "Ann", "time": 1767261600, "text": "hi"}],
    )
    [hit] = memory("search", "hi")
    assert hit.pop("score") > 0 and len(hit.pop("id")) == 16
    time = "2026-01-01T10:00:00.000Z"
    assert hit == {
        "ref": 7,
        "kind": "turn",
        "text": "hi",
        "speaker": "Ann",
        "session": 2,
        "time": time,
    }


def test_two_characters_are_found_inside_a_sentence(memory):
    said = ["我们昨天去了海边的灯塔参观", "昨日は灯台を見に行きました", "어제 등대에 갔어요"]
    memory("ingest", stdin=[{"text": text, "session": text} for text in said])
    asked = [{"query": query, "n": 1} for query in ("灯塔", "灯台", "등대")]
    answers = memory("search", "--queries", "-", "-k", 1, stdin=asked, env={"LC_ALL": "C"})
    assert [texts(answer.pop("hits")) for answer in answers] == [[text] for text in said]
    assert answers == asked


@pytest.mark.parametrize(
    ("options", "found"),
    [
        (["--speaker", "bo"], {"a2", "c1"}),
        (["--since", "2026-01-10T12:00", "--kind", "turn"], {"b1", "c1"}),
        (["--until", "2026-01-10T12:00"], {"a1", "a2"}),
        (["--since", "30d", "--now", "2026-03-15"], {"c1"}),
        (["--kind", "note"], {None}),
        (["--tag", "Water", "--tag", "dawn"], {None}),
        (["--tag", "water", "--tag", "dusk"], set()),
    ],
)
def test_filters(memory, options, found):
    note = {
        "kind": "note",
        "text": "The pump runs",
        "time": "2026-02-01",
        "tags": ["water", "dawn"],
    }
    memory("ingest", stdin=[*GARDEN, note])
    assert set(refs(memory("search", "pump", *options))) == found
    assert set(refs(memory("list", *options))) == found


def test_a_missing_store_is_empty_and_stays_missing(tav, memory):
    for command in (["search", "pump"], ["recall", "pump"], ["list"], ["export"]):
        assert memory(*command) == []
    assert memory("status")[0]["turns"] == 0
    assert not tav.home.exists()


def test_a_bad_query_line_is_named_and_the_rest_are_answered(tav):
    done = tav.run("memory", "search", "--queries", "-", stdin=[{"query": 3}, {"query": "x"}])
    assert done.returncode == 2 and b"stdin: line 1" in done.stderr
    assert done.stdout == b'{"query":"x","hits":[]}\n'


def test_expand_gives_a_turn_with_those_of_its_own_session(tav, memory):
    ours, theirs = (talk(*[f"Ann: line {n}" for n in range(5)], session=name) for name in "ab")
    for pair in zip(ours, theirs, strict=True):
        memory("ingest", stdin=list(pair))
    [hit] = memory("search", "3", "-k", 1)
    assert refs(memory("expand", hit["id"], "--around", 1)) == ["b3", "b4", "b5"]
    assert refs(memory("expand", "a1")) == ["a1", "a2", "a3"]
    assert "no memory 'z9'" in tav.fails("memory", "expand", "z9")
    assert "--around" in tav.fails("memory", "expand", "a1", "--around", 10**30)


def test_a_terminal_gets_a_table_with_no_raw_controls(tav, memory):
    memory("ingest", stdin=talk("Ann\x1b[2J: pump \x1b]0;owned\x07 \u202e"))
    for command in (["search", "pump"], ["search", "pump", "--explain"], ["recall", "pump"]):
        shown = tav.on_terminal("memory", *command, env={"COLUMNS": "160"})
        assert "pump" in shown and not {"\x1b", "\x07", "\u202e"} & set(shown)
    assert "words +1.00" in tav.on_terminal("memory", "search", "pump", "--explain")


def test_a_search_imports_nothing_heavy(tav, memory):
    memory("ingest", stdin=GARDEN)
    command = [sys.executable, "-X", "importtime", TAV, "memory", "search", "pump"]
    log = subprocess.run(command, env=tav.env, cwd=tav.cwd, capture_output=True, text=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "sqlite3" in imported
    assert not imported & {"numpy", "rank_bm25", "httpx", "yaml", "onnxruntime", "zstandard"}


def test_rank_orders_any_records_with_no_store(tav, memory):
    records = [{"title": "Soup", "steps": ["boil leeks"]}, {"text": "leek and leek pie"}, "toast"]
    ranked = memory("rank", "leeks", "--all", stdin=records)
    assert [record.pop("score") > 0 for record in ranked] == [True, True, False]
    assert ranked == [records[1], records[0], {"value": "toast"}]
    assert memory("rank", "leeks", "--field", "title", stdin=records) == []
    assert memory("rank", "leeks", stdin=b"") == []
    assert not tav.home.exists()


@pytest.mark.parametrize("others", [[], [{"text": "别的事情"}]])
def test_rank_scores_a_match_above_zero_among_one_or_two(memory, others):
    [hit] = memory("rank", "灯塔", stdin=[*others, {"text": "海边的灯塔"}])
    assert hit["text"] == "海边的灯塔" and hit["score"] > 0
