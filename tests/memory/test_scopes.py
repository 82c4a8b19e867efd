"""User, agent, workspace and story are hard walls."""

import pytest

from memory_talks import refs, talk, texts
from running import EXAMPLES

OURS = talk("Ann: The heron nests by the mill", "Bo: A mill wheel", "Ann: One more heron")
THEIRS = talk(*[f"Cy: heron trespasser {n}" for n in range(30)], time="2026-02-01")


@pytest.fixture(params=["--user", "--agent", "--workspace", "--story"])
def walls(request, tav):
    """The options of two scopes."""
    if request.param != "--story":
        return [request.param, "ours"], [request.param, "theirs"]
    made = (tav("story", "new", "--card", EXAMPLES / "mira.png") for _ in "ab")
    return [["--story", story["story"]] for [story] in made]


def test_nothing_crosses_not_even_statistics(tav, memory, walls):
    ours, theirs = walls
    memory("ingest", *ours, stdin=OURS)
    reads = [
        ["search", "Cy heron mill February 2026", "--explain"],
        ["recall", "heron"],
        ["export"],
    ]
    before = [memory(*read, *ours) for read in reads]

    assert memory("ingest", *theirs, stdin=THEIRS)[0]["added"] == 30  # Their ids are ours too.
    [note] = memory("add", "The heron is a trespasser", *theirs)
    assert [memory(*read, *ours) for read in reads] == before
    assert memory("list") == []
    for command in (["expand"], ["update", "--tag", "x"], ["forget"]):
        assert "has no memory" in tav.fails("memory", *command, note["id"], *ours)
    assert memory("add", note["text"], *ours)[0]["status"] == "added"

    memory("forget", "--all", *ours)
    assert memory("list", *ours) == []
    assert len(memory("search", "trespasser", "-k", 99, *theirs)) == 31
    assert memory("ingest", *theirs, stdin=THEIRS)[0]["unchanged"] == 30


def test_a_model_is_never_sent_two_scopes_at_once(tav, memory, mock, walls):
    mock.configure(tav)
    for scope, turns in zip(walls, (OURS, THEIRS), strict=True):
        memory("ingest", *scope, stdin=turns)
    mock.default = lambda body: "about " + ("them" if "trespasser" in str(body) else "us")
    memory("compress")
    memory("embed", env={"TAV_EMBED_MODEL": "m", "TAV_EMBED_URL": mock.url})
    held = [("mill wheel" in str(body), "trespasser" in str(body)) for body in mock.requests]
    assert held.count((True, False)) == held.count((False, True)) == 2 and (True, True) not in held
    assert set(texts(memory("list", "--kind", "episode", *walls[0]))) == {"about us"}


def test_all_workspaces_is_offered_and_stays_with_one_user(tav, memory):
    memory("ingest", "--workspace", "mill", stdin=OURS)
    memory("ingest", "--workspace", "road", stdin=talk("Bo: a wheel came off", session="r"))
    memory("ingest", "--workspace", "mill", "--user", "cy", stdin=THEIRS)
    done = tav.run("memory", "search", "heron")
    assert (done.returncode, done.stdout) == (0, b"") and b"--all-workspaces" in done.stderr
    hits = memory("search", "mill wheel trespasser", "--all-workspaces")
    assert refs(hits)[0] == "s2" and {hit["workspace"] for hit in hits} == {"mill", "road"}
    assert "trespasser" not in str(hits)


def test_a_record_cannot_pick_another_user_than_the_one_named(memory):
    memory("ingest", "--user", "ann", stdin=[{"text": "planted", "_user": "bo"}])
    assert memory("list", "--user", "bo") == [] and memory("list", "--user", "ann")


def test_an_option_beats_the_environment_which_beats_the_file(tav, memory):
    tav.home.mkdir()
    (tav.home / "config.yaml").write_text("user: filed\n")
    memory("add", "one")
    memory("add", "two", env={"TAV_USER": "set"})
    memory("add", "three", "--user", "given", env={"TAV_USER": "set"})
    listed = [texts(memory("list", "--user", user)) for user in ("filed", "set", "given")]
    assert listed == [["one"], ["two"], ["three"]]
