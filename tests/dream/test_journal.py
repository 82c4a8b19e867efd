"""save, journal, recall and health."""

import json
import re
import resource

import pytest

from dsh_logs import SessionLog
from made_up_secrets import Maker
from running import parse_lines
from tavkit.dream.lessons import rewordings, top_lessons

THEIRS = {
    "id": "dream-mfg1k2x0-a1b2c3",
    "at": "2026-09-12T08:00:00.000Z",
    "reflection": "今天反复调试数据库迁移。",
    "lessons": ["迁移前先备份"],
    "mood": "疲惫",
}


def save(tav, reflection, *lessons, **fields):
    dream = {"reflection": reflection, "lessons": [*lessons] or ["Go on"], **fields}
    return tav("dream", "save", "-", stdin=dream)[0]


def reflections(records):
    return [record["reflection"] for record in records]


@pytest.fixture
def journal(tav):
    (tav.dsh / ".dsh-dream").mkdir()
    return tav.dsh / ".dsh-dream" / "dreams.jsonl"


def test_a_saved_dream_is_a_line_that_dsh_dream_reads(tav):
    options = ["--reflection", " Slow day. ", "--lesson", " Rest ", "--now", "2026-01-01"]
    [entry] = tav("dream", "save", *options)
    path = tav.dsh / ".dsh-dream" / "dreams.jsonl"
    assert parse_lines(path.read_bytes()) == [entry] and path.stat().st_mode & 0o777 == 0o600
    assert int(re.fullmatch(r"dream-(\w+)-[0-9a-z]{6}", entry.pop("id"))[1], 36) == 1767225600000
    assert entry == {
        "at": "2026-01-01T00:00:00.000Z",
        "reflection": "Slow day.",
        "lessons": ["Rest"],
        "mood": "平静",
        "workspace": str(tav.cwd),
        "covers": {},
    }


def test_a_dry_run_writes_nothing_and_a_seed_repeats_it(tav):
    options = ["--reflection", "R", "--lesson", "L", "--dry-run", "--seed", 1, "--now", 1e9]
    assert tav("dream", "save", *options) == tav("dream", "save", *options) != []
    assert not list(tav.dsh.iterdir())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"reflection": " "}, "needs a reflection"),
        ({"lessons": [" "]}, "1 to 5 lessons, not 0"),
        ({"lessons": list("abcdef")}, "1 to 5 lessons, not 6"),
        ({"lessons": "one"}, "/lessons: must be a list"),
        ({"lessons": [1]}, "/lessons/0: must be text"),
        ({"mood": 3}, "/mood: must be text"),
        ({"covers": {"s": {"messages": "2"}}}, "/covers/s/messages: must be a whole number"),
        ({"workspace": "/a\0"}, "/workspace: holds a character"),
        ({"workspace": "/a\ud83d"}, "/workspace: holds a character"),
    ],
    ids=ascii,
)
def test_a_bad_dream_is_refused_and_the_next_is_saved(tav, journal, change, message):
    good = {"reflection": "Good", "lessons": ["L"]}
    errors = tav.fails("dream", "save", stdin=[good | change, good])
    assert "stdin: line 1" in errors and message in errors
    assert reflections(parse_lines(journal.read_bytes())) == ["Good"]


def test_an_empty_stream_saves_nothing(tav):
    assert tav("dream", "save", "-") == [] and not list(tav.dsh.iterdir())


def test_a_dream_of_the_same_sessions_is_saved_once(tav, journal):
    covers = {"s": {"messages": 2, "log": "v3:9"}}
    assert save(tav, "R", covers=covers) == save(tav, "R", covers=covers)
    assert len(journal.read_bytes().splitlines()) == 1


def test_dsh_dreams_journal_is_read_and_only_added_to(tav, journal):
    secret = Maker(1).secrets()["github"][0]
    odd = {"reflection": secret, "lessons": "none", "mood": 4, "covers": [1], "workspace": 5}
    before = f'\ufeff{json.dumps(THEIRS)}\r\n\n{json.dumps(odd)}\n[]\n{{"reflection": "to'.encode()
    journal.write_bytes(before)
    save(tav, "Ours")
    assert journal.read_bytes().startswith(before + b"\n")
    done = tav.run("dream", "journal")
    shown = parse_lines(done.stdout)
    assert reflections(shown) == ["Ours", "[masked·github-token]", THEIRS["reflection"]]
    assert shown[2].items() >= THEIRS.items()
    assert done.returncode == 0 and done.stderr.count(b"is not a dream") == 2


def test_a_journal_in_utf16_is_read_and_not_spoiled(tav, journal):
    journal.write_text(json.dumps(THEIRS) + "\n", "utf-16")
    assert reflections(tav("dream", "journal")) == [THEIRS["reflection"]]
    assert "is not UTF-8" in tav.fails("dream", "save", "--reflection", "R", "--lesson", "L")


def test_a_full_disk_leaves_no_half_line(tav, journal):
    save(tav, "First")
    before = journal.read_bytes()
    errors = tav.fails(
        *("dream", "save", "--reflection", "R" * 999, "--lesson", "L"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 50,) * 2),
        env={"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert str(journal) in errors and journal.read_bytes() == before


def test_saves_at_once_all_land(tav, journal):
    saving = [tav.start("dream", "save", "--reflection", n, "--lesson", "L") for n in range(8)]
    for process in saving:
        process.communicate()
    assert sorted(reflections(parse_lines(journal.read_bytes()))) == list("01234567")


def test_the_journal_is_of_one_workspace_and_says_when_others_have_more(tav):
    save(tav, "Elsewhere", workspace="other")
    done = tav.run("dream", "journal")
    assert (done.returncode, done.stdout) == (0, b"") and b"--all-workspaces" in done.stderr
    save(tav, "Here")
    assert reflections(tav("dream", "journal")) == ["Here"]
    assert reflections(tav("dream", "recall", "elsewhere", "--workspace", "other")) == ["Elsewhere"]
    assert reflections(tav("dream", "journal", "--all-workspaces")) == ["Here", "Elsewhere"]
    assert reflections(tav("dream", "journal", "--all-workspaces", "-n", 1)) == ["Here"]


def test_statistics(tav):
    save(tav, "1", "Run the tests before committing", "Rest", mood="tired")
    save(tav, "2", "Always run tests before you commit.", mood="glad")
    save(tav, "3", "Drink tea", mood="tired")
    [stats] = tav("dream", "journal", "--stats")
    assert (stats["count"], stats["moods"]) == (3, {"tired": 2, "glad": 1})
    assert [(top["lesson"], top["count"]) for top in stats["top_lessons"]] == [
        ("Always run tests before you commit.", 2),
        ("Drink tea", 1),
        ("Rest", 1),
    ]
    shown = tav.on_terminal("dream", "journal", "--stats")
    assert "tired ×2, glad ×1" in shown and "2× Always run" in shown


def test_recall_ranks_english_and_chinese(tav, journal):
    journal.write_text(json.dumps(THEIRS) + "\n")
    save(tav, "The flaky tests failed again.", "Quarantine a flaky test")
    save(tav, "Wrote tests for PostgreSQL.")
    found = tav("dream", "recall", "why is this test flaky?")
    assert [text[:5] for text in reflections(found)] == ["The f", "Wrote"]
    assert found[0]["score"] > found[1]["score"] > 0
    assert reflections(tav("dream", "recall", "数据库怎么备份")) == [THEIRS["reflection"]]
    assert len(tav("dream", "recall", "gres")) == len(tav("dream", "recall", "test", "-k", 1)) == 1
    assert tav("dream", "recall", "zebra") == []


def test_the_journals_folder_can_be_named(tav):
    tav("dream", "save", "--reflection", "R", "--lesson", "L", "--journal-dir", "my dreams")
    assert tav("dream", "journal") == []
    assert tav("dream", "journal", env={"TAV_JOURNAL_DIR": str(tav.cwd / "my dreams")})


def test_health(tav):
    SessionLog(tav.dsh, "a", version=0).turn("Hi")
    save(tav, "R", covers=tav("dream", "digest")[0]["covers"])
    log = SessionLog(tav.dsh, "b").turn("Hi")
    [state] = tav("dream", "health")
    wanted = {"ok": True, "versions": {"v0": 1, "v3": 1}, "new_sessions": 1, "dreams": 1}
    assert state.items() >= wanted.items()
    log.upgrade(5)
    done = tav.run("dream", "health")
    assert done.returncode == 1 and json.loads(done.stdout)["findings"][0]["file"] == str(log.path)
    assert "is a version 5 log" in tav.on_terminal("dream", "health")


@pytest.mark.parametrize(
    "pair",
    [
        ("Run the tests before committing", "Before you commit, always run tests."),
        ("Use pnpm, not npm", "Prefer pnpm over npm"),
        ("Never push directly to main", "Avoid pushing directly to the main branch"),
        ("Keep answers short", "Keep your replies brief"),
        ("Use metric units", "use METRIC units!"),
        ("提交前先运行测试", "在提交代码前务必运行测试"),
        ("先跑测试再提交", "提交前先跑测试"),
    ],
)
def test_rewordings_count_together(pair):
    assert rewordings(pair) == [list(pair)]


@pytest.mark.parametrize(
    "pair",
    [
        ("Push to main", "Never push to main"),
        ("Use tabs, not spaces", "Use spaces, not tabs"),
        ("Run tests before committing", "Run tests after committing"),
        ("Run tests before committing", "Commit before running tests"),
        ("Use Python 3.11", "Use Python 3.12"),
        ("Use C++", "Use C#"),
        ("Use pnpm", "Use pnpm workspaces"),
        ("Install web app packages with npm only", "Install web app packages with pnpm only"),
        ("请始终用中文回答用户的问题", "请始终用英文回答用户的问题"),
        ("要用 npm", "不要用 npm"),
        ("提交前先跑测试", "跑测试前先提交"),
        ("!", "?"),
    ],
)
def test_different_lessons_stay_apart(pair):
    assert len(rewordings(pair)) == 2


def test_a_dream_counts_once_for_a_lesson():
    dreams = [{"lessons": ["Run tests", "Always run the tests"]}]
    assert top_lessons(dreams, 10) == [{"lesson": "Run tests", "count": 1}]
