"""MVU's first values, its commands and its JSONPatch dialect."""

import json

import pytest

from prompt_scenes import books, build, card, message, scene
from tavkit.base.errors import TavError
from tavkit.templates import messages
from tavkit.templates.mvu import literals
from tavkit.templates.mvu.commands import commands
from template_scenes import mvu, render, special

VALUES = """
hp: 10
name: Mira
trust: [5, how far she trusts you]
day: 2026-03-01
fixed: {a: 1, list: [1, 2, 3]}
bag: [$__META_EXTENSIBLE__$, rope, key, lamp]
folk:
  $meta: {extensible: true, required: [Sam], template: {met: false}}
  Sam: {met: true}
  Ann: {met: true}
"""
START = {
    "hp": 10,
    "name": "Mira",
    "trust": [5, "how far she trusts you"],
    "day": "2026-03-01",
    "fixed": {"a": 1, "list": [1, 2, 3]},
    "bag": ["rope", "key", "lamp"],
    "folk": {"Sam": {"met": True}, "Ann": {"met": True}},
}
MET = START["folk"]


def patch(*operations):
    return f"<JSONPatch>\n```json\n{json.dumps(operations)}\n```\n</JSONPatch>"


@pytest.mark.parametrize(
    ("reply", "changes"),
    [
        ("_.set('hp', 10, 7);//hit", {"hp": 7}),
        ('Then _.set("hp", "7"); _.add(hp, -2);', {"hp": 5}),
        ("_.set('hp', 2 * (3 + 1)); // a _.add('hp', 1);", {"hp": 9}),
        ("_.set('stat_data.name', 'a);\\'b');", {"name": "a);'b"}),
        ("_.set('name', Mira's aunt);", {"name": "Mira's aunt"}),
        ("_.set('name', (() => 1)());", {"name": "(() => 1)()"}),
        ("_.set('trust', 5, 6); _.add('trust[0]', 0.1);", {"trust": [6.1, START["trust"][1]]}),
        ("_.add('day', 86400000);", {"day": "2026-03-02T00:00:00.000Z"}),
        (
            "_.set('fixed[\"list\"][1]', {a: [1,],\n b: 'x'});",
            {"fixed": {"a": 1, "list": [1, {"a": [1], "b": "x"}, 3]}},
        ),
        (
            "_.insert('bag', 'tea'); _.assign('bag', 0, 'map');",
            {"bag": ["map", *START["bag"], "tea"]},
        ),
        ("_.insert('folk', 'Bo', {age: 3});", {"folk": MET | {"Bo": {"met": False, "age": 3}}}),
        ("_.assign('folk', {Ann: {age: 3}});", {"folk": MET | {"Ann": {"met": True, "age": 3}}}),
        ("_.remove('bag', 'key'); _.delete('bag', 0);", {"bag": ["lamp"]}),
        (
            "_.unset('folk.Ann'); _.remove('bag[1]');",
            {"folk": {"Sam": MET["Sam"]}, "bag": ["rope", "lamp"]},
        ),
        ("_.set('status_current_variables.hp', 1);", {"hp": 1}),
        (
            '<JSONPatch>[{"op": "replace", "path": "/name", "value": "the "old" one, 叫"灯""}]'
            "</JSONPatch>",
            {"name": 'the "old" one, 叫"灯"'},
        ),
        (
            "_.set('fixed', {a: 'it's' b: 'x' 'c': ['y' 'z']});",
            {"fixed": {"a": "it's", "b": "x", "c": ["y", "z"]}},
        ),
        ("<script>_.set('hp', 1);</script>", {}),
        (patch({"op": "replace", "path": "/hp", "value": 1}) + "_.add('hp', 2);", {"hp": 3}),
        (
            patch({"op": "delta", "path": "/hp", "value": "-4"}, {"op": "test", "path": "/x"}),
            {"hp": 6},
        ),
        (
            patch({"op": "add", "path": "/bag/-", "value": "_.add('hp', 1);"}),
            {"bag": [*START["bag"], "_.add('hp', 1);"]},
        ),
        (patch({"op": "insert", "path": "/folk/a~1b", "value": 1}), {"folk": MET | {"a~1b": 1}}),
        (
            patch({"op": "move", "from": "/bag/0", "path": "/bag/-"}),
            {"bag": ["key", "lamp", "rope"]},
        ),
        (
            "In a <json_patch>: <JSON_PATCH>[{op: remove, path: '/bag/0'},</json_patch>",
            {"bag": ["key", "lamp"]},
        ),
    ],
)
def test_commands(reply, changes):
    variables, warnings = mvu(VALUES, reply)
    assert (variables["stat_data"], warnings) == (START | changes, [])


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("_.set('mana', 1);", "there is no mana"),
        ("_.set('hp', 'much');", "not a number"),
        ("_.set('hp', 1)\n", "does not end in );"),
        ("_.set('hp', [1, 2;\n", "does not end in );"),
        ("_.set('hp');", "no value"),
        ("_.set('', 1);", "must stay an object"),
        ("_.add('name', 1);", "neither a number nor a date"),
        ("_.add('hp', true);", "not a number"),
        ("_.insert('fixed', 'b', 1);", "fixed is not extensible"),
        ("_.insert('fixed.list', 4);", "not extensible"),
        ("_.insert('hp', 4);", "neither a list nor an object"),
        ("_.remove('fixed.list', 0);", "not extensible"),
        ("_.remove('folk', 'Sam');", "folk.Sam is required"),
        ("_.remove('hp');", "hp is required"),
        ("_.remove('bag', 'gold');", "does not hold gold"),
        (f"_.set('name', {'[' * 99}{']' * 99});", "nested more than"),
        (patch({"op": "move", "from": "/bag/0", "path": "/fixed/b"}), "not extensible"),
        (patch({"op": "burn", "path": "/hp"}), "no such op"),
        ("<JSONPatch>[{'op'}]</JSONPatch>", "cannot read"),
        ('<JSONPatch>\n[{"op": "remove", "path": "/bag/0"}]', "never closed"),
    ],
)
def test_a_bad_command_is_skipped_with_a_warning_and_the_rest_run(command, why):
    variables, [warning] = mvu(VALUES, command + " _.add('hp', 1);")
    assert variables["stat_data"] == START | {"hp": 11}
    assert why in warning


def test_changes_are_noted_with_their_reasons():
    variables, _ = mvu(VALUES, "<UpdateVariable>_.set('fixed.a', 2);//why</UpdateVariable>")
    assert variables["delta_data"] == {"fixed": {"a": "1->2 (why)"}}
    assert variables["display_data"] == START | {"fixed": {"a": "1->2 (why)", "list": [1, 2, 3]}}


def test_switches_at_the_root_and_recursive_opening():
    values = (
        "{$meta: {strictSet: true}, p: [1, 'a'], r: {$meta: {recursiveExtensible: true}, l: []}}"
    )
    reply = "_.set('p', 2); _.insert('r.l', 1); _.insert('r', 'o', {}); _.insert('r.o', 'k', 1);"
    assert mvu(values, reply)[0]["stat_data"] == {"p": 2, "r": {"l": [1], "o": {"k": 1}}}


@pytest.mark.parametrize(
    "values",
    [
        "a: 1\r\nb: '{{user}}'",
        "<InitVar>\n```yaml\na: 1\nb: Sam\n```\n</InitVar>",
        '// note\n{a: +1, /* c */ "b": "Sam",}',
        "{a: 1, # note\n b: Sam # note\n}",
        '```json\n{"a": 1\n "b": "Sam"\n```',
    ],
)
def test_first_values_in_each_spelling(values):
    assert mvu(values, "")[0]["stat_data"] == {"a": 1, "b": "Sam"}


def test_books_load_once_and_a_greeting_replaces_the_cards_values():
    own = [
        {"comment": "[initvar] one", "content": text, "keys": []}
        for text in ("a: {x: 1}", "a: {y: 2}\nb: 1")
    ]
    fields = {
        "card": card(character_book={"entries": own}),
        "books": books(special("[InitVar]", "b: 2")),
    }
    made = scene(chat=[], **fields)
    for reply in ("_.add('b', 1);", "_.add('b', 1);"):
        messages.settle(made, "assistant", reply)
    assert made.variables["message"]["stat_data"] == {"b": 4, "a": {"x": 1, "y": 2}}
    shown = messages.greeting(scene(**fields), "<initvar>c: 1</initvar>_.add('c', 1);")
    assert shown.variables["message"]["stat_data"] == {"c": 2, "b": 2}
    assert messages.displayed(made, "Hi", 0) == "Hi\n\n<StatusPlaceHolderImpl/>"


def test_a_chat_file_is_replayed_from_its_last_stored_variables():
    log = [message(number, "_.add('hp', 1);") for number in (0, 2, 4)]
    shelf = books(special("[InitVar]", "hp: 10"))
    assert render("<%= variables.stat_data.hp %>", chat=log, books=shelf) == "13"
    log[1]["variables"] = [{"stat_data": {"hp": 50}, "initialized_lorebooks": ["Atlas"]}]
    assert render("<%= variables.stat_data.hp %>", chat=log, books=shelf) == "51"
    log[2]["variables"] = [{"other": 1}]
    assert render("<%= variables.stat_data.hp + variables.other %>", chat=log, books=shelf) == "52"
    redone = build(chat=log, books=shelf, type="swipe")
    assert redone.variables["message"]["stat_data"] == {"hp": 50}


@pytest.mark.parametrize("scope", ["message", "local", "initial"])
def test_data_from_elsewhere_has_pairs_and_is_open(scope):
    made = scene(variables={scope: {"stat_data": {"p": [1, "why"], "l": ["a", "b"]}}})
    reply = "_.set('p', 2); _.set('no', 1); _.set('l', ['c']); _.insert('l', 'd');"
    messages.settle(made, "assistant", reply)
    assert made.variables["message"]["stat_data"] == {"p": [2, "why"], "l": ["c", "d"]}


def test_an_update_block_starts_the_data_of_a_card_without_first_values():
    findings = []
    made, reply = scene(findings.append), "_.insert('', 'hp', 3); _.add('mp', 1);"
    messages.settle(made, "assistant", reply)
    assert "message" not in made.variables
    messages.settle(made, "assistant", f"<UpdateVariable>{reply}</UpdateVariable>")
    assert made.variables["message"]["stat_data"] == {"hp": 3}
    assert [one.message for one in findings] == ["_.add('mp', 1) was skipped: there is no mp"]


def test_data_too_deep_to_read_back_is_not_kept():
    made = scene(books=books(special("[InitVar]", "{$meta: {recursiveExtensible: true}}")))
    deep, path = "{a: " * 64 + "1" + "}" * 64, ".".join("a" * 63)
    with pytest.raises(TavError, match="the variables: JSON is nested"):
        messages.settle(made, "assistant", f"_.insert('', {deep}); _.set('{path}', {deep});")
    assert "message" not in made.variables


def test_a_continued_reply_runs_only_the_commands_that_it_finishes():
    made, start = scene(books=books(special("[InitVar]", "hp: 0"))), "_.add('hp', 1); _.add('h"
    messages.settle(made, "assistant", start)
    messages.settle(made, "assistant", "p', 10);", before=start)
    assert made.variables["message"]["stat_data"] == {"hp": 11}


SCHEMA = """z.object({
  hp: z.coerce.number().transform(n => _.clamp(n, 0, 10)),
  mood: z.enum(['calm', 'cross']).prefault('calm'),
  folk: z.record(z.string(), z.object({met: z.boolean().prefault(false)})).prefault({}),
})"""


@pytest.mark.parametrize(
    "script",
    [
        "import { registerMvuSchema } from 'https://example.invalid/mvu_zod.js';\n"
        f"export const Schema = {SCHEMA};\n$(() => {{ registerMvuSchema(Schema); no() }});",
        f'import{{registerMvuSchema as e}}from"m";import*as y from"zod";const t=y.{SCHEMA[2:]};'
        "$(async()=>{await waitGlobalInitialized('Mvu');e(t)});export{t as Schema};",
    ],
)
def test_a_cards_zod_schema_replaces_the_inferred_one(script):
    folder = {"scripts": [{"name": "shape", "enabled": True, "content": script}]}
    own = card(extensions={"tavern_helper": {"scripts": [folder]}})
    reply = "_.add('hp', 99); _.set('mood', 'odd'); _.insert('folk', 'Bo', {}); _.set('_id', 2);"
    variables, warnings = mvu("hp: 1\n_id: 1", reply, card=own)
    assert variables["stat_data"] == {
        "hp": 10,
        "_id": 1,
        "mood": "calm",
        "folk": {"Bo": {"met": False}},
    }
    assert "the card's schema refuses mood" in warnings[0]
    assert "read-only" in warnings[1]


def test_read_only_names_outlast_the_object_around_them():
    script = {"content": "registerMvuSchema(z.object({a: z.any()}))"}
    own = card(extensions={"tavern_helper": {"scripts": [script]}})
    variables, _ = mvu("a: {_id: 1, b: {_id: 2}}", "_.set('a', {b: {_id: 9}, c: 3});", card=own)
    assert variables["stat_data"] == {"a": {"_id": 1, "b": {"_id": 2}, "c": 3}}


def test_a_schema_that_cannot_run_leaves_the_data_open():
    own = card(extensions={"tavern_helper": {"scripts": [{"content": "registerMvuSchema(far)"}]}})
    variables, [warning] = mvu("a: {}", "_.insert('a', 'b', 1);", card=own)
    assert variables["stat_data"] == {"a": {"b": 1}}
    assert "far is not defined" in warning


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.1 + 0.2", 0.3),
        ("-2 ^ 2 + 2 ** 3 ** 2", 508),
        ("Math.max(1, round(2.5)) % 2", 1),
        ("1 / 0", "1 / 0"),
        ("9 ^ 9 ^ 9", "9 ^ 9 ^ 9"),
        ("2026-03-01", "2026-03-01"),
        ("12:30", "12:30"),
        ("'1 + 1'", "1 + 1"),
        ("'\\ud83d\\ude00\\n'", "😀\n"),
        ("undefined", None),
        ("[灯, 二]", ["灯", "二"]),
        ("__import__('os')", "__import__('os')"),
    ],
)
def test_values(text, value):
    assert literals.argument(text) == value


@pytest.mark.parametrize(
    "opening", ["_.set('", "_.set(,'\\'", "<JSONPatch>", "<script>", "_.set((", "_.add(a, "]
)
def test_a_long_run_of_openings_is_read_to_an_end(opening):
    assert all(command.fault for command in commands(opening * 30_000))
