import base64
import html
import io
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import card_making as make
from card_making import asset, card
from tavkit.base import limits
from tavkit.cards.page.prose import Prose
from tavkit.cards.page.splitting import split


def rendered(tav, source, *options):
    done = tav.run("card", "render", tav.write("card", source), *options)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def greetings(page):
    return re.findall(r"(?s)<article[^>]*>(.*?)</article>", page)


def frames(page):
    return [html.unescape(source) for source in re.findall(r'data-html="([^"]*)"', page)]


def state(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def script(find, replacement, **fields):
    return {"findRegex": find, "replaceString": replacement, "placement": [2]} | fields


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("a\r\n```html\r\nb\r\n```\r\nc", ["markdown:a", "document:b", "markdown:c"]),
        ("```\n<div>a</div>```", ["document:<div>a</div>"]),
        ("~~~~text\n<body>\n~~~\n~~~~", ["document:<body>\n~~~"]),
        (
            "a <!DOCTYPE html><p></html> b",
            ["markdown:a", "document:<!DOCTYPE html><p></html>", "markdown:b"],
        ),
        (
            "a\n<div><div>\n\n</div></div>\nb",
            ["markdown:a", "mixed:<div><div>\n\n</div></div>", "markdown:b"],
        ),
        ("<style>a</style>b<div>c</div>", ["mixed:<style>a</style>|b|<div>c</div>"]),
        ("<div><script>'</div>'</script></div>", ["mixed:<div><script>'</div>'</script></div>"]),
        ("<div><p>a</div></p>", ["mixed:<div><p>a</div>|</p>"]),
        ("a\n\nb <i>c</i> d\n\ne", ["markdown:a", "mixed:b <i>c</i> d", "markdown:e"]),
        ("a<!-- <div>b</div> -->c", ["markdown:ac"]),
    ],
)
def test_html_is_told_from_markdown(text, wanted):
    parts = split(text)
    assert [f"{p.kind}:{'|'.join(t.strip() for t, _ in p.pieces)}" for p in parts] == wanted


@pytest.mark.parametrize(
    "text",
    [
        "`<div>a</div>`",
        "```js\n<div>a</div>\n```",
        "```\nplain\n```",
        "```html\n<div>never closed</div>",
        "<mood>calm</mood> and 1 < 2 > 0 <3",
        "<!-- never closed",
    ],
)
def test_code_and_unknown_tags_stay_markdown(text):
    assert list(split(text)) == [("markdown", [(text, False)], "")]


def test_covers_past_the_limit_are_shown_as_code():
    *covers, rest = split("```html\na\n```\n" * (limits.PAGE_COVERS + 1))
    assert (len(covers), rest.kind, rest.pieces[0].text.strip()) == (
        limits.PAGE_COVERS,
        "markdown",
        "```html\na\n```",
    )


BITS = ["<div>", "</div>", "<b>", "<script>", "</script>", "<html>", "</html>", "\n", "\n\n", "`"]
BITS += ["\n```html\n", "\n```\n", "<p>", "</p>", "7", "[", "](", ")", "![", '"', "<img src=x>"]


@given(st.lists(st.sampled_from(BITS), max_size=40).map("".join))
def test_splitting_loses_no_text_and_markdown_lets_no_tag_through(text):
    assert "".join(t for part in split(text) for t, _ in part.pieces).count("7") == text.count("7")
    tags = set(re.findall(r"<(\w+)", Prose(lambda _: None).render(text)))
    assert tags <= {"p", "br", "code", "pre", "a", "span", "ol", "li"}


def test_speech_is_marked_across_emphasis_and_inches_are_not():
    shown = Prose(lambda _: None).render('He is 6" tall. "Go *now*," he said.')
    assert re.findall('"speech">([^<]*)', shown) == ["&quot;Go ", "now", ",&quot;"]


def test_emphasis_needs_no_spaces_in_chinese():
    shown = Prose(lambda _: None).render("她说**（好）**然后*笑了。*他 2 * 3 * 4")
    assert shown == "<p>她说<strong>（好）</strong>然后<em>笑了。</em>他 2 * 3 * 4</p>\n"


def test_templates_run_in_a_greeting_and_a_broken_one_can_be_switched_off(tav):
    lore = make.book(make.entry(comment="[InitVar]", content="hp: 9", enabled=False))
    source = card(first_mes="HP <%= getvar('stat_data.hp') + 1 %>", character_book=lore)
    assert greetings(rendered(tav, source)) == ['<div class="prose"><p>HP 10</p>\n</div>']
    broken = card(first_mes="<% nothing() %>")
    assert "templates=false" in tav.fails("card", "render", stdin=broken)
    assert "&lt;% nothing() %&gt;" in rendered(tav, broken, "--set", "templates=false")


def test_a_greeting_goes_through_scripts_macros_and_markdown(tav):
    own = [
        script("/steps/", "stairs"),
        script("/\\[hp (\\d+)\\]/", "<div>$1 for {{user}}</div>", markdownOnly=True),
        script("/Mind/", "SENT", promptOnly=True),
        script("/Mind/", "OFF", markdownOnly=True, disabled=True),
        script("/Mind/", "OLD", markdownOnly=True, minDepth=1),
    ]
    source = card(
        first_mes="*Mind* the steps, {{user}}.\n[hp 7]", extensions={"regex_scripts": own}
    )
    tav.write("sam.json", {"name": "Sam"})
    tav.write("more.json", script("/the/", "those", markdownOnly=True))
    page = rendered(tav, source, "--persona", "sam.json", "--script", "more.json")
    assert "<em>Mind</em> those stairs, Sam." in greetings(page)[0]
    assert "<div>7 for Sam</div>" in frames(page)[0]


def test_each_greeting_starts_afresh_and_a_seed_gives_the_same_page(tav):
    text = "{{incvar::n}} {{roll::1d999999}}"
    source = card(first_mes="", alternate_greetings=[text], group_only_greetings=[text])
    page = rendered(tav, source, "--seed", "1")
    assert [row["variables"] for row in state(page)["greetings"]] == [{"chat": {"n": 1}}] * 2
    assert page == rendered(tav, source, "--seed", "1") != rendered(tav, source, "--seed", "2")


def test_a_page_tells_nothing_of_the_users_machine(tav):
    tav("asset", "add", "persona", tav.write("me.json", {"name": "Private Person"}))
    page = rendered(tav, make.png_card())
    assert "Private Person" not in page and str(tav.cwd.parent) not in page


def test_pictures_are_inside_the_page_also_after_a_pipe(tav):
    document = card(
        first_mes="{{img::joy}} ![](embeded://a%20b.png)",
        assets=[asset("main", "embeded://me.png", "icon"), asset("joy", "embeded://a b.png")],
    )
    members = {"me.png": make.image(1, size=(1440, 20)), "a b.png": make.image(2)}
    [record] = tav(
        "card", "import", tav.write("a.charx", make.archive({"card.json": document} | members))
    )
    page = tav.run("card", "render", stdin=record).stdout.decode()
    portrait, *others = map(base64.b64decode, re.findall(r'src="data:[^,]*,([^"]*)', page))
    assert Image.open(io.BytesIO(portrait)).size == (720, 10)
    assert others == [make.image(2)] * 2


def test_a_damaged_portrait_and_odd_text_still_give_a_page(tav):
    done = tav.run("card", "render", stdin=make.png_card(card(first_mes="a\ud800\0b"))[:-5])
    assert done.returncode == 0 and b"the portrait is left out" in done.stderr
    assert "a\ufffd\ufffdb" in done.stdout.decode()


def test_trouble_writes_no_page(tav):
    runaway = {"regex_scripts": [script("/(a+)+$/", "", markdownOnly=True, scriptName="Slow")]}
    tav.write("slow.json", card(first_mes="a" * 60 + "!", extensions=runaway))
    tav.write("a.json", card())
    assert "Slow" in tav.fails("card", "render", "slow.json", "-o", "a.html")
    assert "not a host" in tav.fails("card", "render", "a.json", "--allow-host", 'a; img-src *"')
    assert "already exists" in tav.fails("card", "render", "a.json", "-o", "slow.json")
    assert "Name a file" in tav.on_terminal("card", "render", "a.json")
    assert not (tav.cwd / "a.html").exists()
