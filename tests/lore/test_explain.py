"""Each reason for which an entry fires or does not."""

import pytest

from lore_scenes import constant, entry, record, scene, uids
from tavkit.lore.scan import activate, trigger
from tavkit.lore.verdicts import FIRED, NOT_FIRED

STICKY = {"sticky": {"B.0": {"start": 0, "end": 5}}}
COOLING = {"cooldown": {"B.0": {"start": 0, "end": 5}}}
SOURCE = entry("oak", "By the ash.", comment="Oak")
FACT = {"text": "It was felled.", "replaces": {"book": "B", "uid": 0}}

# The reason of entry 0, a part of its sentence, and the scene.
CASES = [
    ("key", 'key "oak" is in message 1', record([entry(["elm", "oak"])], "x", "An oak.", "y")),
    ("key", 'is in entry 1 "Oak"', record([entry("ash"), SOURCE], "oak")),
    ("key", 'key "/o.k/" is in message 0', record([entry("/o.k/")], "oak", "y")),
    ("key", "nothing is sent: its outlet has no name", record([entry("a", position=7)], "a")),
    (
        "key",
        "is in the persona",
        record([entry("oak", matchPersonaDescription=True)], "x", persona={"description": "oak"}),
    ),
    ("constant", "is constant", record([constant()])),
    ("decorator", "@@activate", record([entry(content="@@activate\nText.")])),
    ("sticky", "has 5 messages", record([entry("oak", sticky=5)], "x", timers=STICKY)),
    ("disabled", "is disabled", record([entry("oak", disable=True)], "oak")),
    ("replaced", "world-state fact", record([entry("oak")], "oak", world=[FACT])),
    ("trigger", "type normal", record([constant(triggers=["swipe"])])),
    ("character-filter", "Character", record([constant(characterFilter={"names": ["Bo"]})])),
    ("delay", "has 3 messages", record([constant(delay=3)], "x")),
    ("cooldown", "has 5 messages", record([entry("oak", cooldown=5)], "oak", timers=COOLING)),
    ("dont-activate", "@@dont_activate", record([constant("@@dont_activate\nText.")])),
    ("keyless", "has no keys", record([entry()], "oak")),
    ("no-key", "none of its keys", record([entry(["elm", "/fir/"])], "oak")),
    ("no-key", "none of its keys", record([entry("elm", delayUntilRecursion=True)], "oak")),
    ("out-of-depth", "message 0, beyond its scan depth of 2", record([entry("a")], "a", "b", "c")),
    ("whole-word", "not as a whole word", record([entry("oak")], "oaks")),
    ("case", "in another case", record([entry("Oak", caseSensitive=True)], "oak")),
    ("secondary", "(AND ANY)", record([entry("oak", keysecondary=["ash"])], "oak")),
    (
        "secondary",
        '"ash" is there (NOT ANY)',
        record([entry("oak", keysecondary=["ash"], selectiveLogic=2)], "oak ash"),
    ),
    ("delayed-until-recursion", "level 1", record([entry("a", delayUntilRecursion=True)], "a")),
    (
        "excluded-from-recursion",
        "is excluded",
        record([entry("ash", excludeRecursion=True), SOURCE], "oak"),
    ),
    (
        "not-recursed",
        "that entry prevents recursion",
        record([entry("ash"), SOURCE | {"preventRecursion": True}], "oak"),
    ),
    (
        "not-recursed",
        "recursion is off",
        record([entry("ash"), SOURCE], "oak", settings={"recursive": False}),
    ),
    (
        "not-recursed",
        "a spent budget",
        record([entry("ash"), SOURCE, constant("word " * 99)], "oak", max_context=200),
    ),
    (
        "step-limit",
        "after 1 steps",
        record([entry("ash"), SOURCE], "oak", settings={"max_recursion_steps": 1}),
    ),
    (
        "group",
        "lost group 'g' to entry 1 \"Text.\" by priority",
        record([constant(group="g"), constant(group="g", groupOverride=True)]),
    ),
    ("probability", "roll of 0%", record([constant(useProbability=True, probability=0)], seed=1)),
    ("budget", "budget of 25 tokens", record([constant("word " * 99)], max_context=100)),
    ("duplicate-uid", "its uid", record([entry("elm", order=200), entry("oak", uid=0)], "oak")),
]


@pytest.mark.parametrize(("reason", "words", "given"), CASES, ids=[case[0] for case in CASES])
def test_an_entry_is_given_its_one_reason(reason, words, given):
    result = trigger(scene(given), explain=True)
    assert len(result["explain"]) >= len(given["books"][0]["book"]["entries"])
    row = [row for row in result["explain"] if (row["book"], row["uid"]) == ("B", 0)][-1]
    assert (row["reason"], row["fired"]) == (reason, reason in FIRED)
    assert words in row["why"]


def test_every_reason_has_a_case():
    assert {case[0] for case in CASES} | {"forced"} == FIRED.keys() | NOT_FIRED.keys()


def test_a_forced_entry_fires_first_and_without_its_key():
    given = scene(record([constant(), entry("elm")], "oak"))
    result = activate(given, explain=True, forced=[("B", 1)]).to_json()
    assert (uids(result), result["explain"][0]["reason"]) == ([1, 0], "forced")


def test_key_source_and_step_come_as_data():
    rows = trigger(scene(record([entry("ash"), SOURCE], "x", "oak")), explain=True)["explain"]
    assert [(row["key"], row["source"], row["step"], row["position"]) for row in rows] == [
        ("oak", {"message": 1}, 0, "before"),
        ("ash", {"entry": {"book": "B", "uid": 1}}, 1, "before"),
    ]


@pytest.mark.parametrize("seed", range(5))
def test_explaining_rolls_no_dice_and_sets_no_variable(seed):
    entries = [constant("{{roll::99}}", useProbability=True, probability=50) for _ in range(6)]
    given = record([*entries, entry("{{incvar::n}}"), entry("elm", "{{.m=1}}")], "x", seed=seed)
    plain, explained = scene(given), scene(given)
    result = trigger(explained, explain=True)
    del result["explain"]
    assert (result, explained.variables) == (trigger(plain), plain.variables)


def test_a_fact_fires_where_the_entry_that_it_replaces_would():
    assert trigger(scene(record([entry("oak")], "oak", world=[FACT])))["world"] == [FACT]
    assert "world" not in trigger(scene(record([entry("oak")], "elm", world=[FACT])))
