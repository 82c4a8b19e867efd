"""One template: what is added to EJS, the libraries, the helpers, and errors."""

import pytest

from prompt_scenes import books, card, chat, preset, scene
from tavkit.base.errors import TavError
from tavkit.templates import messages
from template_scenes import render, special


@pytest.mark.parametrize(
    ("template", "output"),
    [
        ("<% print(1, null, 'b') %>", "1b"),
        ("<%= '<b>' %>", "<b>"),
        ("<%= await evalTemplate('<%= a + 1 %>', {a: 2}) %>", "3"),
        ("<#escape-ejs><% no %><#/escape-ejs><%= 1 %>", "<% no %>1"),
        ("a<% return %>b", "a"),
        ("<% loose = 2 %><%= loose %><%= this.charName %>", "2Mira"),
        ("{{char}} <%= '{{user}}'.length %>", "Mira 3"),
        ("<% const _ = 1, z = 2, name = 3, print = 4 %><%= _ + z + name + print %>", "10"),
        ("<% var z = 2; position = 1; cache = 2 %><%= z %>", "2"),
        ("<% function define(a) { return a } %><%= define(1) %>", "1"),
        ("<% console.log(1); toastr.info(2) %><%= window.TavernHelper.getLastMessageId() %>", "3"),
        ("<%= _.chain([3, 1, 2]).sortBy().map(n => n * 2).value() %>", "2,4,6"),
        ("<%= z.object({a: z.coerce.number().prefault(4)}).parse({}).a %>", "4"),
        ("<%= YAML.stringify(YAML.parse('a: [no]')) %>", "a:\n  - no\n"),
        ("<%= JSON.stringify(parseJSON(\"{a: 'b', c: [1, 2,\")) %>", '{"a":"b","c":[1,2]}'),
        (
            "<%= new Date().toISOString() %> <%= Date.now() %>",
            "2026-03-01T12:00:00.000Z 1772366400000",
        ),
        ("<%= new Date(0).getHours() %> <%= new Date() instanceof Date %>", "0 true"),
        ("<%= [userName, charName, runType, generateType] %>", "Sam,Mira,generate,normal"),
        ("<%= [lastMessageId, lastUserMessageId, lastCharMessage] %>", "3,3,Message 2."),
        ("<%= charAvatar %>", "characters/Mira.png"),
        ("<% console.time('a'); self.toastr.options = {} %><%= getvar('no', 'none') %>", ""),
        (
            "<%= [1234567.8916, -1000, 999, NaN].map(n => n.toLocaleString('zh-CN')).join(' ') %>",
            "1,234,567.892 -1,000 999 NaN",
        ),
        ("<%= 1e3.toLocaleString('en', {minimumFractionDigits: 2}) %>", "1,000.00"),
    ],
)
def test_output(template, output):
    assert render(template) == output


def test_the_seed_fixes_every_kind_of_dice():
    dice = "<%= Math.random() %>|<%= _.random(1e9) %>|<%= faker.fakerEN.string.uuid() %>"
    first, again, other = (render(dice, seed=seed).split("|") for seed in (1, 1, 2))
    assert first == again
    assert not set(first) & set(other)
    assert render("<%= Math.random() %>", chat=chat(5)) != first[0]
    assert render("<%= Math.random() %>", seed=None) != render("<%= Math.random() %>", seed=None)


@pytest.mark.parametrize(
    ("call", "output"),
    [
        ("getChatMessage(0)", "Message 0."),
        ("getChatMessage(-1)", "Message 3."),
        ("getChatMessage(-1, 'assistant')", "Message 2."),
        ("getChatMessage(9)", ""),
        ("getChatMessages(2)", "Message 0.,Message 1."),
        ("getChatMessages(-2, 'user')", "Message 1.,Message 3."),
        ("getChatMessages(0, 1, 'user')", "Message 1."),
        ("matchChatMessages('e [23]')", "true"),
        ("matchChatMessages('1')", "false"),
        ("matchChatMessages([/9/, '1'], {start: 0})", "true"),
        ("matchChatMessages(['2', '3'], {and: true})", "false"),
        ("matchChatMessages('1', {role: 'user'})", "true"),
    ],
)
def test_history(call, output):
    assert render(f"<%= {call} %>") == output


SHELF = books(
    special("Stage 10", "ten"),
    special("Stage 1", "@@private\n{{char}} <%= world_info.comment %> <%= this.mood %>"),
    special("[odd] (title", "odd"),
    special("Outer", "(<%= await getwi('Stage 1') %>)"),
    special("Self", "<%= await getwi('Self') %>"),
    special("Macros", "{{getvar::a}}{{setvar::b::2}}<%= variables.b %>"),
    special("Broken", "@@private\nfine\n<%= nothing %>"),
    {
        "comment": "Gull",
        "key": ["gull"],
        "keysecondary": ["sea"],
        "selective": True,
        "content": "g",
    },
)


@pytest.mark.parametrize(
    ("call", "output"),
    [
        ("await getwi('Stage 1', {mood: 'glad'})", "Mira Stage 1 glad"),
        ("await getwi('Outer', {mood: 'sad'})", "(Mira Stage 1 sad)"),
        ("await getwi('Atlas', 0)", "ten"),
        ("await getWorldInfo(null, /ge \\d\\d/)", "ten"),
        ("await getwi('^Sta')", "ten"),
        ("await getwi('[odd] (title')", "odd"),
        ("await getwi('Missing') + await getwi('Other book', 0)", ""),
        ("setLocalVar('a', 1) + await getwi('Macros')", "112"),
        ("(await getWorldInfoData('Atlas')).length", "8"),
        ("(await getEnabledWorldInfoEntries(true, false)).length", "0"),
        ("(await getWorldInfoActivatedData('Atlas', 'a gull', {constant: false})).length", "0"),
        (
            "(await getWorldInfoActivatedData('Atlas', ['gull', 'sea'], {disabled: false}))[0].uid",
            "7",
        ),
        ("(await activewi('Gull')).uid + ':' + await activewi('Missing')", "7:null"),
        (
            "(await getCharData()).description + await getCharData('Nobody')",
            "She keeps the light.null",
        ),
        ("await getchar('Mira', '<%= name %>!')", "Mira!"),
        ("await getchar()", "<Mira>\nname: Mira\nShe keeps the light.\n</Mira>"),
        ("await getpreset('Style')", "Be 2."),
    ],
)
def test_lore_card_and_preset(call, output):
    style = preset(("style", {"name": "Style", "content": "Be <%= 1 + 1 %>."}))
    assert render(f"<%= {call} %>", books=SHELF, preset=style, card=card()) == output


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("a\nb <% c", "the text: line 2: <% is never closed"),
        ("a\n<%\n\nlet a = ;\n%>", "the text: line 4: SyntaxError"),
        ("<%# a\nb %>\n<% let a = 1\n\nnothing() %>", "line 5: ReferenceError: nothing is not"),
        ("<% if (0) { -%>\n\n<% } else if (no) { %><% } %>", "line 3: ReferenceError"),
        ("<% [1].forEach(() => { %>\n\n<%= no %><% }) %>", "line 3: ReferenceError"),
        ("<%= await getwi('Broken') %>", 'entry 6 "Broken" of Atlas: line 3: ReferenceError'),
        ("<%= await getwi('Outer') %>\n<%= no %>", "the text: line 2: ReferenceError"),
        ("<%= await getwi('Self') %>", '"Self" of Atlas: line 1: .* more than 32 deep'),
        ("\n<% for (;;) print('x'.repeat(1e6)) %>", "line 2: .* prints more than 16 MB"),
        ("\n<% setvar('a', 'x'.repeat(9e6)) %>", "line 2: .* larger than 8 MB"),
        ("<% for (const a of 'ab') setvar(a, a.repeat(5e6)) %>", "the variables: .* than 8 MB"),
        ("<% parseJSON('1'.repeat(2e6)) %>", "line 1: .* at most 1 MB"),
        ("<% await evalTemplate('a'.repeat(2e6)) %>", "line 1: .* at most 1 MB"),
        ("<% selectActivatedEntries(Array(1e5).fill({}), '') %>", "at most 50,000 entries"),
        (
            "<% jsonPatch([[1]], Array(60).fill({op: 'copy', from: '/0', path: '/0/-'})) %>",
            "line 1: .* copies more than 1 MB",
        ),
        ("\n<% const a = {}; a.a = a; setvar('a', a) %>\n<% 1 %>", "line 2: TypeError"),
        ("<% selectActivatedEntries([1], '') %>", "must be an object"),
        ("<% Object.prototype.toJSON = () => 5; setvar('a', 1) %>", "must be an object"),
        ("<% Array.prototype.toJSON = () => 'x'; getChatMessage(0) %>", "line 1"),
    ],
)
def test_an_error_names_its_place_and_changes_nothing(template, message):
    made = scene(books=SHELF, variables={"local": {"kept": 1}})
    with pytest.raises(TavError, match=message):
        messages.render(made, "{{setvar::b::1}}<% setLocalVar('kept', 2) %>" + template)
    assert made.variables == {"local": {"kept": 1}, "global": {}}
