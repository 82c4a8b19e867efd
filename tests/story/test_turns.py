import json

import pytest

from card_making import book, card, entry
from mock_model import dropped, failure, reply
from tavkit.base.errors import TavError
from tavkit.workflows.stories import facts, moves, reading, setup, stage, turns
from tavkit.workflows.stories.talk import Voice

WRITES = [
    ("memory_write", {"text": "Sam is afraid of gulls.", "keys": ["gulls"]}),
    ("worldstate_update", {"type": "update", "ref": "coast.2", "text": "The lamp is dark."}),
]


def results(request):
    return [json.loads(one["content"]) for one in request["messages"] if one["role"] == "tool"]


def script(find, replace, placement, **more):
    return {"findRegex": find, "replaceString": replace, "placement": [placement]} | more


def test_the_whole_loop_with_tools_retries_and_a_dropped_stream(tav, mock, game):
    mock.configure(tav, retries=2)
    reads = [("memory_search", {"query": "gulls"}), ("lore_read", {"query": "lamp"})]
    mock.script(
        failure(503),
        reply("She frowns.", tool_calls=WRITES),
        dropped("half a th"),
        reply(tool_calls=[*reads, ("asset_list", {}), ("rm", {}), ("memory_write", "{oops")]),
        reply("Noted.", reasoning="hm"),
    )
    [said] = game("story", "say", "Gulls scare me. Put out the lamp.")

    assert (said["floor"], said["text"]) == (2, "She frowns.\n\nNoted.")
    assert said["usage"]["total_tokens"] == 45
    assert (game.notes, game.facts) == (["Sam is afraid of gulls."], ["The lamp is dark."])
    assert [tool["function"]["name"] for tool in mock.requests[0]["tools"]] == [
        *("memory_search", "memory_write", "memory_update"),
        *("lore_read", "worldstate_update", "asset_list", "asset_read"),
    ]
    _, _, found, lore, listed, unknown, broken = results(mock.requests[-1])
    assert found["hits"][0]["text"] == "Sam is afraid of gulls."
    assert "The lamp is dark." in str(lore) and "whale" not in str(lore)
    assert listed["assets"][0]["name"] == "mira"
    assert not unknown["ok"] and not broken["ok"]
    assert game("story", "request") == [mock.requests[n] for n in (1, 3, 4)]
    assert "not written by a model" in game.fails("story", "request", "--floor", 1)


def test_every_request_of_a_long_story_can_be_shown(mock, game):
    for number in range(36):
        turns.say(game.session, f"message {number}")
    stored = [reading.requests(game.session, str(2 * n + 2))[0] for n in range(36)]
    assert stored == mock.requests
    packed = sum(len(row[2]) for row in game.rows["story_requests"])
    assert packed < len(json.dumps(stored)) / 20


def test_tool_steps_are_bounded(mock, game):
    game.set(turn={"tool_steps": 2})
    before, mock.default = game.rows, reply(tool_calls=WRITES)
    with pytest.raises(TavError, match="still called tools after 2 steps"):
        turns.say(game.session, "Hello")
    assert [request.get("tool_choice") for request in mock.requests] == [None, None, "none"]
    assert game.rows == before

    game.set(turn={"tool_steps": 0})
    mock.script("Plain.")
    turns.say(game.session, "Hello")
    assert "tools" not in mock.requests[-1]


def test_scripts_run_once_on_input_and_output(tav, mock, games, sent):
    mock.configure(tav)
    scripts = [
        script("/a/g", "aa", 1),
        script("/o/g", "oo", 2),
        script("k", "K", 2, promptOnly=True),
    ]
    game = games(card(first_mes="Hi."), setup.given("script", "mine", scripts))
    mock.script("ok {{user}}")
    assert turns.say(game.session, "a {{user}}")["text"] == "ook {{user}}"
    turns.say(game.session, "b")
    assert "aa User\nooK User\nb" in sent()
    assert game.texts[2] == "ook {{user}}"


def test_a_turn_recalls_notes_and_only_the_turns_that_left_the_context(game, sent):
    game.set(sampling={"openai_max_context": 900})
    game.note("Aldo smuggles saffron.")
    game.note("Bees live on the roof.")
    stage.add(game.session, "user", "My saffron is hidden in the cistern.")
    turns.say(game.session, "Tell me about the saffron.")
    assert "- Aldo smuggles saffron." in sent() and "Bees" not in sent()
    assert sent().count("cistern") == 1 and "- User:" not in sent()

    for number in range(40):
        stage.add(game.session, "assistant", f"Waves break on day {number}, grey and slow. " * 3)
    turns.say(game.session, "Where is my saffron?")
    assert "- User: My saffron is hidden in the cistern." in sent()
    turns.say(game.session, "And then?")
    assert "cistern" in sent()  # The messages before are the query when the newest says nothing.


def test_scene_gives_the_prompt_that_a_turn_sends(tav, mock, game):
    game.note("The lamp was lit in 1880.")
    facts.change(game.session, "add", "It is night.")
    before = game.rows
    scene = game("story", "scene", "--text", "The lamp?")
    [built] = tav("prompt", "build", stdin=scene)
    [direct] = game("prompt", "build", "--text", "The lamp?")
    assert "whale oil" in str(tav("lore", "trigger", "--explain", stdin=scene))
    assert game.rows == before
    turns.say(game.session, "The lamp?")
    assert built["messages"] == direct["messages"] == mock.requests[0]["messages"]
    assert all(text in str(built) for text in ("1880", "It is night.", "whale oil"))


def test_regen_leaves_the_models_facts_and_carries_the_users(mock, game, sent):
    mock.script(reply(tool_calls=WRITES), "First.", "Second.")
    turns.say(game.session, "About gulls")
    facts.change(game.session, "add", "It is night.")
    [again] = game("story", "regen")
    assert (again["floor"], again["swipe"], game.texts[-1]) == (2, "2/2", "Second.")
    assert (game.notes, game.facts) == ([], ["It is night."])
    assert "It is night." in sent() and "First." not in sent() and "afraid" not in sent()
    moves.swipe(game.session)
    assert game.facts == ["The lamp is dark.", "It is night."]


def test_regen_answers_a_message_and_refuses_the_greeting(game):
    with pytest.raises(TavError, match="greeting"):
        turns.regen(game.session)
    stage.add(game.session, "user", "Hello?")
    assert turns.regen(game.session)["floor"] == 2


def test_editing_a_reply_drops_its_facts_and_calls_no_model(mock, game):
    mock.script(reply(tool_calls=WRITES), "First.")
    turns.say(game.session, "one")
    game.note("By hand, on the reply.")
    turns.say(game.session, "two")
    game.note("Something later.")
    [edited] = game("story", "edit", "--floor", 2, "Better.")
    assert (edited["swipe"], game.texts[1:], len(mock.requests)) == ("2/2", ["one", "Better."], 3)
    assert (game.notes, game.facts) == (["By hand, on the reply."], [])


def test_editing_a_message_has_it_answered(mock, game, sent):
    turns.say(game.session, "one")
    mock.script("Anew.")
    game("story", "edit", "--floor", 1, "uno")
    assert game.texts[1:] == ["uno", "Anew."] and "one" not in sent().split("\n")
    game("story", "edit", "--floor", 1, "--no-reply", "eins")
    assert (game.texts[1:], len(mock.requests)) == (["eins"], 2)


@pytest.mark.parametrize(
    ("start", "rest", "whole"),
    [
        ("She turns", "away.", "She turns away."),
        ("She turns", ", slowly.", "She turns, slowly."),
        ("She turns", "She turns away.", "She turns away."),
        ("I", "It was late.", "I It was late."),
        ("她转", "过身。", "她转过身。"),
    ],
)
def test_continue_lengthens_the_reply_and_keeps_its_facts(mock, game, start, rest, whole):
    mock.script(reply(tool_calls=WRITES), reply(start, finish="length"), rest)
    assert turns.say(game.session, "one", Voice(allow_cut=True))["finish_reason"] == "length"
    assert turns.continue_(game.session)["swipe"] == "2/2"
    assert (game.texts[2:], game.facts) == ([whole], ["The lamp is dark."])
    assert mock.requests[-1]["messages"][-2]["content"] == start


def test_impersonate_prints_and_stores_nothing(mock, game, sent):
    before = game.rows
    mock.script("I knock.")
    assert game("story", "impersonate") == [{"story": game.id, "name": "User", "text": "I knock."}]
    assert "as User" in sent() and "tools" not in mock.requests[0]
    assert game.rows == before


def test_lore_timers_and_the_prompts_variables_follow_the_floor(tav, mock, games, sent):
    mock.configure(tav)
    sticky = entry("storm", content="Storm lore.{{incvar::n}}", extensions={"sticky": 6})
    game = games(card(character_book=book(sticky)), settings={"world_info_depth": 1})
    turns.say(game.session, "A storm!")
    turns.say(game.session, "Tea?")
    assert "Storm lore.2" in sent()
    turns.regen(game.session)
    assert "Storm lore.2" in sent()
    turns.edit(game.session, "1", "A calm day.")
    turns.say(game.session, "Tea?")
    assert "Storm lore" not in sent() and game.variables["local"] == {}


def test_the_prompt_fits_the_models_window(tav, mock, games, sent):
    mock.configure(tav, models=[{"id": "chat", "contextWindow": 1600}])
    game = games()
    for number in range(30):
        stage.add(game.session, "user", f"Day {number}: " + "rain and wind " * 20)
    turns.say(game.session, "Well?")
    assert "Day 29:" in sent() and "Day 10:" not in sent()
    with pytest.raises(TavError, match=r"newest message.*--context"):
        turns.say(game.session, "long " * 2000)


def test_memory_over_capacity_is_compressed_outside_the_turn(tav, mock, game):
    small = {"TAV_MEMORY_MAX_NOTES": "2"}
    game.note("Aldo smuggles saffron.")
    game.note("Bees live on the roof.")
    mock.script(reply(tool_calls=WRITES[:1]), "Noted.", "Saffron, bees and gulls.")
    done = tav.run("story", "say", "--story", game.id, "Gulls!", env=small)
    assert b"tav memory compress" in done.stderr and len(mock.requests) == 2

    tav("memory", "compress", "--story", game.id, env=small | {"TAV_MEMORY_MAX_NOTES": "1"})
    assert game.notes == ["Saffron, bees and gulls."]
    moves.rollback(game.session, "1")
    assert game.notes == ["Aldo smuggles saffron.", "Bees live on the roof."]


def test_forgetting_reaches_the_floors_and_the_requests(tav, mock, game):
    turns.say(game.session, "Good evening.")
    note = game.note('The "safe" opens with the word quokka.')
    turns.say(game.session, "What opens the safe? My cousin is called Zebedee.")
    assert "quokka" in str(mock.requests[-1])
    game("memory", "forget", note["id"])
    game("memory", "forget", "--containing", "Zebedee")
    assert reading.requests(game.session, "2") == mock.requests[:1]
    with pytest.raises(TavError, match="not written by a model"):
        reading.requests(game.session, "4")
    assert game.texts[3] == ""
    held = b"".join(path.read_bytes() for path in tav.home.glob("store.db*"))
    assert b"quokka" not in held and b"Zebedee" not in held


def test_old_turns_do_not_crowd_out_a_note(game, sent):
    game.set(sampling={"openai_max_context": 2000})
    game.note("Since the duel at the harbour, Sam owns no sword, only its broken hilt.")
    for number in range(12):
        stage.add(game.session, "user", f"I draw my sword against wolf {number}.")
    for number in range(50):
        stage.add(game.session, "assistant", f"Waves break on day {number}, grey and slow. " * 3)
    turns.say(game.session, "My sword!")
    assert "broken hilt" in sent() and "- User: I draw my sword" in sent()
