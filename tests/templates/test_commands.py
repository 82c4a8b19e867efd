"""`tav template render`, and scripted cards through `prompt build`, `card lint` and `story`."""

import json

import pytest

from card_making import book, card, entry
from running import EXAMPLES

STATUS = """<status>
{{format_message_variable::stat_data}}
</status>
<%_ if (getvar('stat_data.trust') > 5) { _%>
<%- await getwi('Warm') %>
<%_ } else { _%>
She is wary.
<%_ } _%>
Prompt <%= incLocalVar('prompts') %>."""
UPDATE = "Tea?\n<UpdateVariable>\n_.add('trust', 4);//tea\n</UpdateVariable>"
HIDE = {
    "findRegex": "/<UpdateVariable>.*<\\/UpdateVariable>/gs",
    "placement": [2],
    "promptOnly": True,
}
MVU_CARD = card(
    first_mes="Trust is <%= variables.stat_data.trust %>.",
    alternate_greetings=["<initvar>trust: 9</initvar>Old friend."],
    extensions={"regex_scripts": [HIDE | {"replaceString": ""}]},
    character_book=book(
        entry(comment="[InitVar]", content="trust: 3", enabled=False),
        entry(comment="Status", content=STATUS, constant=True),
        entry(comment="Warm", content="She is warm.", enabled=False),
    ),
)


def test_render_takes_text_from_an_option_a_pipe_or_scenes(tav):
    [result] = tav("template", "render", "--text", "<%= setvar('灯', _.sum([1, 2])) %>")
    assert result == {"text": "3", "variables": {"local": {}, "global": {}, "message": {"灯": 3}}}
    piped = tav(
        "template", "render", stdin="<%= '灯' -%>\r\n!".encode("utf-16"), env={"LC_ALL": "C"}
    )
    assert piped[0]["text"] == "灯!"
    scenes = [
        {"id": n, "text": text} for n, text in enumerate(["<% a = 1 %>", "<%= a %>", "<%= 2 %>"])
    ]
    done = tav.run("template", "render", "--scene", "-", stdin=scenes)
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == [0, 2]
    assert done.returncode == 2
    assert b"line 2: the text: line 1: ReferenceError" in done.stderr


def test_the_same_seed_and_clock_give_the_same_bytes_in_any_zone(tav):
    text = "<%= [Math.random(), faker.faker.date.past().toISOString(), new Date().getHours()] %>"
    command = ("template", "render", "--text", text, "--seed", 7, "--now", "2026-03-01T12:00Z")
    first, second = (tav(*command, env={"TZ": zone}) for zone in ("UTC", "Asia/Tokyo"))
    assert first == second
    assert first[0]["text"].endswith(",12")


def test_render_with_first_values_and_as_each_kind_of_text(tav):
    tav.write("vars.yaml", "mood: No\n")
    tav.write("mvu.json", MVU_CARD)
    render = ("template", "render", "--card", "mvu.json", "--vars", "vars.yaml", "--text")
    assert tav(*render, "<%= variables.mood %>")[0]["text"] == "No"
    for use, text, trust in (
        ("prompt", UPDATE, 3),
        ("reply", UPDATE, 7),
        ("greeting", "<initvar>trust: 1</initvar>", 1),
    ):
        [result] = tav(*render, text, "--as", use)
        assert result["variables"]["message"]["stat_data"] == {"trust": trust}
    assert tav(*render, "Hi", "--as", "display")[0]["text"] == "Hi\n\n<StatusPlaceHolderImpl/>"
    for content, cause in (("- 1\n", "must be an object"), ('{"a": [1,', "invalid JSON")):
        tav.write("vars.yaml", content)
        assert cause in tav.fails(*render, "")


def test_a_prompt_without_templates_starts_no_engine(tav):
    scene = ("--card", EXAMPLES / "mira.png", "--text", "Hello")
    imported = tav.run("prompt", "build", *scene, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert b"tavkit.prompt.fitting" in imported
    assert b"js_sandbox" not in imported
    assert b"templates.runner" not in imported


def test_card_lint_reports_templates(tav):
    tav.write("bad.json", card(scenario="<% if ( %>", personality="<% execute('/a') %>"))
    done = tav.run("card", "lint", "bad.json")
    codes = {json.loads(line)["code"] for line in done.stdout.splitlines()}
    assert (done.returncode, codes) == (1, {"template-syntax", "template-unsupported"})


@pytest.fixture
def story(tav, mock):
    """Starts a story on a card, and gives a function that runs `tav story` commands on it."""

    def start(source):
        mock.configure(tav)
        [made] = tav("story", "new", "--card", tav.write("card.json", source))
        tav.env["TAV_STORY"] = made["story"]
        return lambda *args: tav("story", *args)

    return start


def sent(mock):
    return "\n".join(one["content"] or "" for one in mock.requests[-1]["messages"])


def test_an_mvu_card_starts_takes_an_update_shows_it_and_loses_it_on_rollback(tav, mock, story):
    play = story(MVU_CARD)
    assert play("show")[0]["mes"] == "Trust is 3."
    mock.script(UPDATE)
    play("say", "I brought tea.")
    assert "<status>\ntrust: 3\n</status>\nShe is wary.\nPrompt 1." in sent(mock)
    for _ in range(2):  # A preview writes nothing.
        [preview] = tav("prompt", "build", "--story", tav.env["TAV_STORY"], "--text", "More?")
        assert "Prompt 2." in json.dumps(preview["messages"])
    play("say", "More?")
    assert "trust: 7\n</status>\nShe is warm.\nPrompt 2." in sent(mock)
    assert "_.add" not in sent(mock)
    play("rollback", "--to", 0)
    play("say", "Hello again.")
    assert "trust: 3\n</status>\nShe is wary.\nPrompt 1." in sent(mock)
    play("rollback", "--to", 0)
    play("swipe")
    assert play("scene")[0]["variables"]["message"]["stat_data"] == {"trust": 9}


def test_a_replys_scripts_run_once_on_every_branch(mock, story):
    play = story(card(first_mes="<% let n = 0; define('next', () => ++n) %>Hello."))

    def count():
        return play("scene")[0]["variables"]["message"]["count"]

    mock.default = "<%= incvar('count') %>/<%= next() %>"
    assert [play("say", "a")[0]["text"], play("say", "b")[0]["text"]] == ["1/1", "2/2"]
    assert (play("regen")[0]["text"], count()) == ("2/2", 2)
    assert (play("continue")[0]["text"], count()) == ("2/2 3/3", 3)
    play("add", "--role", "user", "<%= getvar('count', {withMsg: {id: 2}}) %>")
    assert [one["mes"] for one in play("show")] == ["Hello.", "a", "1/1", "b", "2/2 3/3", "1"]
    assert count() == 3


def test_a_runaway_entry_is_named_and_the_story_stays_as_it_was(tav, mock, story):
    code = "Text.\n<% setvar('a', 1);\nlet n = 0;\nwhile (true) n++\n%>"
    play = story(card(character_book=book(entry("spin", comment="Spin", content=code))))
    before = play("scene")[0]
    assert '"Spin" of Mira\'s Lorebook: line 4: was stopped' in tav.fails("story", "say", "spin")
    mock.script("<% setvar('a', 1); throw new Error('no') %>")
    assert "the reply: line 1: Error: no" in tav.fails("story", "say", "hello")
    after = play("scene")[0]
    assert (after["chat"], after["variables"]) == (before["chat"], before["variables"])


def test_play_outlives_a_template_that_cannot_be_interrupted(tav, mock, story):
    story(card())
    mock.script("<% Array.prototype.indexOf.call({length: 2 ** 53}, 1) %>", "<%= 6 * 7 %>")
    done = tav.run("story", "play", stdin="one\ntwo\n")
    assert b"the reply: line 1: was stopped" in done.stderr
    assert tav("story", "show")[-1]["mes"] == "42"
