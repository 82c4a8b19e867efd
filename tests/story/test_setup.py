import pytest

from card_making import card
from tavkit.workflows.stories import moves, stage, turns


def constant(text):
    return {"entries": {"0": {"uid": 0, "constant": True, "position": 0, "content": text}}}


def test_a_named_asset_is_current_and_a_file_is_copied(tav, mock, games, sent):
    mock.configure(tav)
    tav.write("lore.json", constant("Old lore."))
    tav("asset", "add", "book", "lore.json")
    tav.write("my cards/米拉.json", card(description="From a file."))
    [made] = tav("story", "new", "--card", "my cards/米拉.json", "--book", "lore")
    game = games(made["story"])
    (tav.cwd / "my cards/米拉.json").unlink()
    tav("asset", "add", "book", tav.write("lore.json", constant("New lore.")), "--force")
    turns.say(game.session, "Hello")
    assert "From a file." in sent() and "New lore." in sent()
    assert str(tav.cwd) not in str(game.session.db.execute("SELECT * FROM story_copies").fetchall())

    tav("asset", "remove", "book", "lore")
    assert "no longer among the assets" in game.fails("story", "say", "Hello")
    game("story", "set", "--unset", "books")
    turns.say(game.session, "Hello")


def test_set_changes_the_next_request(tav, mock, game, sent):
    mock.configure(tav, models=("chat", "big"))
    tav.write("sam.json", {"name": "Sam", "description": "Sam is a clerk."})
    tav.write("terse.json", {"main_prompt": "Be terse.", "temperature": 1.2, "top_p": 0.5})
    tav.write("a/lore.json", constant("Lore A."))
    tav.write("b/lore.json", constant("Lore B."))
    given = "--persona sam.json --preset terse.json --book a/lore.json --book b/lore.json"
    given += " --temperature 0.3 --max-tokens 77 --model big --set frequency_penalty=0.4"
    [shown] = game("story", "set", *given.split(), "--note", "Keep it tense.")
    assert [shown] == game("story", "set")
    turns.say(game.session, "I am {{user}}.")
    wanted = {"model": "big", "temperature": 0.3, "top_p": 0.5, "frequency_penalty": 0.4}
    assert mock.requests[0].items() >= wanted.items() and "77" in str(mock.requests[0].values())
    for text in ("Be terse.", "Sam is a clerk.", "Lore A.", "Lore B.", "tense", "I am Sam."):
        assert text in sent()

    game("story", "set", "--unset", "sampling", "--unset", "model", "--unset", "note")
    turns.say(game.session, "Again")
    assert (mock.requests[1]["model"], mock.requests[1]["temperature"]) == ("chat", 1.2)
    assert "tense" not in sent()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("--set temprature=1", "no sampler or setting"),
        ("--set top_p=high", "must be a number"),
        ("--set world_info_depth=deep", "must be a number"),
        ("--set note_depth=[]", "must be a whole number"),
        ("--context 500 --max-tokens 500", "no room"),
        ("--provider nowhere", "nowhere"),
        ("--book missing.json", "missing.json"),
    ],
)
def test_a_change_that_would_break_the_story_is_refused(game, given, cause):
    before = game.rows
    assert cause in game.fails("story", "set", *given.split())
    assert game.rows == before


def test_the_chats_own_book_belongs_to_the_floor(tav, game, sent):
    stage.add(game.session, "user", "one")
    game("story", "set", "--book", f"chat:{tav.write('diary.json', constant('Diary.'))}")
    turns.say(game.session, "two")
    assert "Diary." in sent()
    moves.rollback(game.session, "0")
    turns.say(game.session, "three")
    assert "Diary." not in sent()


def test_new_takes_the_default_assets_and_is_repeatable(tav):
    tav("asset", "add", "persona", tav.write("sam.json", {"name": "Sam"}))
    tav.write("dice.json", card(first_mes="{{user}} rolls {{roll:d1000000}}."))
    fixed = ("story", "new", "--card", "dice.json", "--seed", 4, "--now", "2026-01-01")
    [one], [two] = tav(*fixed), tav(*fixed)
    assert one["text"] == two["text"] and one["text"].startswith("Sam rolls")
    assert "needs a card" in tav.fails("story", "new")
    assert "cannot name a story" in tav.fails(*fixed, "--name", "../x")


def test_a_cards_faults_are_told_once(tav):
    tav.write("odd.json", card(character_book={"entries": [{"keys": ["a"], "content": "b"}]}))
    assert tav.run("story", "new", "--card", "odd.json").stderr.count(b"\n") == 1
    assert tav.run("story", "add", "--story", "mira-1", "Hello").stderr == b""
