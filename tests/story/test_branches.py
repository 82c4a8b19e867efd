import pytest

from card_making import card
from tavkit.base.errors import TavError
from tavkit.workflows.stories import facts, keeping, moves, reading, stage, turns

HELLO = "Mind the steps, User."


def play(game, *texts):
    roles = ("user", "assistant")
    return [stage.add(game.session, roles[n % 2], text)["id"] for n, text in enumerate(texts)]


def test_greetings_are_siblings_on_floor_0(tav, games):
    [made] = tav("story", "new", "--card", "mira.json", "--greeting", 2)
    assert made.items() >= {"story": "mira-1", "floor": 0, "swipe": "2/2"}.items()
    game = games("mira-1")
    assert game.texts == ["Tea first."]
    [moved] = game("story", "swipe")
    assert (moved["text"], moved["swipe"]) == (HELLO, "1/2")
    assert "has 2 greetings" in tav.fails("story", "new", "--card", "mira.json", "--greeting", 3)
    assert [row["story"] for row in tav("story", "list")] == ["mira-1"]


def test_a_card_without_a_greeting_sends_nothing_for_it(tav, mock, games):
    mock.configure(tav)
    turns.say(games(card(first_mes="")).session, "Anyone?")
    assert [one["role"] for one in mock.requests[0]["messages"] if one["role"] != "system"] == [
        "user"
    ]


def test_add_and_show(game):
    [added] = game("story", "add", "--role", "user", "I am {{user}}.")
    assert (added["floor"], added["text"]) == (1, "I am User.")
    game("story", "add", "--role", "system", stdin="\ufeff灯塔\r\nNight falls.\r\n".encode("utf-8"))
    shown = game("story", "show", env={"LC_ALL": "C"})
    assert [(one["floor"], one["role"], one["mes"]) for one in shown] == [
        (0, "assistant", HELLO),
        (1, "user", "I am User."),
        (2, "system", "灯塔\nNight falls."),
    ]
    assert shown[1]["id"] == added["id"]
    assert game("story", "show", "-n", 1) == shown[2:]
    assert "the text is empty" in game.fails("story", "add", " ")


def test_rollback_undoes_the_later_facts_and_checkout_restores_them(game):
    play(game, "one")
    game("memory", "add", "The cellar floods in March.")
    *_, head = play(game, "two", "three")
    game("memory", "add", "Aldo owes Mira a favour.")
    game("world", "add", "The bridge is out.")
    game("story", "set", "--var", "gold=3")

    [moved] = game("story", "rollback", "--to", 1)
    assert (moved["floor"], moved["old_head"]) == (1, head)
    assert (game.texts, game.facts) == ([HELLO, "one"], [])
    assert (game.notes, game.variables["local"]) == (["The cellar floods in March."], {})
    assert game("memory", "search", "Aldo") == []

    game("story", "checkout", head)
    assert (game.facts, game.variables["local"]) == (["The bridge is out."], {"gold": 3})
    assert [hit["kind"] for hit in game("memory", "search", "Aldo")] == ["note"]


def test_moves_copy_and_delete_nothing(game):
    first, *_ = play(game, "one", "two")
    game.note("The cellar floods.")
    before = game.rows
    moves.rollback(game.session, "0")
    moves.checkout(game.session, first)
    moves.fork(game.session)
    assert game.rows | {"stories": None} == before | {"stories": None}


@pytest.mark.parametrize("ref", ["7", "-9", "f999", "x", "", "f" + "9" * 30, "1.5"])
def test_a_floor_that_is_not_there(game, ref):
    with pytest.raises(TavError, match="has no floor"):
        moves.rollback(game.session, ref)


def test_rollback_stays_on_the_line(game):
    [side] = play(game, "one")
    moves.rollback(game.session, "0")
    play(game, "other")
    with pytest.raises(TavError, match="another branch"):
        moves.rollback(game.session, side)


def test_swipe_goes_round_and_up_to_the_newest_floor(game):
    play(game, "one", "first reply", "go on")
    turns.edit(game.session, "2", "second reply")
    assert moves.swipe(game.session, "next")["swipe"] == "1/2"
    assert game.texts[2:] == ["first reply", "go on"]
    assert moves.swipe(game.session, "2/2", "2")["text"] == "second reply"
    assert moves.swipe(game.session, "prev")["swipe"] == "1/2"
    with pytest.raises(TavError, match="up to 2"):
        moves.swipe(game.session, "3", "2")


def test_a_fork_shares_the_past_and_nothing_later(game):
    play(game, "one")
    game.note("Shared secret about gulls.")
    [made] = game("story", "fork", "--name", "what-if")
    fork = game.other(made["story"])
    game.note("Parent keeps bees.")
    facts.change(fork.session, "add", "Only the fork has snow.")
    [later] = play(game, "parent goes on")
    assert (fork.notes, fork.texts) == (["Shared secret about gulls."], [HELLO, "one"])
    assert (game.facts, fork.facts) == ([], ["Only the fork has snow."])
    assert "has no floor" in fork.fails("story", "checkout", later)
    assert "already a story" in game.fails("story", "fork", "--name", "what-if")


def test_stories_and_workspaces_are_isolated(tav, games):
    one, two = games(), games()
    one.note("The cellar floods.")
    [floor] = play(one, "cellar")
    assert two("memory", "search", "cellar") == tav("memory", "search", "cellar") == []
    with pytest.raises(TavError, match="has no floor"):
        moves.checkout(two.session, floor)


def test_remove_deletes_only_what_no_head_reaches(tav, game):
    play(game, "shared")
    game.note("Shared secret about gulls.")
    fork = game.other(moves.fork(game.session)["story"])
    turns.say(game.session, "only the parent's zebra")
    game.note("Parent keeps bees.")

    assert game("story", "remove") == [{"story": game.id, "removed_floors": 3}]
    assert (fork.texts, fork.notes) == ([HELLO, "shared"], ["Shared secret about gulls."])
    assert "zebra" not in str(fork.rows) and "bees" not in str(fork.rows)
    turns.say(fork.session, "still here")
    assert "there is no story" in game.fails("story", "show")

    keeping.remove(fork.session)
    assert not any(fork.rows.values())
    assert not fork.session.db.execute("SELECT * FROM story_copies").fetchall()
    assert not list((tav.home / "stories").iterdir())


def test_a_session_does_not_follow_its_name_to_another_story(games):
    old = games()
    keeping.remove(old.session)
    assert games().id == old.id
    with pytest.raises(TavError, match="was removed"):
        play(old, "lost")


def test_tree_lists_every_floor_after_its_parent(game):
    play(game, "one", "first")
    turns.edit(game.session, None, "second")
    rows = game("story", "tree")
    assert [(row["text"], row["swipe"], row["current"]) for row in rows] == [
        ("Tea first.", "2/2", False),
        (HELLO, "1/2", True),
        ("one", "1/1", True),
        ("first", "1/2", False),
        ("second", "2/2", True),
    ]
    assert rows[3]["parent"] == rows[4]["parent"] == rows[2]["id"]
    assert rows[-1]["heads"] == [game.id]


def test_a_new_story_starts_from_a_copy_of_the_initial_state(tav, games):
    tav("memory", "add", "--initial", "mira.json", "Mira fears deep water.")
    tav("world", "update", "--initial", "mira.json", "coast.2", "The lamp is electric.")
    game = games()
    tav("world", "add", "--initial", "mira.json", "Added too late.")
    assert (game.notes, game.facts) == (["Mira fears deep water."], ["The lamp is electric."])
    moves.swipe(game.session)
    turns.edit(game.session, "0", "Another greeting.")
    assert (game.notes, game.facts) == (["Mira fears deep water."], ["The lamp is electric."])
    assert facts.change(game.session, "add", "Snow.")["id"] == "w2"
    assert len(tav("world", "list", "--initial", "mira.json")) == 2
    assert [row["story"] for row in reading.listed(game.config)] == [game.id]


def test_the_story_comes_from_the_environment(tav, game):
    assert tav("story", "show", env={"TAV_STORY": game.id})[0]["mes"] == HELLO
    assert "No story" in tav.fails("story", "show")


def test_reading_makes_no_store(tav):
    assert tav("story", "list") == []
    assert "there is no story 'x'" in tav.fails("story", "tree", "--story", "x")
    assert not tav.home.exists()
