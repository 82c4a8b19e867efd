from itertools import pairwise

import pytest

from prompt_scenes import books, build, card, chat, message, preset, reasons, scene, sources, texts
from tavkit.prompt.build import build_prompt

PADDING = " The tide came in, and the gulls went quiet over the rock."


def position(prompt, words):
    [block] = [block for block in prompt.explanation["blocks"] if words in block["preview"]]
    return block["position"]


def custom(text):
    return (text, {"content": text})


@pytest.mark.parametrize(
    ("text", "where"),
    [
        ("{{char}} and {{user}}", "before history"),
        ("{{pick::a::b}}", "before history"),
        ("{{description}}", "before history"),
        ("{{setvar::a::1}}{{getvar::a}}", "before history"),
        ("{{time}}", "after history"),
        ("{{random::a::b}}", "after history"),
        ("{{roll::d6}}", "after history"),
        ("{{lastUserMessage}}", "after history"),
        ("{{if .never}}{{date}}{{/if}}", "after history"),
        ("{{incvar::turn}}", "after history"),
        ("{{getvar::mood}}", "after history"),
        ("{{outlet::weather}}", "after history"),
        ("{{personality}}", "after history"),
        ("<%= 1 %>", "after history"),
    ],
)
def test_a_text_that_can_change_goes_after_the_history(text, where):
    prompt = build(
        "cache",
        card=card(personality="Moody at {{time}}"),
        preset=preset(custom(f"Rule {text}"), "chatHistory"),
    )
    assert position(prompt, "Rule") == where


@pytest.mark.parametrize(
    ("setters", "where"),
    [
        (["{{setvar::style::dry}}"], "before history"),
        (["{{setvar::style::dry}}", "{{addvar::style::er}}"], "before history"),
        (["{{setvar::style::{{random::dry::wet}}}}"], "after history"),
        (["{{setvar::style::dry}}", "{{setvar::style::{{time}}}}"], "after history"),
    ],
)
def test_a_variable_is_as_steady_as_what_set_it(setters, where):
    prompts = [*map(custom, setters), custom("Rule {{getvar::style}}"), "chatHistory"]
    assert position(build("cache", preset=preset(*prompts)), "Rule") == where


def test_everything_has_its_zone():
    prompt = build(
        "cache",
        card=card(extensions={"depth_prompt": {"prompt": "Habit", "depth": 2}}),
        books=books(
            {"content": "Always"},
            {"content": "Keyed", "key": ["message"]},
            {"content": "Lucky", "probability": 99, "useProbability": True, "position": 1},
            {"content": "Deep and always", "position": 4, "depth": 2},
            {"content": "Deep and keyed", "position": 4, "depth": 2, "key": ["message"]},
            {"content": "Last and always", "position": 4, "depth": 0},
        ),
        authors_note={"note_prompt": "Note"},
        memories=["Memory"],
        world=["Fact"],
        preset={"prompts": [{"identifier": "jailbreak", "content": "Last rule"}]},
    )
    assert sources(prompt) == [
        "preset:main",
        "lore:Atlas#0",
        "card:description",
        "card:depth_prompt, lore:Atlas#3",
        "preset:new_chat_prompt",
        *(f"chat:{number}" for number in range(4)),
        "lore:Atlas#1",
        "lore:Atlas#2",
        "world:0",
        "memory:0",
        "note",
        "lore:Atlas#4",
        "lore:Atlas#5",
        "preset:jailbreak",
    ]


def test_the_cards_override_is_judged_with_the_prompt_that_it_quotes():
    timed = preset(("main", {"content": "It is {{time}}."}), "chatHistory")
    for own, where in [("Own", "before history"), ("Own {{original}}", "after history")]:
        assert position(build("cache", preset=timed, card=card(system_prompt=own)), "Own") == where


@pytest.mark.parametrize("squash", [False, True])
def test_a_request_opens_with_all_of_the_last_one_up_to_its_newest_message(squash):
    fields = {
        "card": card(scenario="At {{time}}", extensions={"depth_prompt": {"prompt": "Habit"}}),
        "books": books({"content": "Always"}, {"content": "Seven", "key": ["7"]}),
        "preset": {"squash_system_messages": squash},
    }
    turns = [
        texts(build("cache", chat=chat(length), now=f"2025-01-01T{length:02}:00:00Z", **fields))
        for length in range(2, 14, 2)
    ]
    for number, (before, after) in enumerate(pairwise(turns)):
        end = before.index(f"Message {2 * number + 1}.") + 1
        assert after[:end] == before[:end]


def test_the_history_is_cut_seldom_and_stays_long_while_lore_comes_and_goes():
    lore = books({"content": "Word. " * 60, "key": ["storm"]})
    starts = []
    for turn in range(1, 150):
        talk = [
            *chat(2 * turn - 1, PADDING),
            message(2 * turn - 1, "storm" if turn % 3 else "calm"),
        ]
        prompt = build("cache", chat=talk, books=lore, max_context=2000)
        assert prompt.explanation["tokens"] <= 2000
        assert not prompt.history_start or prompt.explanation["tokens"] > 1000
        assert f"chat:{len(talk) - 1}" in sources(prompt)
        starts.append(prompt.history_start)
    full = starts[50:]
    assert full == sorted(full)
    assert 3 <= len(set(full)) <= 14


def test_examples_leave_together_and_do_not_come_back_in_the_room_that_a_step_frees():
    fields = {
        "card": card(mes_example="<START>\n{{char}}: One more time.\n" * 5),
        "max_context": 900,
    }
    counts = [
        sources(build("cache", chat=chat(length, PADDING), **fields)).count("card:mes_examples")
        for length in range(2, 70, 2)
    ]
    assert set(counts) == {5, 0}
    assert counts == sorted(counts, reverse=True)


def test_a_step_is_explained():
    prompt = build("cache", chat=chat(100, PADDING), max_context=1000)
    spans = {reason: source for source, reason in reasons(prompt).items() if "chat:" in source}
    assert spans["the context is full"].startswith("chat:0-")
    assert spans["the cache layout trims in large steps"].endswith(f"-{prompt.history_start - 1}")


def test_a_scene_may_name_its_layout():
    named = scene(layout="cache", memories=["Gulls"])
    assert "Gulls" in texts(build_prompt(named))[-1]
    assert "Gulls" not in texts(build_prompt(named, layout="tavern"))[-1]
