"""`tav lore test`."""

from xml.etree import ElementTree

import pytest

from lore_scenes import book, constant, entry
from running import EXAMPLES, parse_lines

BOOK = book(
    constant(comment="Setting"),
    entry("oak", "By the ash.", comment="Oak", sticky=4, scanDepth=1),
    entry("ash", comment="Ash"),
    entry("elm", comment="No"),
)


def run(tav, tests, *options, head="books: [trees.json]"):
    tav.write("some folder/trees.json", BOOK)
    tav.write("some folder/tests.yaml", f"{head}\ntests:\n" + "".join(f"- {t}\n" for t in tests))
    return tav.run("lore", "test", "some folder/tests.yaml", *options)


def test_the_example_passes(tav):
    assert [row["passed"] for row in tav("lore", "test", EXAMPLES / "lore-tests.yaml")] == [
        True
    ] * 3


def test_entries_go_by_title_uid_or_book_and_uid(tav):
    tests = [
        "{text: oak, fires: [Oak, 2], not: No}",
        "{text: elm, only: trees.3}",
        "{text: fir, only: []}",
        "{text: oak, only: Oak, settings: {world_info_recursive: false}}",
        "{chat: [oak, char: Yes.], text: fir, fires: Oak}",  # It is still sticky.
    ]
    done = run(tav, tests)
    assert (done.returncode, len(parse_lines(done.stdout))) == (0, 5)


def test_a_failure_says_why_and_exits_with_1(tav):
    done = run(tav, ["{text: oaks, fires: Oak}", "{name: quiet, text: oak, only: Oak}"])
    assert done.returncode == 1
    assert [(row["name"], *row["failures"]) for row in parse_lines(done.stdout)] == [
        ("oaks", 'entry 1 "Oak" did not fire: key "oak" is in message 0, but not as a whole word'),
        ("quiet", 'entry 2 "Ash" fired: key "ash" is in entry 1 "Oak"'),
    ]


def test_the_dice_are_fixed_unless_a_seed_is_given(tav):
    tav.write("dice.json", book(*[entry("oak", useProbability=True, probability=50)] * 30))
    tests, head = ["{text: oak, only: []}"], "books: dice.json"
    first, again, other = (run(tav, tests, *o, head=head).stdout for o in ((), (), ("--seed", 5)))
    assert first == again != other


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        ("{text: oak}", "expects nothing"),
        ("{text: oak, fire: Oak}", "/fire: is not a known key"),
        ("{text: oak, not: Oaks}", "/not: no entry is called 'Oaks'. Did you mean 'Oak'?"),
        ("{text: [oak], not: Oak}", "/text: must be text"),
        ("{text: oak, not: Oak, settings: {depth: 1}}", "/settings/depth: is not a known key"),
    ],
)
def test_a_test_that_could_not_fail_is_trouble_and_the_rest_run(tav, test, cause):
    done = run(tav, [test, "{text: oak, fires: Oak}"])
    assert (done.returncode, [row["passed"] for row in parse_lines(done.stdout)]) == (2, [0, 1])
    assert f"tests.yaml: test 1: {cause}" in done.stderr.decode()


def test_junit_holds_failures_and_what_could_not_be_run(tav):
    tests = ['{name: "<a> \\e", text: oak, fires: Oak}', "{text: a, fires: Oak}", "{text: b}"]
    done = run(tav, tests, "gone.yaml", "--format", "junit")
    suite, gone = ElementTree.fromstring(done.stdout)
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [[fault.tag for fault in case] for case in suite] == [[], ["failure"], ["error"]]
    assert (suite[0].get("name"), gone.get("errors")) == ("<a> \\u001b", "1")


def test_a_terminal_shows_a_line_for_each_test(tav):
    run(tav, ["{text: oak, fires: Oak}", "{text: fir, fires: Oak}"])
    assert tav.on_terminal("lore", "test", "some folder/tests.yaml", env={"NO_COLOR": "1"}) == (
        "ok   oak\nFAIL fir\n"
        '     entry 1 "Oak" did not fire: none of its keys is in the scanned text\n'
        "1 passed, 1 failed\n"
    )
