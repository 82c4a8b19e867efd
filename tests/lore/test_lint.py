"""Each rule of `tav lore lint`, beside what looks like a fault and is none."""

import pytest

from lore_scenes import book, constant, entry, record, scene
from running import EXAMPLES, parse_lines
from tavkit.lore.lint import RULES, lint

# The code, the field at fault, and the entry.
FAULTS = [
    ("never-fires", "probability", entry("oak", useProbability=True, probability=0)),
    ("never-fires", "triggers", entry("oak", triggers=["Normal"])),
    ("never-fires", "excludeRecursion", entry("oak", delayUntilRecursion=1, excludeRecursion=True)),
    ("never-fires", "scanDepth", entry("oak", scanDepth=0)),
    ("never-fires", "selectiveLogic", entry("oak", keysecondary=["ash"], selectiveLogic=4)),
    ("never-fires", "keysecondary", entry("an oak tree", keysecondary=["oak"], selectiveLogic=2)),
    ("too-large", "content", entry("oak", "word " * 2000)),
    ("invalid-regex", "key/1", entry(["oak", "/(ash/"])),
    ("invalid-regex", "key/0", entry("/and/or/")),
    ("invalid-regex", "keysecondary/0", entry("oak", keysecondary=["/ash/v"])),
    ("wrong-type", "constant", entry("oak", constant="false")),
    ("keyless", "key", entry()),
    ("not-sent", "content", entry("oak", " ")),
    ("not-sent", "position", entry("oak", position=7)),
    ("broad-key", "key/0", entry("The")),
    ("broad-key", "key/0", entry("time")),
    ("broad-key", "key/0", entry(" ")),
    ("broad-key", "key/0", entry("/[a-z]+ing/")),
    ("broad-key", "key/0", entry("{{char}}")),
    ("broad-key", "key/0", entry("我们", matchWholeWords=False)),
    ("broad-key", "key/0", entry(["Rin", "RIN"], matchWholeWords=False)),
    ("literal-key", "key/0", entry("灯塔，港口", matchWholeWords=False)),
    ("literal-key", "key/0", entry("drag*")),
    ("literal-key", "key/0", entry("oak|ash")),
    ("ignored-keys", "selective", entry("oak", keysecondary=["ash"], selective=False)),
    ("whole-word", "matchWholeWords", entry("灯塔")),
    ("whole-word", "key/0", entry("灯", matchWholeWords=False)),
    ("whole-word", "key/0", entry(r"/\b灯塔\b/")),
]
SOUND = [
    entry(["Rin", "/\\boaks?\\b/i", "AC/DC", "M*A*S*H", "{{user}}'s boat"]),
    entry("Will", caseSensitive=True),
    entry("the", keysecondary=["lighthouse"]),
    entry("灯塔", matchWholeWords=False),
    entry("old oak", keysecondary=["oak"], selectiveLogic=2),  # It fires on "old oaks".
    entry("oak", probability=0, useProbability=False),
    entry("oak", "", group="g"),
    entry("oak", "word " * 2000, ignoreBudget=True),
    entry("\uf000folder:1", ""),
    entry(content=""),
    entry(vectorized=True),
    entry(content="hp: 3", comment="[InitVar]"),
    entry(content="@@activate\nText."),
    entry("/(/", disable=True),
    constant(""),
    constant(key=["the"]),
]


def found(entries, **fields):
    return list(lint(scene(record(entries, max_context=4000, **fields))))


def chain(length, **fields):
    return [entry(f"link{n}", f"See link{(n + 1) % length}.", **fields) for n in range(length)]


@pytest.mark.parametrize(("code", "field", "faulty"), FAULTS)
def test_a_fault_is_found_once_at_its_field(code, field, faulty):
    assert [(f.code, f.pointer) for f in found([faulty])] == [(code, f"/entries/0/{field}")]


@pytest.mark.parametrize("sound", SOUND)
def test_a_sound_entry_is_left_alone(sound):
    assert found([sound]) == []


def test_every_rule_has_a_case():
    tested = {fault[0] for fault in FAULTS} | {"duplicate-uid", "avalanche"}
    assert tested == {rule[0] for rule in RULES}


def test_a_shared_uid_is_an_error():
    faults = found([entry("oak"), entry("ash", uid=0)])
    assert [(f.code, f.severity) for f in faults] == [("duplicate-uid", "error")] * 2


def test_a_tangle_is_told_once():
    [finding] = found(chain(30))
    assert finding.code == "avalanche"
    assert "pulls in 29 of the 30 entries, 1 directly" in finding.message
    [finding] = found([constant("link0 and link9"), *chain(12)])
    assert "pulls in 12 of the 13 entries, 2 directly, on every turn" in finding.message


def test_what_stops_recursion_stops_an_avalanche():
    assert found(chain(8)) == []
    assert found(chain(30, preventRecursion=True)) == []
    assert found(chain(30, keysecondary=["elm"])) == []
    assert found(chain(30), settings={"max_recursion_steps": 3}) == []


def test_a_fault_of_the_whole_book_is_told_once():
    old = [{"key": [key], "content": "Text."} for key in ("灯塔", "港口", "风暴")]
    faults = found(old)
    assert [f.code for f in faults] == ["not-sent", "whole-word"]
    assert all(f.message.endswith("Entries affected: 3") for f in faults)


def test_errors_fail_and_warnings_only_when_strict(tav):
    tav.write("warned.json", book(entry("the")))
    tav.write("wrong.json", book(entry("/(/")))
    statuses = {
        (EXAMPLES / "mira.png", "--strict"): 0,
        ("warned.json",): 0,
        ("warned.json", "--strict"): 1,
        ("warned.json", "--strict", "--ignore", "broad-key"): 0,
        ("wrong.json",): 1,
        (EXAMPLES / "mira.png", "--set", "max_context=40"): 1,
    }
    assert {args: tav.run("lore", "lint", *args).returncode for args in statuses} == statuses


def test_templates_are_checked_too(tav):
    done = tav.run("lore", "lint", stdin=book(constant("<% if (a { %>")))
    [row] = parse_lines(done.stdout)
    assert (row["code"], row["pointer"]) == ("template-syntax", "/entries/0/content")


def test_a_batch_goes_on_past_a_missing_file(tav):
    done = tav.run("lore", "lint", "gone.json", "-", stdin=book(entry("the")))
    assert (done.returncode, [row["code"] for row in parse_lines(done.stdout)]) == (
        2,
        ["broad-key"],
    )
