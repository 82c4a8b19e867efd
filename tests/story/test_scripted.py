"""Cards that are programs: their variables belong to floors like everything else."""

import pytest

from card_making import book, card, entry
from mock_model import dropped
from tavkit.base.errors import TavError
from tavkit.workflows.stories import chats, moves, reading, stage, turns
from tavkit.workflows.story_scene import scene_of

INIT = entry(comment="[InitVar]", content="hp: 10", enabled=False)
STATUS = entry(constant=True, content="HP <%- getvar('stat_data.hp') %>.<% incvar('prompts') %>")
HIDE = {"findRegex": "/<UpdateVariable>.*<\\/UpdateVariable>/gs", "replaceString": ""}
HIDE |= {"placement": [2], "promptOnly": True, "markdownOnly": True}
HIT = "Ouch. <UpdateVariable>_.add('hp', -3);</UpdateVariable>"


@pytest.fixture
def game(tav, mock, games):
    mock.configure(tav)
    more = {"alternate_greetings": [HIT], "extensions": {"regex_scripts": [HIDE]}}
    return games(card(character_book=book(INIT, STATUS), **more))


def hp(game):
    return game.variables["message"]["stat_data"]["hp"]


def test_each_greeting_has_its_own_start(game):
    assert hp(game) == 10
    moves.swipe(game.session)
    assert hp(game) == 7
    turns.edit(game.session, "0", "Hello again.")
    assert hp(game) == 10


def test_an_update_runs_once_and_follows_the_branch(mock, game, sent):
    mock.script(HIT)
    game("story", "say", "I fall.")
    for _ in range(2):
        scene_of(game.session, "A preview.")
        turns.impersonate(game.session)
    turns.say(game.session, "Am I hurt?")
    assert hp(game) == 7 and "HP 7." in sent()
    assert game.variables["message"]["prompts"] == 2

    fork = game.other(moves.fork(game.session, "2")["story"])
    mock.script(f"Again! {HIT}", "Unhurt.")
    turns.continue_(fork.session)
    assert (hp(fork), hp(game)) == (4, 7)
    turns.regen(game.session, "2")
    assert hp(game) == 10 and "HP 10." in sent()
    turns.edit(game.session, "2", HIT.replace("-3", "-1"))
    assert hp(game) == 9
    moves.rollback(fork.session, "1")
    assert hp(fork) == 10


def test_a_failed_turn_or_script_changes_no_variable(mock, game):
    before = game.rows
    mock.script(dropped(HIT))
    with pytest.raises(TavError):
        turns.say(game.session, "<% setvar('x', 1) %>Hello")
    with pytest.raises(TavError, match="boom"):
        stage.add(game.session, "user", "<% setvar('x', 1); throw new Error('boom') %>")
    assert game.rows == before


def test_a_message_of_script_alone_is_stored_and_not_sent(game, sent):
    assert stage.add(game.session, "user", "<% setvar('door', 'open') %>")["text"] == ""
    assert stage.add(game.session, "user", "It is <%- getvar('door') %>.")["text"] == "It is open."
    turns.regen(game.session)
    assert sent().endswith("Mind the steps, User.\nIt is open.")


def test_a_template_reads_the_variables_of_an_earlier_floor(game):
    stage.add(game.session, "assistant", HIT)
    stage.add(game.session, "assistant", HIT)
    text = "<%- [0, 1, 2].map(id => getvar('stat_data.hp', {withMsg: {id}})).join() %>"
    assert stage.add(game.session, "user", text)["text"] == "10,7,4"


def test_a_chat_carries_the_variables_of_each_swipe(mock, game):
    mock.script(HIT, "Unhurt.")
    turns.say(game.session, "I fall.")
    turns.regen(game.session)
    last = list(chats.export(game.session))[-1]
    assert [held["stat_data"]["hp"] for held in last["variables"]] == [7, 10]


def test_an_update_is_neither_shown_nor_recalled(game, sent):
    game.set(sampling={"openai_max_context": 900})
    added = stage.add(game.session, "assistant", f"The walrus bites. {HIT}")
    assert reading.Display(game.session).text(added) == "The walrus bites. Ouch."
    for number in range(40):
        stage.add(game.session, "user", f"Waves break on day {number}, grey and slow. " * 3)
    turns.say(game.session, "That walrus!")
    assert "walrus bites" in sent() and "_.add" not in sent()
