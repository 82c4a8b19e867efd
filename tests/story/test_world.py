from datetime import timedelta

import pytest

from card_making import card
from tavkit.base.errors import TavError
from tavkit.workflows.stories import facts, moves, setup, turns


def world_info(text, uid=2):
    return {"entries": {str(uid): {"uid": uid, "key": ["lamp"], "position": 0, "content": text}}}


def test_a_fact_is_always_sent_unless_it_has_keys(game, sent):
    game("world", "add", "It is winter.")
    [made] = game("world", "add", "The ferry is sunk.", "--key", "ferry", "--key", "boat")
    assert (made["id"], made["keys"]) == ("w2", ["ferry", "boat"])
    assert [fact["text"] for fact in game("world", "list")] == game.facts
    turns.say(game.session, "Hello")
    assert "It is winter." in sent() and "sunk" not in sent()
    turns.say(game.session, "Is there a boat?")
    assert "The ferry is sunk." in sent()


def test_an_update_replaces_a_lore_entry_and_inherits_its_keys(game, sent):
    [made] = game("world", "update", "coast.2", "The lamp is electric.")
    assert (made["keys"], made["ref"]) == (["lamp"], {"book": "coast", "uid": 2})
    turns.say(game.session, "Hello")
    assert "electric" not in sent()
    turns.say(game.session, "And the lamp?")
    assert "The lamp is electric." in sent() and "whale" not in sent()

    game("world", "invalidate", made["id"], "It was smashed.")
    turns.say(game.session, "The lamp!")
    assert not any(word in sent() for word in ("electric", "whale", "smashed"))
    assert [one["status"] for one in game("world", "list", "--all")] == ["replaced", "invalidated"]

    moves.rollback(game.session, "2")
    assert game.facts == ["The lamp is electric."]


def test_an_update_replaces_a_fact_by_any_id_that_it_has_had(game):
    facts.change(game.session, "add", "Sunk.", keys=["ferry"])
    facts.change(game.session, "update", "Raised.", "w1", keys=["boat"])
    made = facts.change(game.session, "update", "Sailing.", "w1")
    assert (game.facts, made["keys"]) == (["Sailing."], ["ferry", "boat"])


def test_what_an_expired_change_replaced_holds_again(game, sent):
    now = game.session.now
    [made] = game("world", "update", "2", "The lamp is out.", "--expires", "3d", "--now", now)
    assert made["expires"] == "2026-03-04T12:00:00.000Z"
    assert game.facts == ["The lamp is out."]
    assert "lamp is out" in str(game("prompt", "build", "--text", "lamp", "--now", now))
    game.session.clock = now + timedelta(days=3)
    turns.say(game.session, "The lamp?")
    assert game.facts == [] and "whale" in sent() and "is out" not in sent()
    assert "not after the present" in game.fails("world", "add", "x", "--expires", "2001-01-01")
    assert "is not a time" in game.fails("world", "add", "x", "--expires", "soon")


def test_a_reference_names_book_and_uid(tav, mock, games, sent):
    mock.configure(tav)
    books = [setup.given("book", name, world_info(f"Old {name}.")) for name in ("v1.2", "inland")]
    game = games(card(), *books)
    with pytest.raises(TavError, match=r"several books.*'v1\.2\.2', 'inland\.2'"):
        facts.change(game.session, "invalidate", ref="2")
    with pytest.raises(TavError, match="no fact or lore entry"):
        facts.change(game.session, "invalidate", ref="inland.9")
    facts.change(game.session, "invalidate", ref="v1.2.2")
    turns.say(game.session, "lamp")
    assert "Old inland." in sent() and "Old v1.2." not in sent()


def test_a_fact_is_text_and_runs_no_macros(game, sent):
    facts.change(game.session, "add", "{{char}} says {{setvar::x::1}}")
    turns.say(game.session, "Hello")
    assert "Mira says {{setvar::x::1}}" in sent() and game.variables["local"] == {}
    with pytest.raises(TavError, match="no text"):
        facts.change(game.session, "add", " ")


def test_facts_that_get_no_room_are_told_of(game, sent):
    for number in range(20):
        facts.change(game.session, "add", f"The bell rang {number} times that morning.")
    turns.say(game.session, "Hello")
    assert game.findings == []
    game.set(settings={"world_budget": 100})
    game.findings.clear()
    turns.say(game.session, "Hello")
    [finding] = game.findings
    assert f"no room: {20 - sent().count('The bell rang')}." in finding.message
