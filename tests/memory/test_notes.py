import pytest

from memory_talks import on_disk, talk, texts
from running import parse_lines

SECRET = "sk-" + "a1B2c3D4" * 4


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        ("Mira keeps the lighthouse.", "mira keeps the  lighthouse", "duplicate"),
        (
            "Mira keeps the old lighthouse on the cape",
            "Mira keeps the lighthouse on the cape",
            "duplicate",
        ),
        ("The user prefers tabs over spaces", "User prefers tabs over spaces!", "duplicate"),
        ("用户喜欢喝绿茶", "用户很喜欢喝绿茶。", "duplicate"),
        ("🙂", "🙂", "duplicate"),
        ("Ann likes tea and coffee", "Ann likes coffee and tea", "duplicate"),
        ("On Tuesdays Ann swims", "Ann swims on Tuesdays", "duplicate"),
        ("Ann's favourite colour is blue", "Ann's favourite colour is green", "added"),
        (
            "The server listens on port 8080 at night",
            "The server listens on port 8081 at night",
            "added",
        ),
        (
            "Bo can eat shellfish at the harbour inn",
            "Bo can't eat shellfish at the harbour inn",
            "added",
        ),
        ("Ann can swim in the lake", "Ann CAN'T swim in the lake", "added"),
        ("Ann does like the old town library", "Ann doesnt like the old town library", "added"),
        ("Ann keeps bees in the old orchard", "Ann keeps twenty bees in the old orchard", "added"),
        ("毎朝駅前の喫茶店で新聞を読みます", "毎朝駅前の喫茶店で新聞を読みません", "added"),
        ("Ann owes Bo money", "Bo owes Ann money", "added"),
        ("The user prefers tabs over spaces", "The user prefers spaces over tabs", "added"),
        ("The project is written in C++", "The project is written in C#", "added"),
        ("用户喜欢喝绿茶", "用户不喜欢喝绿茶", "added"),
        ("用户喜欢喝绿茶", "用户喜欢喝红茶", "added"),
    ],
)
def test_a_repeat_is_a_duplicate_and_a_changed_fact_is_not(library, first, second, status):
    library.add(first)
    assert library.add(second)["status"] == status


def test_a_duplicate_is_reported_instead_of_stored(tav, memory):
    [note] = memory("add", "Mira keeps the lighthouse", "--tag", "people", "--key", "keeper")
    assert (note["status"], note["tags"], note["keys"]) == ("added", ["people"], ["keeper"])
    done = tav.run("memory", "add", "Mira keeps the lighthouse!")
    [same] = parse_lines(done.stdout)
    assert (done.returncode, same["status"], same["id"]) == (0, "duplicate", note["id"])
    assert note["id"] in done.stderr.decode() and len(memory("list")) == 1
    memory("add", "-", "--force", stdin="Mira keeps the lighthouse\n".encode("utf-16"))
    assert texts(memory("list")) == [note["text"]] * 2


def test_update_keeps_the_id_and_moves_the_index(memory):
    [note] = memory("add", "The pump runs at dawn", "--tag", "water", "--key", "well")
    [new] = memory("update", note["id"], "The pump runs at dusk", "--tag", "changed")
    assert (new["id"], new["tags"]) == (note["id"], ["water", "changed"])
    assert memory("search", "dawn") == []
    assert texts(memory("search", "dusk")) == texts(memory("search", "well")) == [new["text"]]
    memory("update", note["id"], "--replace")
    assert memory("search", "well") == memory("list", "--tag", "water") == []


def test_what_cannot_be_added_or_updated(tav, memory):
    memory("ingest", stdin=talk("Ann: hello"))
    assert "needs some text" in tav.fails("memory", "add", " \n")
    assert "is a turn" in tav.fails("memory", "update", "s1", "goodbye")
    assert "Nothing to change" in tav.fails("memory", "update", "s1")


def test_secrets_are_masked_on_every_way_in(tav, memory):
    [note] = memory("add", f"key {SECRET}", "--tag", SECRET, "--key", SECRET)
    memory("update", note["id"], f"now {SECRET}")
    extra = {"env": {"password": "hunter2-Xq", "args": [SECRET], "shell": "zsh"}}
    memory("ingest", stdin=talk(f"Ann: use {SECRET}, password: hunter2-Xq", **extra))
    assert SECRET[3:].lower().encode() not in on_disk(tav) and b"hunter2" not in on_disk(tav)
    assert memory("list", "--kind", "turn")[0]["env"]["shell"] == "zsh"
    assert texts(memory("add", SECRET, env={"TAV_MASK": "off"})) == [SECRET]
