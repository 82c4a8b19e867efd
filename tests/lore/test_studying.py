"""`tav lore stats` and `graph`, and looking entries up."""

import shutil
from xml.etree import ElementTree

import pytest

from lore_scenes import book, chat, constant, entry, record, scene
from tavkit.lore.lookup import look_up

TREES = book(
    constant("One two three.", comment="Setting", order=200),
    entry("oak", "word " * 30 + "end", comment="Oak", cooldown=3, scanDepth=1),
    entry("elm", comment="Elm"),
    entry("oak", disable=True),
)
LINKED = book(
    entry("oak", "By the ASH and the elms, under an oak. 灯塔", comment='An "oak" & <b>\\'),
    entry(["fir", "ash"], "Yew.", preventRecursion=True),
    entry("/elms?/", useProbability=True, probability=50),
    entry("elm"),
    entry("ash", excludeRecursion=True),
    entry("yew"),
    entry("灯塔", "For {{user}}."),
    entry("{{user}}"),
)


def stats(tav, *options):
    tav.write("trees.json", TREES)
    tav.write("chat.jsonl", chat("Hello.", "oak", "a", "oak", "b", "oak"))
    return ("lore", "stats", "--book", "trees.json", "chat.jsonl", *options)


def graph(tav, *options, **how):
    return tav.run("lore", "graph", *options, stdin=LINKED, **how)


def test_stats_replay_each_turn_with_its_timers(tav):
    [result] = tav(*stats(tav))
    assert (result["turns"], result["tokens"], result["over_budget"]) == (3, 74, [])
    rows = [(row["title"], row["fires"], row["share"], row["tokens"]) for row in result["entries"]]
    assert rows == [("Oak", 2, 0.6667, 62), ("Setting", 3, 1, 12), ("Elm", 0, 0, 0)]
    assert [row["title"] for row in result["dead"]] == ["Elm"]


def test_stats_add_up_over_chats_and_go_on_past_a_bad_one(tav):
    tav.write("more.jsonl", chat("elm"))
    tav.write("empty.jsonl", "")
    done = tav.run(*stats(tav, "gone.jsonl", "empty.jsonl", "more.jsonl"))
    assert done.returncode == 2
    assert b'"turns":4' in done.stdout and b'"dead":[]' in done.stdout
    assert b"gone.jsonl" in done.stderr and b"empty.jsonl: holds no messages" in done.stderr


def test_stats_name_the_turns_over_budget(tav):
    [result] = tav(*stats(tav, "--set", "max_context=100"))
    cut = {"chat": "chat.jsonl", "budget": 25, "cut": [{"book": "trees", "uid": 1}]}
    assert result["over_budget"] == [cut | {"messages": length} for length in (2, 4, 6)]


def test_stats_on_a_terminal(tav):
    shown = tav.on_terminal(*stats(tav, "--set", "max_context=100"), env={"NO_COLOR": "1"})
    words = " ".join(shown.split())
    assert "3 turns, 12 tokens of lore from trees" in words
    assert "3 100% 12 0 0 Setting 0 0% 0 3 1 Oak Never fired (2) 1 Oak 2 Elm" in words
    assert "Over budget on 3 turns" in words


def test_links_follow_the_rules_of_the_scan(tav):
    links = tav("lore", "graph", "--format", "jsonl", stdin=LINKED)
    assert [(x["from"]["uid"], x["to"]["uid"], x["key"], x["conditional"]) for x in links] == [
        (0, 1, "ash", False),
        (0, 2, "/elms?/", True),
        (0, 6, "灯塔", False),
        (6, 7, "{{user}}", False),
    ]
    table = graph(tav, "--format", "table").stdout.decode()
    assert '6 灯塔 -> 7 {{user}} (by "{{user}}")' in table


def test_mermaid_holds_titles_only_as_escaped_text(tav):
    lines = graph(tav).stdout.decode().splitlines()
    assert lines[:2] == ["flowchart LR", '  e0["0 An #34;oak#34; #38; #60;b#62;#92;"]']
    assert '  e0 -->|"ash"| e1' in lines and '  e0 -.->|"#47;elms#63;#47;"| e2' in lines
    assert len(graph(tav, "--all").stdout.splitlines()) == len(lines) + 3


def test_a_graph_without_links_says_so(tav):
    done = graph(tav, "--set", "world_info_recursive=false")
    assert (done.returncode, done.stdout) == (0, b"flowchart LR\n")
    assert b"no entry pulls in another" in done.stderr


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_draws_titles_as_they_are(tav):
    picture = ElementTree.fromstring(graph(tav, "--format", "svg").stdout)
    assert {'0 An "oak" & <b>\\', "/elms?/"} <= {
        node.text for node in picture.iterfind(".//{*}text")
    }


def test_without_graphviz_there_is_still_dot(tav):
    done = graph(tav, "--format", "svg", env={"PATH": str(tav.cwd)})
    assert done.returncode == 2 and b"Install Graphviz" in done.stderr
    assert b'e0 -> e2 [label="/elms?/" style=dashed]' in graph(tav, "--format", "dot").stdout


def test_a_look_up_puts_keys_before_text():
    entries = [entry("elm", "Beside the oak."), entry("old oak"), entry("oak"), entry("fir")]
    books = scene(record(entries)).books
    assert [row["uid"] for row in look_up(books, query="Oak")] == [2, 1, 0]
    assert [row["content"] for row in look_up(books, uid="0")] == ["Beside the oak."]
    assert len(look_up(books)) == 4 and look_up(books, book="other") == []
