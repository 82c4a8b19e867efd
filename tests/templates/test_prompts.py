"""Templates in a prompt: special entries, decorators, injections and regexes."""

import pytest

from prompt_scenes import books, build, card, chat, message, preset, reasons, scene, texts
from tavkit.base.errors import TavError
from tavkit.prompt.build import context_start
from tavkit.templates import messages
from template_scenes import CHAT, built, sent, special, text


def test_the_entries_of_a_message_share_a_scope_unless_private():
    first = text("<% const a = 1 -%>")
    assert sent(first, text("<%= a %>")) == ["1", *CHAT]
    assert sent(first, text("@@private\n<% const a = 2 %><%= a %>")) == ["2", *CHAT]
    assert sent(text("<% if (0) { %>"), text("no"), text("<% } %>")) == CHAT


@pytest.mark.parametrize("squashed", [False, True])
@pytest.mark.parametrize("position", [0, 4])
@pytest.mark.parametrize(
    ("content", "error"),
    [
        ("@@private\none\n<%= nothing %>", "line 3: ReferenceError"),
        ("one\n<% if (1) { %>\nthree", r"line \d: SyntaxError"),
        ("one\n<% const a = 2 %>", "line 2: SyntaxError"),
        ("one\n<% a", "line 2: <% is never closed"),
        ("@@private\n@@if nothing\nx", "line 2: ReferenceError"),
    ],
)
def test_an_error_names_the_entry_in_a_merged_message(content, error, position, squashed):
    spot = {"position": position, "depth": 1}
    entries = [text("a\n<% const a = 1 %>\nb"), text(content, comment="Bad"), text("<%= 1 %>\nc")]
    with pytest.raises(TavError, match=f'^entry 1 "Bad" of Atlas: {error}'):
        build(
            books=books(*(one | spot for one in entries)),
            preset={"squash_system_messages": squashed},
        )


def test_card_fields_and_presets_run_but_chat_and_memories_do_not():
    prompt = build(
        card=card(description="<%= 1 + 1 %>"),
        preset=preset(
            ("main", {"content": "<%= 3 %>"}),
            "charDescription",
            "chatHistory",
            squash_system_messages=True,
        ),
        chat=[message(0, "a<% setvar('x', 1) %>b")],
        memories=["<% setvar('x', 1) %>"],
    )
    assert texts(prompt) == ["3\n2\n[Remembered from earlier:\n- <% setvar('x', 1) %>]", "ab"]
    assert "message" not in prompt.variables
    with pytest.raises(TavError, match=r"^card:description: line 2"):
        build(card=card(description="a\n<%= no %>"), preset={"squash_system_messages": True})


@pytest.mark.parametrize(
    ("said", "quoted"), [("a<% setvar('x', 1) %>b", "ab"), ("5 <% 7", "5 <% 7")]
)
def test_a_message_that_a_macro_quotes_is_not_run(said, quoted):
    entries = text("{{lastUserMessage}}|<%- await getwi('T') %>"), special("T", "{{lastMessage}}")
    fields = {"chat": [message(1, said)]}
    prompt = built(*entries, **fields)
    assert texts(prompt) == [f"{quoted}|{quoted}", quoted]
    assert "message" not in prompt.variables
    assert sent(text("{{lastMessage}}"), settings={"templates": False}, **fields) == [said, said]


def test_templates_can_be_switched_off():
    entries = text("@@if false\n<%= 1 %>"), special("[GENERATE:BEFORE]", "x")
    assert sent(*entries, settings={"templates": False}) == ["<%= 1 %>", *CHAT]


def test_generate_entries():
    assert sent(
        special("[GENERATE:AFTER]", "<%= generateBuffer.length %>/<%= generateData.length %>"),
        special("[GENERATE:BEFORE] two", "B", order=2),
        special("[GENERATE:BEFORE] one", "A", order=1),
        special("Note", "@@generate_before\n@@always_enabled\nC", disable=False),
        special("[GENERATE:0:AFTER]", "<%= world_info.uid %>"),
        special(
            "[GENERATE:REGEX:MESSAGE [1]]", "<%= [matched_message_role, matched_message_index] %>"
        ),
        special("[GENERATE:AFTER]", "!", key=["message"]),
        special("[GENERATE:AFTER]", "never", key=["gull"]),
        special("[GENERATE:AFTER]", "@@if false\nnever"),
        special("[GENERATE:7:BEFORE]", "never"),
    ) == ["ABCMessage 0.4", "user,1Message 1.30/2!"]


def test_an_enabled_special_entry_is_an_ordinary_one_unless_asked():
    entry = special("[GENERATE:AFTER]", "x", disable=False)
    assert sent(entry) == ["x", *CHAT]
    assert sent(entry, settings={"template_entries": "all"}) == [CHAT[0], "Message 1.x"]


@pytest.mark.parametrize(
    ("title", "at", "role"),
    [
        ("@INJECT pos=0", 0, "system"),
        ("@INJECT: pos=2 role=user]", 1, "user"),
        ("@INJECT pos=-1,role=assistant", 3, "assistant"),
        ("@INJECT pos=99,role=odd", 4, "system"),
        ("@INJECT target=user,at=after", 2, "system"),
        ("@INJECT target=user,index=-1,at=before", 3, "system"),
        ("@INJECT regex=^message [2,3],at=after,role=user", 3, "user"),
    ],
)
def test_inject_entries_are_off_until_asked_for(title, at, role):
    entries = (
        special(title, "<%= 1 %>"),
        special("@INJECT pos=1", "no", probability=0, useProbability=True),
    )
    assert reasons(built(*entries))["lore:Atlas#0"] == "template_inject is off"
    prompt = built(*entries, chat=chat(4), settings={"template_inject": True})
    assert prompt.messages.pop(at) == {"role": role, "content": "1"}
    assert len(prompt.messages) == 4


def test_if_and_preprocessing_come_before_the_scan():
    prompt = built(
        text("@@if variables.on\nyes"),
        text("@@if !variables.on\ngull"),
        text("@@preprocessing\n<%= 'ta' + 'rn' %>", key=["<%= 'Mess' + 'age' %>"]),
        text("by gull", key=["gull"]),
        text("by tarn", key=["tarn"]),
        text("@@only_preload\n<% define('n', 1) %>never"),
        text("<%= n %>"),
        variables={"local": {"on": True}},
        settings={"world_info_recursive": True},
    )
    assert texts(prompt)[0] == "yes\ntarn\nby tarn\n1"
    assert reasons(prompt)["lore:Atlas#1"] == "its @@if is false"


def test_activewi_fires_entries_in_the_same_turn_with_effects_once():
    prompt = built(
        text(
            "{{incvar::m}}<% incvar('n'); for (const n of 'ACDE') await activewi(n, n === 'E') %>"
        ),
        special("A", "a<% await activewi('B') %>"),
        text("b", comment="B", key=["gull"]),
        special("C", "@@dont_activate\nc"),
        special("D", "d", probability=0, useProbability=True),
        special("E", "e", probability=0, useProbability=True),
    )
    assert texts(prompt)[0] == "1\na\nb\ne"
    assert prompt.variables == {"local": {"m": 1}, "global": {}, "message": {"n": 1}}


def test_output_that_outgrows_its_source_makes_the_history_shorter():
    entry = text("<% incvar('n') %><%= 'word '.repeat(300) %>")
    prompt = built(entry, chat=chat(200), max_context=600)
    assert 580 < prompt.explanation["tokens"] <= 600
    assert texts(prompt)[-1] == "Message 199."
    assert prompt.variables["message"] == {"n": 1}


def test_a_trial_changes_nothing():
    made = scene(books=books(text("@@if incvar('n')\nx")))
    assert context_start(made) == 0
    assert made.variables == {"local": {}, "global": {}}


def test_the_cache_layout_puts_what_scripts_can_change_after_the_chat():
    entries = text("still"), text("@@if true\nmaybe"), text("{{get_chat_variable::a}}")
    assert sent(*entries, layout="cache") == ["still", *CHAT, "maybe\nnull"]


def test_an_earlier_text_reads_what_a_later_one_injects():
    reader = text(
        "<%= getPromptsInjected('k') %>|"
        "<%= getPromptsInjected('k', [{search: /\\n/g, replace: '+'}]) %>"
    )
    calls = ["'c', 200", "'a', 1", "'a', 1", "'x', 9, 0, 'id'", "'$&', 9, 0, 'id'"]
    writer = text(
        "".join(f"<% injectPrompt('k', {call}) %>" for call in calls), position=4, depth=0
    )
    prompt = built(reader, writer)
    assert texts(prompt) == ["a\n$&\nc|a+$&+c", *CHAT]
    assert "templates" not in prompt.variables


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("{}", ["ssage", "M# 0.", "M# 1."]),
        ("{user: false, worldinfo: true}", ["s#", "M# 0.", "Message 1."]),
        ("{generate: true, minDepth: 1}", ["s#", "M# 0.", "Message 1."]),
        ("{message: true}", ["ssage", *CHAT]),
    ],
)
def test_where_a_regex_works(options, expected):
    assert (
        sent(
            text(
                f"ssage<% activateRegex('/e?s?sage/g', m => m[0] == 's' ? 's#' : '#', {options}) %>"
            )
        )
        == expected
    )


def test_render_entries_are_shown_and_never_sent_or_kept():
    entries = [
        special("[RENDER:BEFORE]", "<%= '<' %><%- '<' %><% setvar('a', 1) %><%= message_id %> "),
        special("Panel", "@@render_after\n@@iframe A & B\n@@message_formatting\n*hp*"),
    ]
    assert sent(*entries) == CHAT
    made = scene(books=books(*entries))
    assert messages.displayed(made, "Hi", 2, markdown=str.upper) == (
        "&#60;<2 Hi\n\n<details><summary>A &amp; B</summary>"
        "\n\n```html\n*HP*\n```\n\n</details>\n\n"
    )
    assert messages.displayed(made, "Hi", 1) == "Hi"
    assert "message" not in made.variables


@pytest.mark.parametrize(
    ("said", "bar", "seen"),
    [
        (
            "",
            "{{get_message_variable::stat_data.hp}} <%= variables.stat_data.hp + '<' %>",
            "9 9&#60;",
        ),
        (
            "",
            "<%= 1 %>```<%= a %>```<script><%= b %></script>",
            "1```<%= a %>```<script><%= b %></script>",
        ),
        ("<%= no %>", "{{get_message_variable::stat_data.hp}}", "<%= no %>9"),
    ],
)
def test_a_display_script_may_bring_macros_and_templates(said, bar, seen):
    script = {"findRegex": "/\\s*<StatusPlaceHolderImpl.>/", "replaceString": bar}
    script |= {"placement": [2], "markdownOnly": True}
    made = scene(books=books(special("[InitVar]", "hp: 9")), scripts=[script])
    assert messages.shown(made, said, 2, placement=2) == seen
    assert messages.shown(made, said, 2, placement=None).strip() == said


def test_a_stray_tag_in_a_reply_is_text():
    findings = []
    assert messages.settle(scene(findings.append), "assistant", "5 <% 7") == "5 <% 7"
    assert "never closed" in findings[0].message


@pytest.mark.parametrize(
    "fields",
    [
        {"variables": {"message": []}},
        {"variables": {"templates": {"injections": [1]}}},
        {"variables": {"templates": {"regexes": [{"turns": 1}]}}},
        {"variables": {"templates": {"definitions": {"values": 1}}}},
        {"settings": {"templates": "no"}},
        {"settings": {"template_entries": "some"}},
    ],
)
def test_state_of_the_wrong_shape_is_refused(fields):
    with pytest.raises(TavError, match=r"^/(variables|settings)/"):
        built(text("<%= 1 %>"), **fields)
