"""A story's memory is what its head's ancestors wrote."""

import random

import pytest

from memory_talks import on_disk, texts
from running import EXAMPLES
from tavkit.recall.items import Scope
from tavkit.store.memory import Memory
from tavkit.workflows.memory_transfer import load

WORDS = [f"w{n}" for n in range(12)]


@pytest.fixture
def story(tav):
    tav.env["TAV_STORY"] = tav("story", "new", "--card", EXAMPLES / "mira.png")[0]["story"]
    return lambda *args: tav("story", *args)


@pytest.mark.parametrize("seed", range(3))
def test_other_branches_affect_neither_hits_nor_statistics(library, seed):
    dice, db = random.Random(seed), library.memory.db
    records = [
        {
            "id": n,
            "layer": n,
            "kind": dice.choices(["turn", "note"], [9, 1])[0],
            "speaker": dice.choice(["Ann", "Bo", f"Cy{n % 9}"]),
            "time": f"2026-{dice.randint(1, 5):02}-01",
            "text": " ".join(dice.sample(WORDS, 3)) + dice.choice(".?"),
        }
        for n in range(1, 1500)
    ]
    ancestors = [record for record in records if dice.random() < 0.4]
    load(db, "tree", records)
    load(db, "line", ancestors)
    layers = [record["layer"] for record in ancestors]
    for _ in range(15):
        query = " ".join(dice.sample([*WORDS, "Ann", "Cy3", "in March"], 4))
        found = []
        for tree in ("tree", "line"):
            library.memory = Memory(db, Scope(story=tree), layers)
            found.append(library.search(query))
        assert found[0] == found[1] != []


def test_a_rollback_undoes_an_update_and_a_checkout_brings_it_back(memory, story):
    [first] = story("add", "--role", "user", "Hello")
    [note] = memory("add", "The cellar door is locked")
    [second] = story("add", "--role", "user", "I pick the lock")
    memory("update", note["id"], "The cellar door is open")
    assert texts(memory("search", "cellar", "--kind", "note")) == ["The cellar door is open"]
    story("rollback", "--to", first["floor"])
    assert texts(memory("search", "cellar", "--kind", "note")) == ["The cellar door is locked"]
    story("checkout", second["id"])
    assert texts(memory("list", "--kind", "note")) == ["The cellar door is open"]


def test_status_names_the_story(tav, memory, story):
    assert memory("status")[0]["story"] == tav.env["TAV_STORY"]


def test_a_story_masks_credentials_and_keeps_its_plot(memory, story):
    [note] = memory("add", "The password is swordfish42, and the key ghp_" + "a1B2" * 9)
    assert note["text"] == "The password is swordfish42, and the key [masked·github-token]"


def test_forget_reaches_old_wordings_other_branches_and_floors(tav, memory, story):
    [note] = memory("add", "The zanzibar ledger is hidden")
    memory("update", note["id"], "The ledger is burnt")
    story("add", "--role", "user", "Meet me in Zanzibar")
    story("rollback", "--to", 0)
    assert b"zanzibar" in on_disk(tav)
    assert len(memory("forget", "--containing", "zanzibar")) == 2
    assert b"zanzibar" not in on_disk(tav) and len(story("tree")) >= 2


def test_forget_takes_the_requests_that_quoted_a_note(tav, memory, story, mock):
    mock.configure(tav)
    [note] = memory("add", "The zanzibar ledger is under the stairs")
    story("say", "Where is the ledger?")
    assert "zanzibar" in str(story("request"))
    memory("forget", note["id"])
    assert b"zanzibar" not in tav.run("story", "request").stdout + on_disk(tav)


def test_forget_leaves_a_fork_s_own_notes(memory, story):
    [fork] = story("fork")
    memory("add", "A heron of the fork", "--story", fork["story"])
    memory("add", "Some other heron")
    memory("forget", "--containing", "heron")
    assert texts(memory("list", "--kind", "note", "--story", fork["story"])) == [
        "A heron of the fork"
    ]
