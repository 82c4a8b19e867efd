"""Macros: dice, limits, what a text depends on, and `tav macro expand`."""

import re

import pytest

from lore_scenes import scene
from running import EXAMPLES, ROOT
from tavkit.base.errors import TavError
from tavkit.macros.engine import Macros
from tavkit.macros.table import MACROS

N, M = ("local", "n"), ("global", "m")


def expand(text, **fields):
    return Macros(scene(fields)).expand(text, label="the text")


@pytest.mark.parametrize(
    ("text", "outcomes"),
    [
        ("{{roll::2d3+1}}", set("34567")),
        ("{{roll 4}}", set("1234")),
        ("{{random::a::b::c}}", set("abc")),
        ("{{random: a\\,b, c}}", {"a,b", "c"}),
        ("{{pick::a::b::c}}", set("abc")),
    ],
)
def test_dice_follow_the_seed_and_reach_every_outcome(text, outcomes):
    first, again = ([expand(text, seed=seed) for seed in range(60)] for _ in range(2))
    assert first == again
    assert set(first) == outcomes


def test_a_pick_stays_the_same_within_a_chat():
    text, metadata = "{{pick::a::b::c::d}}" * 9, {"chat_id_hash": 7}
    assert len({expand(text, seed=seed, chat_metadata=metadata) for seed in range(5)}) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{{.a=xx}}" + "{{.a={{.a}}{{.a}}}}" * 60, "was stopped"),
        ("{{newline::99999999999}}", "{{newline}} was stopped"),
        ("{{roll::99999999999d6}}", "{{roll}} was stopped"),
        ("{{setvarkey::a::4000000000::x}}", "{{setvarkey}} was stopped"),
        ("{{reverse::" * 500 + "}}" * 500, "nested more than 100"),
        ("{{if 1}}" * 500 + "{{/if}}" * 500, "nested more than 100"),
    ],
    ids=["doubling", "repeating", "dice", "array", "arguments", "blocks"],
)
def test_a_runaway_is_stopped_and_named(text, cause):
    with pytest.raises(TavError, match=f"^the text: .*{re.escape(cause)}"):
        expand(text)


def test_a_long_honest_text_is_not_stopped():
    assert expand("{{user}}{{if 1}}!{{/if}} " * 20_000) == "User! " * 20_000


@pytest.mark.parametrize(
    ("text", "varies", "read", "written"),
    [
        ("{{user}} {{pick::a::b}}", False, set(), set()),
        ("{{time}}", True, set(), set()),
        ("{{.n=1}}{{.n}}", False, set(), {N}),
        ("{{if $m}}{{.n=1}}{{/if}}{{.n}}", False, {M, N}, {N}),
        ("{{description}}", False, {N}, {N}),
        # Found by fuzzing: a call that is never closed still runs within a variable's value.
        ("{{$m??{{.n --1}}", False, {M, N}, {N}),
        ("{{$m !=x}{{.n++{{} $}-2}}", False, {M, N}, {N}),
    ],
)
def test_usage_tells_what_a_text_depends_on_without_running_it(text, varies, read, written):
    given = scene({"card": {"name": "Mira", "description": "{{incvar::n}}"}})
    usage = Macros(given).usage(text)
    assert (usage.varies, usage.read, usage.written) == (varies, read, written)
    assert given.variables == {"local": {}, "global": {}}


def test_a_caller_can_add_macros_and_names():
    options = {"original": "O", "char": "Bo", "extra": {"Mood": "calm"}}
    text = Macros(scene({})).expand("{{original}}{{original}} {{char}} {{mood}}", **options)
    assert text == "O Bo calm"


def test_the_command_reads_a_card_a_clock_and_standard_input(tav):
    options = ("--card", EXAMPLES / "mira.png", "--now", "2025-01-01T23:30:00-02:00")
    text = "{{char}}, {{weekday}}: {{.hp -= 3}}{{.hp}}".encode("utf-16")
    assert tav("macro", "expand", *options, "--set", "variables.local.hp=10", stdin=text) == [
        {"text": "Mira, Thursday: 7", "variables": {"local": {"hp": 7}, "global": {}}}
    ]


def test_a_terminal_shows_the_text_and_then_the_variables(tav):
    text = "a{{newline}}\x1b{{$g=x}}{{incvar::n}}"
    shown = tav.on_terminal("macro", "expand", "--text", text, env={"NO_COLOR": "1"})
    assert shown == 'a\n\\u001b1\n.n = 1\n$g = "x"\n'


def test_the_manual_names_every_macro():
    words = set(re.findall(r"[\w/]+", (ROOT / "docs" / "macros.md").read_text().lower()))
    # The manual gives the global macros and those of the instruct template by a rule.
    local = {name.replace("global", "") for name in MACROS if not name.startswith("instruct")}
    assert local - words == set()
