"""Findings about scripts, for `card lint` and `lore lint`."""

from card_making import book, card, entry
from tavkit.engines.js import shared_engine
from tavkit.templates.lint import book_findings, card_findings


def found(**data):
    findings = list(card_findings(card(**data), shared_engine()))
    return [(finding.code, finding.pointer, finding.message) for finding in findings]


def test_syntax_errors_have_their_field_and_line():
    lore = book(entry(content="@@if a ==\nx"), entry(content="@@private\n\n<% let 1 %>"))
    findings = found(
        description="a\n<% b", alternate_greetings=["", "<%= ) %>"], character_book=lore
    )
    assert [(pointer, message.partition(":")[0]) for _, pointer, message in findings] == [
        ("/data/description", "line 2"),
        ("/data/alternate_greetings/1", "line 1"),
        ("/data/character_book/entries/0/content", "line 1"),
        ("/data/character_book/entries/1/content", "line 3"),
    ]


def test_unsupported_calls_are_named_once():
    code = """<% await execute('/echo'); execute('again')
        SillyTavern.getContext(); $('a'); TavernHelper.triggerSlash('x'); getVar('a')
        new Intl.NumberFormat() %>"""
    assert [message for _, _, message in found(description=code)] == [
        "line 1: execute is not available to templates",
        *(
            f"line 2: {name} is not available to templates"
            for name in ("SillyTavern", "$", "TavernHelper.triggerSlash", "getVar")
        ),
        "line 3: Intl is not available to templates",
    ]


def test_sound_scripts_have_no_findings_and_are_not_run():
    code = """<% for (;;) {} // execute(a)
        const 算 = (parent, work) => work(parent.a, 'fetch(1)', /getqr(x)/);
        function own() {} const kit = { method(a, b = 1) { return new Map() } };
        if (typeof getqr === 'function' && {{getvar::a}} > 1) getqr(own(算(), shared()));
        print(_.get(getvar('a'), `${1}`), parseInt('1'), TavernHelper.getLastMessageId()) %>
        fetch(this) is text"""
    lore = book(entry(content="<% define('shared', async () => await getwi('a')) %>"))
    assert found(description=code, character_book=lore) == []


def test_special_entries_that_will_not_work():
    rows = {
        "0": {"uid": 0, "comment": "[InitVar]", "content": "a: [1"},
        "1": {"uid": 1, "comment": "[GENERATE:AFTER]", "content": "x"},
        "2": {"uid": 2, "comment": "@INJECT por=1", "content": "x", "disable": True},
        "3": {"uid": 3, "comment": "[InitVar]", "content": "name: {{user}}"},
    }
    assert [(one.code, one.pointer) for one in book_findings({"entries": rows}, None)] == [
        ("template-variables", "/entries/0/content"),
        ("template-entry", "/entries/1"),
        ("template-entry", "/entries/2"),
    ]


def test_fields_of_the_wrong_type_are_left_to_other_rules():
    assert (
        found(description=1, alternate_greetings=2, character_book={"entries": [3, {"content": 4}]})
        == []
    )
