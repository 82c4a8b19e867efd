"""What templates keep from turn to turn."""

import json

import pytest

from prompt_scenes import books, scene, texts
from tavkit.base.errors import TavError
from tavkit.prompt.build import build_prompt
from tavkit.templates import messages
from template_scenes import CHAT, PLAIN, text


class Turns:
    """Each step starts from the JSON that the one before left, as a new process would."""

    def __init__(self, *entries):
        self.entries, self.variables = entries, {}

    def step(self, work):
        made = scene(books=books(*self.entries), variables=self.variables, **PLAIN)
        result = work(made)
        self.variables = json.loads(json.dumps(made.variables))
        return result

    def prompt(self):
        return self.step(lambda made: texts(build_prompt(made)))

    def reply(self, reply):
        return self.step(lambda made: messages.settle(made, "assistant", reply))


def test_a_reply_can_activate_an_entry_for_the_next_prompt():
    turns = Turns(text("gulls", key=["gull"]))
    turns.reply("<% await activateWorldInfoByKeywords('a gull') %>")
    assert [turns.prompt(), turns.prompt()] == [["gulls", *CHAT], CHAT]


def test_sticky_injections_and_regexes_count_prompts():
    once = "injectPrompt('k', 'i', 1, 2); activateRegex(/Message/, 'M', {sticky: 2, maxDepth: 0})"
    turns = Turns(
        text(f"<% if (incvar('n') === 1) {{ {once} }} %>[<%= getPromptsInjected('k') %>]")
    )
    shorter = [CHAT[0], "M 1."]
    expected = [["[i]", *shorter], ["[i]", *shorter], ["[i]", *CHAT], ["[]", *CHAT]]
    assert [turns.prompt() for _ in expected] == expected
    assert "templates" not in turns.variables


def test_a_prompts_regex_works_on_its_reply_and_on_the_display():
    code = "const by = 2; activateRegex(/\\d/g, n => n * by, {message: true});"
    turns = Turns(
        text(f"<% {code} activateRegex('a', '<i>$0</i>', {{message: true, html: true}}) %>")
    )
    turns.prompt()
    assert turns.reply("a 1 <%= 'x'.length %>") == "a 2 1"
    assert turns.step(lambda made: messages.displayed(made, "a 2", 0)) == "<i>a</i> 2"


def test_definitions_outlast_their_turn_with_what_they_close_over():
    turns = Turns()
    turns.reply("""<% let count = 0; const names = new Map([[1, /a/i]]);
        function step() { return ++count }
        if (true) { const by = 10; define('tools.next', () => step() * by) }
        define('peek', function () { return `${count} ${names.get(1)} ${this.charName}` });
        define('kit', {say(word) { %>[<%= word %>]<% }}); define('kit', {n: NaN}, true) %>""")
    assert turns.reply("<%= tools.next() %>") == "10"
    assert (
        turns.reply("<%= tools.next() %> <%= peek() %><% kit.say(kit.n) %>")
        == "20 2 /a/i Mira[NaN]"
    )


def test_a_definition_that_cannot_come_back_fails_only_when_it_is_called():
    turns = Turns()
    turns.reply("""<% class A { a() { return 1 } }; class B extends A {}; define('B', B);
        define('C', (Base => class extends Base {})(A)) %>""")
    assert turns.reply("<%= new B().a() %>") == "1"
    with pytest.raises(TavError, match="could not be kept"):
        turns.reply("<%= new C() %>")


def test_lore_is_preloaded_dry_so_its_functions_and_schema_are_there_for_a_reply():
    made = "define('twice', (n => m => n * m)(2)); setVariableSchema({hp: z.number()})"
    writes = "incvar('wet'); incvar('dry', 1, {dryRun: true})"
    turns = Turns(
        text(f"{{{{incvar::m}}}}<% {made}; {writes} %>", key=["gull"]),
        text("@@dont_preload\n<% define('late', 1) %>", key=["gull"]),
        text("<% define('broken', nothing) %>", key=["gull"]),
    )
    for _ in range(2):
        assert turns.reply("<%= twice(2) %> <%= typeof late %>") == "4 undefined"
    assert (turns.variables["message"], turns.variables["local"]) == ({"dry": 1}, {})
    with pytest.raises(TavError, match="the reply: line 1: Error: the schema refuses hp"):
        turns.reply("<% setvar('hp', 'x') %>")
