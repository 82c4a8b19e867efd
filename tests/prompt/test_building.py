from collections.abc import Sequence
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prompt_scenes import books, build, card, chat, message, preset, reasons, scene, sources, texts
from tavkit.base.errors import TavError
from tavkit.prompt.build import build_prompt
from tavkit.prompt.counting import count_prompt
from values import json_values
from values import texts as any_texts


class Watched(Sequence):
    """A chat that notes which of its messages are read."""

    hidden = ()

    def __init__(self, length):
        self.length, self.read = length, set()

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        self.read.add(index := range(self.length)[index])
        return message(index)


class Bounded:
    """A tokenizer with the real counts and another upper bound."""

    def __init__(self, real, at_most):
        self.real, self.at_most, self.counted = real, at_most, 0

    def count(self, text):
        self.counted += 1
        return self.real.count(text)


def test_the_default_preset_sends_the_card_the_persona_and_the_chat():
    prompt = build(
        card=card(personality="Dry", scenario="A storm", post_history_instructions="Be brief"),
        persona={"name": "Sam", "description": "An inspector"},
    )
    assert texts(prompt)[0].startswith("You are Mira in a story told together with Sam.")
    assert texts(prompt)[1:] == [
        "An inspector",
        "She keeps the light.",
        "Dry",
        "A storm",
        "[The story begins.]",
        *(f"Message {number}." for number in range(4)),
        "Be brief",
    ]
    assert prompt.params == {}


def test_a_preset_from_before_the_prompt_manager_keeps_its_prompts():
    sent = texts(build(preset={"main_prompt": "First", "jailbreak_prompt": "Last"}))
    assert (sent[0], sent[-1]) == ("First", "Last")


def test_params_hold_the_samplers_but_not_those_that_ask_for_nothing():
    samplers = {"temperature": 0, "top_p": 0.9, "frequency_penalty": 0, "presence_penalty": 0.5}
    samplers |= {"top_k": 40, "top_a": 0.1, "min_p": 0.05, "repetition_penalty": 1.1, "seed": 0}
    samplers |= {"n": 2, "verbosity": "low"}
    others = {
        "openai_max_tokens": 99,
        "reasoning_effort": "min",
        "stop": ["END"],
        "custom_url": "x",
    }
    stops = {"custom_stopping_strings": '["\\n{{user}}:", "END", ""]'}
    assert build(preset=samplers | others, settings=stops).params == samplers | {
        "max_tokens": 99,
        "reasoning_effort": "minimal",
        "stop": ["END", "\nSam:"],
    }
    neutral = {"top_k": 0, "top_a": 0, "min_p": 0, "repetition_penalty": 1, "seed": -1, "n": 1}
    assert build(preset=neutral | {"reasoning_effort": "auto", "verbosity": "auto"}).params == {}
    assert build(preset={"n": 3}, type="impersonate").params == {}


def test_a_quiet_prompt_comes_last():
    prompt = build(type="quiet", quiet_prompt="Sum up for {{user}}.")
    assert prompt.messages[-1] == {"role": "system", "content": "Sum up for Sam."}


def test_lore_timers_come_out_and_go_in():
    lore = books({"content": "Sticks", "key": ["3"], "sticky": 5})
    timers = build(books=lore).timers
    assert "Sticks" in texts(build(books=lore, chat=chat(6), timers=timers))
    assert "Sticks" not in texts(build(books=lore, chat=chat(6)))


def test_each_thing_left_out_has_its_reason():
    prompt = build(
        card=card(system_prompt="Own", mes_example="{{char}}: Hello"),
        books=books({"content": "word " * 400}),
        authors_note={"note_prompt": "Aside", "note_interval": 7},
        chat=chat(60),
        max_context=300,
        preset=preset(
            ("main", {"forbid_overrides": True}),
            ("charDescription", {"enabled": False}),
            ("off", {"content": "a", "enabled": False}),
            ("later", {"content": "b", "injection_trigger": ["continue"]}),
            ("system", {"content": "c", "system_prompt": True}),
            ("deep", {"content": "d", "injection_position": 1, "injection_depth": 50}),
            ("lost", {"content": "e", "injection_position": 1, "injection_depth": "4"}),
            "dialogueExamples",
            "chatHistory",
        ),
    )
    expected = {
        "lore:Atlas#0": "budget",
        "note": "not due",
        "card:system": "forbids overrides",
        "card:description": "charDescription is disabled",
        "preset:off": "disabled",
        "preset:later": "triggers",
        "preset:system": "system_prompt",
        "preset:deep": "context is full",
        "preset:lost": "whole number",
        f"chat:0-{prompt.history_start - 1}": "context is full",
        "card:mes_examples": "context is full",
    }
    assert reasons(prompt).keys() == expected.keys()
    for source, words in expected.items():
        assert words in reasons(prompt)[source]
    assert sources(prompt)[1] == f"chat:{prompt.history_start}"


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"card": card(description="word " * 200)}, "context-overflow"),
        ({"chat": [message(1, "word " * 200)]}, "no-history"),
        (
            {"chat": [message(0), message(1, "word " * 200), message(2)], "type": "swipe"},
            "no-history",
        ),
    ],
)
def test_a_prompt_without_the_newest_message_is_reported(fields, code):
    findings = []
    build_prompt(scene(findings.append, max_context=150, **fields))
    assert [finding.code for finding in findings] == [code]


@pytest.mark.parametrize("layout", ["tavern", "cache"])
def test_a_long_chat_is_read_only_as_far_as_the_context_reaches(layout):
    talk = Watched(1_000_000)
    prompt = build_prompt(replace(scene(max_context=500), chat=talk), layout=layout)
    assert texts(prompt)[-1] == "Message 999999."
    assert len(talk.read) < 150


@pytest.mark.parametrize("layout", ["tavern", "cache"])
def test_no_token_is_counted_while_no_budget_could_bind(layout):
    roomy = scene(memories=["Gulls"], world=["Fog"], books=books({"content": "Rock"}))
    roomy.tokenizer = Bounded(roomy.tokenizer, roomy.tokenizer.at_most)
    build_prompt(roomy, layout=layout)
    assert roomy.tokenizer.counted == 0


@given(st.lists(any_texts, max_size=30), st.integers(1, 400), st.sampled_from(["tavern", "cache"]))
def test_the_upper_bound_never_changes_the_prompt_and_the_context_holds_it(lines, context, layout):
    fields = {"chat": [message(n, line) for n, line in enumerate(lines)], "memories": lines[:3]}
    lazy, eager = (scene(max_context=context, now=0, **fields) for _ in range(2))
    eager.tokenizer = Bounded(lazy.tokenizer, lambda text: 10**6)
    prompt = build_prompt(lazy, layout=layout)
    assert prompt == build_prompt(eager, layout=layout)
    assert count_prompt(prompt.to_json(), lazy.tokenizer)["tokens"] <= max(context, 3)


PLACES = [
    *(("preset", key) for key in ("temperature", "stop", "wi_format", "names_behavior", "n")),
    *(("preset", key) for key in ("openai_max_tokens", "continue_postfix", "prompt_order")),
    *(("prompt", key) for key in ("identifier", "role", "injection_depth", "injection_order")),
    *(("prompt", key) for key in ("injection_position", "injection_trigger", "system_prompt")),
    *(("settings", key) for key in ("memory_budget", "custom_stopping_strings", "pin_examples")),
    *(("depth_prompt", key) for key in ("prompt", "depth", "role")),
    *(("message", key) for key in ("name", "extra", "force_avatar", "index")),
    *(("memory", key) for key in ("id", "speaker")),
    ("scene", "layout"),
]


@pytest.mark.parametrize(("holder", "key"), PLACES)
@settings(max_examples=20)
@given(value=json_values)
def test_a_value_of_any_type_gives_a_prompt_or_a_clear_error(holder, key, value):
    def part(name, **usual):
        return usual | ({key: value} if name == holder else {})

    injected = part("prompt", content="Rule", injection_position=1, injection_depth=1)
    fields = part(
        "scene",
        preset=preset(("rule", injected), "chatHistory") | part("preset", names_behavior=1),
        settings=part("settings"),
        card=card(extensions={"depth_prompt": part("depth_prompt", prompt="Habit")}),
        chat=[part("message", mes="Hello")],
        memories=[part("memory", text="Gulls")],
    )
    try:
        prompt = build_prompt(scene(**fields), explained=True)
    except TavError as error:
        assert key in str(error)
    else:
        assert all(isinstance(text, str) and text for text in texts(prompt))
