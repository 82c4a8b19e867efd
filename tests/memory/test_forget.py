import sqlite3
from contextlib import closing

from dsh_logs import SessionLog
from memory_talks import filler, on_disk, refs, talk, texts
from mock_model import reply
from tavkit.recall import words
from tavkit.store import memory_writes
from tavkit.workflows.memory_status import check_store

SECRET = talk(
    "Ann: hello", "Quillon: I hid the xylophones in 龘齉 street", "Ann: fine", tags=["okapi"]
)
del SECRET[0]["tags"], SECRET[2]["tags"]
TRACES = ["xylophon", "quillon", "龘", "齉", "okapi"]


def traces(tav):
    data = on_disk(tav)
    return [trace for trace in TRACES if trace.encode() in data]


def test_forget_leaves_no_trace_in_any_file(tav, memory, mock):
    mock.configure(tav)
    tav.env |= {"TAV_EMBED_MODEL": "m", "TAV_EMBED_URL": mock.url}
    mock.default = lambda body: "Of xylophones" if "xylophon" in str(body) else "Of little"
    memory("ingest", stdin=filler(900, "a") + SECRET + filler(900, "b"))
    memory("ingest", stdin=filler(900, "c"))  # More pages split, and leave copies behind.
    memory("compress", "--max-calls", 99)
    memory("embed", "--limit", 9999)
    # While another connection is open, the log is not removed as the command ends.
    with closing(sqlite3.connect(tav.home / "store.db")) as db:
        [(vectors,)] = db.execute("SELECT count(*) FROM vectors")
        memory("add", "One more write")
        assert traces(tav) == TRACES

        gone = memory("forget", "s2")
        assert [(one["kind"], one["derived"]) for one in gone] == [
            ("turn", False),
            ("episode", True),
        ]
        assert db.execute("SELECT count(*) FROM vectors").fetchall() == [(vectors - 2,)]
        assert traces(tav) == []
    assert memory("search", "xylophones", "--words-only") == []
    assert refs(memory("expand", "s1")) == ["s1", "s3"]


def test_every_earlier_wording_of_a_note_goes_too(tav, memory):
    [note] = memory("add", "xylophones " * 2000, "--key", "okapi")
    memory("update", note["id"], "Quillon has them", "--replace")
    memory("forget", note["id"])
    assert traces(tav) == []
    assert memory("forget", note["id"]) == []  # A run that was cut short can be repeated.


def test_terms_go_even_if_another_stemmer_made_them(tav, memory, library, monkeypatch):
    monkeypatch.setattr(memory_writes, "stem", lambda word: words.stem(word) + "x")
    library.ingest(SECRET)
    memory("forget", "s2")
    assert traces(tav) == [] and check_store(library.config) == []


def test_a_later_ingest_does_not_bring_it_back(tav, memory):
    log = SessionLog(tav.dsh, cwd=tav.cwd, version=0).turn("xylophones", "yes")
    chat = tav.write("chat.jsonl", [{"name": "Ann", "mes": "more xylophones"}])
    plain = tav.write("turns.jsonl", [*SECRET, {"text": "xylophones with no id"}])
    memory("ingest", chat, plain, "--dsh")
    backup = tav.write("backup.jsonl", memory("export"))
    assert len(memory("forget", "--containing", "XYLOPHONES")) == 4

    log.upgrade(3).fork("child").turn("new", "words")
    [counts] = memory("ingest", chat, plain, backup, tav.dsh, "--dsh")
    assert counts["added"] == 2 and traces(tav) == []


def test_summaries_of_summaries_go_and_stay_away(tav, memory, mock):
    mock.configure(tav)
    tav.env["TAV_MEMORY_MAX_NOTES"] = "1"
    mock.script(reply("xylophones and pears"), reply("xylophones, pears and plums"))
    [note] = memory("add", "xylophones")
    for text in ("pears", "plums"):
        memory("add", text)
        memory("compress")
    backup = memory("export")
    assert [one["derived"] for one in memory("forget", note["id"])] == [False, True, True]
    assert memory("ingest", stdin=backup)[0]["forgotten"] == 3
    assert texts(memory("list")) == ["pears", "plums"] and traces(tav) == []


def test_a_forgotten_episode_is_not_written_again(tav, memory, mock):
    mock.configure(tav)
    memory("ingest", stdin=SECRET)
    memory("forget", memory("compress")[0]["id"])
    assert memory("compress") == [] and len(memory("list")) == 3


def test_choosing_what_to_forget(tav, memory):
    memory("ingest", stdin=SECRET + filler(2))
    assert "Name what to forget" in tav.fails("memory", "forget", "--containing", "")
    assert refs(memory("forget", "--containing", "okapi", "--dry-run")) == ["s2"]
    assert refs(memory("forget", "--session", "f")) == ["f1", "f2"]
    assert "no memory 'nope'" in tav.fails("memory", "forget", "nope", "s1")
    assert refs(memory("list")) == ["s2", "s3"]
