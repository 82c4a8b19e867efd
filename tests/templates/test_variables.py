"""The variable functions, the variable macros, and first values."""

import pytest

from prompt_scenes import books, card, chat, scene
from tavkit.base.errors import TavError
from tavkit.templates import messages
from template_scenes import after, render, special


def test_scopes_lie_over_each_other_by_top_level_name():
    held = {
        "global": {"a": 1, "b": 1, "c": 1, "d": 1},
        "initial": {"b": 2, "c": 2, "d": 2},
        "local": {"c": 3, "d": {"x": 3}},
        "message": {"d": {"y": 4}},
    }
    assert after("<%= JSON.stringify(variables) %>", **held) == (
        '{"a":1,"b":2,"c":3,"d":{"y":4}}',
        held,
    )
    reads = "getGlobalVar('d'), getvar('d.x', 'local'), getMessageVar('c', {defaults: 9})"
    assert after(f"<%= [{reads}] %>", **held)[0] == "1,3,9"


@pytest.mark.parametrize(
    ("code", "output", "message"),
    [
        ("setvar('a.b[0]', 1)", "1", {"a": {"b": [1]}}),
        ("setvar('n', 2, 'nx')", "", {}),
        ("setvar('n', 2, 'nxs')", "2", {"n": 2}),
        ("setvar('m', 2, 'xx')", "", {}),
        ("setvar('n', 2, 'xxs')", "", {}),
        ("setvar('n', 2, {flags: 'xx', results: 'old'})", "5", {"n": 2}),
        ("setvar('n', 2, 'fullcache').text", "abc", {"n": 2}),
        ("setvar('t', 1, 'cache') + variables.t", "2", {}),
        ("setvar('o', {y: 2}, {merge: true}).x", "1", {"o": {"x": 1, "y": 2}}),
        ("setvar(null, {k: 1}).k + variables.k", "2", {"k": 1}),
        ("setvar('j', 'v', {index: 0}) + getvar('j', {index: 0})", "vv", {"j": '["v"]'}),
        ("incvar('n')", "6", {"n": 6}),
        ("incvar('n', 99, {max: 10})", "10", {"n": 10}),
        ("decvar('m', 2, {defaults: 1, min: 0})", "0", {"m": 0}),
        ("insvar('list', 0, 1)", "a,0,b", {"list": ["a", 0, "b"]}),
        ("insvar('list', 0)", "a,b,0", {"list": ["a", "b", 0]}),
        ("insvar('text', '-', 1)", "a-bc", {"text": "a-bc"}),
        ("insertMessageVar('o', 2, 'y').y", "2", {"o": {"x": 1, "y": 2}}),
        ("delvar('list', 0)", "b", {"list": ["b"]}),
        ("delvar('list', 'b')", "a", {"list": ["a"]}),
        ("delvar('text', 'b')", "ac", {"text": "ac"}),
        ("delvar('o', 'x').x", "", {"o": {}}),
        ("(setvar('m', 1), delMessageVar('m'), variables.m)", "", {}),
        ("(getvar('o').x = 2, variables.o.x)", "2", {}),
        ("(getvar('o', {clone: true}).x = 2, variables.o.x)", "1", {}),
        (
            "patchVariables('list', [{op: 'add', path: '/-', value: 1}])",
            "a,b,1",
            {"list": ["a", "b", 1]},
        ),
        (
            "jsonPatch(variables.o, [{op: 'move', from: '/x', path: '/~1'}])['/'] + variables.o.x",
            "2",
            {},
        ),
        ("TavernHelper.insertOrAssignVariables({k: 1}, {type: 'message'}).k", "1", {"k": 1}),
        ("(setvar('__proto__.bad', 1), {}.bad)", "", {}),
    ],
)
def test_writes(code, output, message):
    local = {"n": 5, "o": {"x": 1}, "list": ["a", "b"], "text": "abc"}
    kept = {"local": local} | ({"message": message} if message else {})
    assert after(f"<%= {code} %>", local=local) == (output, kept)


def test_macros_and_templates_share_variables_and_others_are_left_exact():
    template = "{{setvar::a::2}}<% incLocalVar('a'); setGlobalVar('g', [1]); delLocalVar('x') %>"
    assert after(template, local={"big": 2**70 + 1, "x": 1})[1] == {
        "local": {"big": 2**70 + 1, "a": 3},
        "global": {"g": [1]},
    }


def test_writing_one_member_keeps_the_first_values_of_the_others():
    _, kept = after("<% incvar('mira.trust') %>", initial={"mira": {"trust": 1, "mood": "dry"}})
    assert kept["message"] == {"mira": {"trust": 2, "mood": "dry"}}


def test_a_patch_is_all_or_nothing():
    patch = "[{op: 'remove', path: '/x'}, {op: 'test', path: '/y', value: 1}]"
    template = f"<% try {{ patchVariables('o', {patch}) }} catch (e) {{ print(e.message) }} %>"
    output, kept = after(template, local={"o": {"x": 1}})
    assert output.startswith("operation 2 (test /y)")
    assert kept == {"local": {"o": {"x": 1}}}


@pytest.mark.parametrize("schema", ["{hp: z.number().min(0)}", "z.object({hp: z.number().min(0)})"])
def test_a_schema_refuses_a_bad_write_and_allows_other_names(schema):
    start = f"<% setVariableSchema({schema}); setvar('other', 1); setvar('hp', 1) %>"
    assert after(start)[1] == {"message": {"other": 1, "hp": 1}}
    with pytest.raises(TavError, match="line 2: Error: the schema refuses hp"):
        after(start + "\n<% decvar('hp', 2) %>")


def test_a_chat_file_has_variables_for_each_message_and_swipe():
    log = chat(4)
    log[0] |= {"variables": [{"hp": 1}]}
    log[2] |= {"variables": {"0": {"hp": 2}, "1": {"hp": 3}}, "swipe_id": 1}
    reads = ", ".join(
        f"getvar('hp', {{withMsg: {which}}})" for which in ("{id: 0}", "{id: -3}", "{}")
    )
    assert render(f"<%= [variables.hp, {reads}] %>", chat=log) == "3,1,1,3"


def test_initial_variables_merge_from_json_yaml_and_templates():
    shelf = books(
        special("[InitialVariables]", '{"a": {"x": 1, "l": [1, 2]}, "who": "{{char}}"}'),
        special("More", "@@initial_variables\na:\n  y: <%= 1 + 1 %>\n  l: [no]"),
        special("[InitialVariables] switched off", "a: 0", disable=False),
    )
    made = scene(books=shelf)
    messages.render(made, "")
    assert made.variables["initial"] == {"a": {"x": 1, "l": ["no"], "y": 2}, "who": "Mira"}
    with pytest.raises(TavError, match=r'entry 0 "\[InitialVariables\]" of Atlas: .* an object'):
        render("", books=books(special("[InitialVariables]", "[1]")))


@pytest.mark.parametrize(
    ("text", "output"),
    [
        ("{{get_message_variable::stat_data.name}}", "<%= 1 %>"),
        ("{{get_message_variable::stat_data.bag}}", '{"keys":[1,2],"lamp":true}'),
        ("{{get_message_variable::stat_data.bag.keys[1]}} {{get_chat_variable::no}}", "2 null"),
        (
            "bag:\n  {{format_message_variable::stat_data.bag}}",
            "bag:\n  keys:\n  - 1\n  - 2\n  lamp: true",
        ),
        ("<% setGlobalVar('g', 1) %>{{get_global_variable::g}}{{get_character_variable::c}}", "17"),
        ("<%= {{get_message_variable::stat_data.bag.keys}}.length %>", "2"),
    ],
)
def test_variable_macros(text, output):
    data = {"name": "<%= 1 %>", "bag": {"keys": [1, 2], "lamp": True, "$secret": 1}}
    own = card(extensions={"tavern_helper": {"variables": {"c": 7}}})
    assert render(text, variables={"message": {"stat_data": data}}, card=own) == output


def test_variable_macros_in_many_tags_share_one_limit():
    with pytest.raises(TavError, match="variable macros give more than 16 MB"):
        after("<% '{{get_chat_variable::a}}' %>" * 20, local={"a": "x" * 2**20})
