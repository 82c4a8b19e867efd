import pytest

from prompt_scenes import books, build, chat, preset, reasons, scene, sources, texts
from tavkit.prompt.build import build_prompt, context_start

KNOWN = {"memories": [{"text": "I fear gulls.", "speaker": "Sam"}], "world": ["The lamp is out."]}
CHAT = [f"chat:{number}" for number in range(4)]


def test_without_markers_they_go_just_before_the_history():
    order = preset("charDescription", "chatHistory", "main", new_chat_prompt="Go")
    assert texts(build(preset=order, **KNOWN))[:4] == [
        "She keeps the light.",
        "[True at this point in the story:\n- The lamp is out.]",
        "[Remembered from earlier:\n- Sam: I fear gulls.]",
        "Go",
    ]


def test_markers_give_their_place_and_role():
    order = preset(
        ("agentMemory", {"role": "user"}), "charDescription", "chatHistory", "worldState"
    )
    prompt = build(preset=order, **KNOWN)
    assert sources(prompt) == ["memory:0", "card:description", *CHAT, "world:0"]
    assert prompt.messages[0]["role"] == "user"


def test_a_marker_may_be_in_the_chat_or_switched_off():
    in_chat = {"injection_position": 1, "injection_depth": 1}
    order = preset(
        "charDescription",
        ("agentMemory", in_chat),
        ("worldState", {"enabled": False}),
        "chatHistory",
    )
    prompt = build(preset=order, **KNOWN)
    assert sources(prompt) == ["card:description", *CHAT[:3], "memory:0", CHAT[3]]
    assert "worldState is off" in reasons(prompt)["world:0"]


@pytest.mark.parametrize("marker", [{}, {"injection_position": 1, "injection_depth": 0}])
def test_only_the_names_are_expanded_in_them(marker):
    order = preset(("agentMemory", marker), "chatHistory", memory_format="{0}")
    prompt = build(preset=order, memories=["{{User}} said {{setvar::a::1}}"])
    assert "- Sam said {{setvar::a::1}}" in texts(prompt)
    assert prompt.variables["local"] == {}


def test_the_best_memories_are_packed_whole_and_a_long_one_is_passed_over():
    memories = [
        {"id": "a", "text": "First"},
        {"id": "b", "text": "long " * 90},
        "Third",
        "First",
        " ",
    ]
    prompt = build(memories=memories, settings={"memory_budget": 60})
    assert "[Remembered from earlier:\n- First\n- Third]" in texts(prompt)
    assert "memory:a, memory:2" in sources(prompt)
    assert reasons(prompt)["memory:b"] == "it is over the memory budget of 60 tokens"


def test_when_no_memory_fits_the_best_is_clipped():
    prompt = build(memories=["long " * 500, "longer " * 500], settings={"memory_budget": 100})
    [block] = [block for block in prompt.explanation["blocks"] if "memory" in block["source"]]
    assert block["source"] == "memory:0 (clipped)"
    assert 50 < block["tokens"] <= 100


def test_the_newest_facts_win_and_are_listed_oldest_first():
    facts = [f"Fact number {number}." for number in range(500)]
    prompt = build(world=facts, settings={"world_budget": 200})
    [block] = [block for block in prompt.explanation["blocks"] if "world" in block["source"]]
    listed = prompt.messages[block["message"]]["content"].removesuffix("]").split("\n- ")[1:]
    assert len(listed) > 10
    assert listed == facts[-len(listed) :]
    assert block["tokens"] <= 200


def test_a_fact_replaces_a_lore_entry():
    fact = {"text": "It fell.", "replaces": {"book": "Atlas", "uid": 0}}
    sent = "\n".join(texts(build(books=books({"content": "It stands."}), world=[fact])))
    assert "It fell." in sent
    assert "It stands." not in sent


@pytest.mark.parametrize("layout", ["tavern", "cache"])
def test_they_leave_room_for_the_chat_in_a_small_context(layout):
    many = [f"Thing {number} happened." for number in range(300)]
    prompt = build(layout, memories=many, world=many, max_context=400)
    assert not prompt.warning
    assert set(CHAT) <= set(sources(prompt))
    assert prompt.explanation["tokens"] <= 400


@pytest.mark.parametrize("layout", ["tavern", "cache"])
@pytest.mark.parametrize("memories", [0, 3, 300])
def test_no_message_falls_between_what_is_recalled_and_what_is_sent(layout, memories):
    counting = {"prompts": [{"identifier": "main", "content": "{{incvar::n}}"}]}
    turn = scene(chat=chat(500), max_context=1500, preset=counting)
    start = context_start(turn, layout=layout)
    assert turn.variables["local"] == {}
    turn.memories = [{"text": f"Thing {number} happened."} for number in range(memories)]
    assert 0 < build_prompt(turn, layout=layout).history_start <= start < 450
