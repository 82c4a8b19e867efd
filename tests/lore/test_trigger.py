"""`tav lore trigger`, in a pipe and on a terminal."""

import json
from unicodedata import east_asian_width

import pytest

from lore_scenes import book, chat, constant, entry, record, scene, uids
from running import EXAMPLES, parse_lines
from tavkit.lore.scan import trigger

CARD = EXAMPLES / "mira.png"
ASKED = ("lore", "trigger", "--card", CARD, "--text", "Who keeps the lighthouse?")
PLAIN = {"NO_COLOR": "1", "COLUMNS": "60"}


def test_a_card_and_a_text_are_enough(tav):
    [result] = tav(*ASKED)
    assert [(row["title"], row["position"]) for row in result["activated"]] == [
        ("Lighthouse", "before"),
        ("Setting", "before"),
        ("Tobias Wren", "after"),
    ]
    assert result["budget"] == {"tokens": 949, "overflowed": False}
    assert uids(*tav(*ASKED, "--set", "world_info_recursive=false")) == [1, 0]


def test_books_take_a_scope(tav):
    for name in ("first", "second"):
        tav.write(f"{name}.json", book(constant(name)))
    [result] = tav("lore", "trigger", "--book", "first.json", "--book", "chat:second.json")
    assert [row["book"] for row in result["activated"]] == ["second", "first"]


def test_timers_go_out_as_data_and_come_back_in(tav):
    tav.write("b.json", book(entry("oak", sticky=2, cooldown=2, scanDepth=1)))
    texts, fired = ["oak", "elm", "oak", "oak", "oak"], []
    tav.write("last.json", {"timers": {}})
    for length in range(1, 6):
        tav.write("chat.jsonl", chat(*texts[:length]))
        options = ("--book", "b.json", "--chat", "chat.jsonl", "--timers", "last.json")
        [result] = tav("lore", "trigger", *options)
        tav.write("last.json", result)
        fired.append(bool(result["activated"]))
    assert fired == [True, True, False, False, True]
    assert "holds no timers" in tav.fails("lore", "trigger", "--text", "a", "--timers", "b.json")


def test_timers_go_on_from_the_last_of_several_turns(tav):
    given = record([entry("oak", sticky=3, scanDepth=1)], "a", "oak", "b")
    tav.write("last.json", tav("lore", "trigger", stdin=given | {"turns": [1, 2]}))
    assert uids(*tav("lore", "trigger", "--timers", "last.json", stdin=given)) == [0]


def test_a_seed_fixes_the_dice_and_the_odds_are_the_entrys(tav):
    tav.write("b.json", book(*[constant("", useProbability=True, probability=30)] * 400))
    first, again, other = (tav("lore", "trigger", "--book", "b.json", "--seed", n) for n in "112")
    assert first == again != other
    assert 90 < len(uids(*first)) < 150


def test_a_group_is_drawn_by_weight():
    entries = [constant(group="g", groupWeight=300), constant(group="g")]
    winners = [
        uid for seed in range(200) for uid in uids(trigger(scene(record(entries, seed=seed))))
    ]
    assert len(winners) == 200
    assert 130 < winners.count(0) < 170


@pytest.mark.parametrize(
    "runaway", [entry("/(a+)+$/"), constant("{{space::9999999999}}"), entry("{{a " * 200)]
)
def test_a_runaway_is_stopped_by_name_and_the_next_scene_goes_on(tav, runaway):
    scenes = [record([runaway | {"comment": "Trap"}], "a" * 50 + "!"), record([constant()], id=2)]
    done = tav.run("lore", "trigger", stdin=scenes)
    assert (done.returncode, [row["id"] for row in parse_lines(done.stdout)]) == (2, [2])
    assert b'entry 0 "Trap" of B' in done.stderr


@pytest.mark.parametrize(
    ("change", "place"),
    [
        ({"settings": {"world_info_depth": "deep"}}, "/settings/world_info_depth"),
        ({"settings": {"world_info_recursive": "no"}}, "/settings/world_info_recursive"),
        ({"turns": ["1"]}, "/turns/0"),
        ({"timers": {"sticky": []}}, "/timers/sticky"),
    ],
)
def test_a_field_of_the_wrong_type_is_named(tav, change, place):
    assert f"{place}: must be" in tav.fails("lore", "trigger", stdin=record([constant()]) | change)


def test_a_budget_past_all_numbers_lets_everything_in():
    assert uids(trigger(scene(record([constant()], settings={"budget": 1e308})))) == [0]


def test_a_card_whose_book_is_elsewhere_says_so(tav):
    data = {"name": "Mira", "extensions": {"world": "Gannet Rock"}}
    tav.write("card.json", {"spec": "chara_card_v2", "data": data})
    done = tav.run("lore", "trigger", "--card", "card.json", "--text", "lamp")
    assert (done.returncode, json.loads(done.stdout)["activated"]) == (0, [])
    assert b"links 'Gannet Rock': give it with --book" in done.stderr


def test_a_terminal_shows_what_fired_and_what_is_sent(tav):
    assert tav.on_terminal(*ASKED, env=PLAIN) == (
        "3 entries from Gannet Rock fired\n"
        "+ 1 Lighthouse (before the character)\n"
        "+ 0 Setting (before the character)\n"
        "+ 2 Tobias Wren (after the character)\n\n"
        "Before the character\n"
        "  The year is 1911. Gannet Rock lies six miles off the\n"
        "  fishing town of Skerrow.\n"
        "  The lighthouse shows two white flashes every twenty\n"
        "  seconds. Mira took it over from Tobias Wren.\n\n"
        "After the character\n"
        "  Tobias Wren, the last keeper, rowed out one calm night\n"
        "  and was never found.\n"
    )


def test_a_terminal_explains_near_misses_and_lists_the_rest(tav):
    entries = [entry("oak", sticky=2), entry("as"), entry("elm"), entry("fir")]
    tav.write("b.json", book(*entries, constant("word " * 999, comment="Long", order=1)))
    asked = ("lore", "trigger", "--book", "b.json", "--text", "oak, ash", "--explain")
    assert tav.on_terminal(*asked, env=PLAIN) == (
        "1 of 5 entries from b fired\n"
        "+ 0 oak (before the character)\n"
        '    key "oak" is in message 0\n'
        "- 1 as\n"
        '    key "as" is in message 0, but not as a whole word\n\n'
        "Cut by the budget (1)\n  4 Long\n\n"
        "No key in the scanned text (2)\n  2 elm\n  3 fir\n\n"
        "Timers\n  b.0: sticky until the chat has 3 messages\n\n"
        "The budget of 949 tokens ran out. --set max_context=N\nraises it.\n"
    )


def test_a_long_list_is_run_together(tav):
    tav.write("b.json", book(*[entry("elm")] * 100))
    shown = tav.on_terminal("lore", "trigger", "--book", "b.json", "--explain", env=PLAIN)
    assert "(100)\n  0 elm | 1 elm | " in shown and shown.count("\n") < 25


@pytest.mark.parametrize("options", [(), ("--explain",)])
def test_wide_and_hostile_text_stays_within_the_terminal(tav, options):
    text = "灯塔" * 50 + "\x1b[2J" + "x" * 99
    entries = [constant(text, comment=text, position=at, outletName=text) for at in range(8)]
    tav.write("s.json", record(entries, "a", turns=[1, 1], id=text, max_context=99_999))
    shown = tav.on_terminal("lore", "trigger", "--scene", "s.json", *options, env=PLAIN)
    assert "Turn 2: 8" in shown and "\x1b" not in shown
    widths = [sum(1 + (east_asian_width(c) == "W") for c in line) for line in shown.split("\n")]
    assert 55 < max(widths) <= 60
