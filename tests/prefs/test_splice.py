import pytest

from tavkit.base.errors import TavError
from tavkit.prefs.spans import load
from tavkit.prefs.splice import rewrite
from tavkit.prefs.values import Tagged

EDITS = {
    "a value keeps its comment": ("a: 1   # one\n", "a: 2   # one\n"),
    "off stays a word": ("off: high\n", "off: off\n"),
    "single quotes": ("a: 'x'\n", "a: 'it''s'\n"),
    "double quotes": ('a: "x"\n', 'a: "y"\n'),
    "text like a number": ("a: x\n", 'a: "4.5"\n'),
    "true is not 1": ("a: 1\n", "a: true\n"),
    "an empty value": ("a:   # none\nb: 1\n", "a: x   # none\nb: 1\n"),
    "an empty value gets entries": ("a:  # c\nb: 1\n", "a:  # c\n  x: 1\nb: 1\n"),
    "a placeholder gets entries": ("a: {}\n", "a:\n  x:\n    - 1\n"),
    "the last entry goes": ("a:\n  x: 1\nb: 2\n", "a: {}\nb: 2\n"),
    "a block becomes false": ("a: # c\n  x: 1 # d\n  y: 2\nb: 2\n", "a: false # c\n# d\nb: 2\n"),
    "a new key follows its neighbour": ("a: 1\nc: 3\n", "a: 1\nb: 2\nc: 3\n"),
    "the file's indent": ("a:\n    b: 1\n", "a:\n    b: 1\nc:\n    d: 2\n"),
    "comments stay under their entry": ("a:\n  x: 1\n  # y\n", "a:\n  x: 1\n  # y\nb: 2\n"),
    "a removed entry leaves its comment": ("a: 1\nb: 2  # why\nc: 3\n", "a: 1\n# why\nc: 3\n"),
    "the key behind a dash goes": ("- a: 1\n  b: 2\n", "- b: 2\n"),
    "a list level with its key": ("a:\n- 1\nb: 2\n", "a:\n- 1\n- id: x\n  n: 2\nb: 2\n"),
    "a first item": ("a:\n  - x\n", "a:\n  - w\n  - x\n"),
    "flow": ("{ a: 1, c: [x] }", "{ a: 1, b: 2, c: [x, y] }"),
    "flow loses an entry": ("{ a: 1, b: 2, c: 3 }", "{ a: 1, c: 3 }"),
    "flow on many lines": ('{\n  "a": 1\n}\n', '{\n  "a": 1,\n  b: 2\n}\n'),
    "a colon in flow": ("{a: x}", '{a: "m:latest"}'),
    "a key with no colon": ("{a, b}", "{a: 1, b}"),
    "a pair with no braces": ("[a: 1]", "[{a: 1, b: 2}]"),
    "CRLF and no last line end": ("a: 1\r\nb: 2", "a: 1\r\nb: 2\r\nc: 3"),
    "CR alone": ("a:\r  b: 1\r", "a:\r  b: 1\r  c: 2\r"),
    "tabs on idle lines": ("a: 1\n\t\n \t# c\nb: 1\n\t", "a: 1\n\t\n \t# c\nb: 2\nc: 3\n\t"),
    "a stray CR": ("# c\n- \r x\n- y", "# c\n- \r x\n- z\n- y"),
    "after a block scalar": ("a: |\n  # text\n\nz: 1\n", "a: |\n  # text\nb: 2\n\nz: 1\n"),
    "after wide characters": ("a: 主😀\nb: 1\n", "a: 主😀\nb: 2\n"),
    "a surrogate's escape": ('a: "\\ud83d!"\nb: 1\n', 'a: "\\ud83d!"\nb: 2\n'),
    "a tag stays": ("a: !!js f(1, 2)\nb: 1\n", "a: !!js f(1, 2)\nb: 2\n"),
    "an alias is changed alone": ("a: &p {n: 1}\nb: *p # c\n", "a: &p {n: 1}\nb: {n: 2} # c\n"),
    "an anchor is changed alone": ("a: &p {n: 1}\nb: *p\n", "a: &p {n: 2}\nb: {n: 1}\n"),
    "a large alias becomes a block": (
        "a: &p\n  m:\n    n: 1\nb: *p # c\n",
        "a: &p\n  m:\n    n: 1\nb: # c\n  m:\n    n: 2\n",
    ),
    "an anchor goes": ("z: 0\na: &p {n: 1}\nb: *p\n", "z: 0\nb: {n: 1}\n"),
    "only comments": ("# c\n", "# c\na: 1\n"),
    "only a document marker": ("---\n", "---\na: 1\n"),
}


@pytest.mark.parametrize(("before", "after"), EDITS.values(), ids=EDITS)
def test_an_edit_gives_exactly_this_text(before, after):
    assert rewrite(before, load(after)) == after


PATCHES = ["", "# c", "# c\n[]\n", "[]", "[ ] # c\n", "[] # c\n", "- id: a\r\n", "- {id: a}  # c"]
PATCHES += ["- id: a\n  # b: 1\n\n# end\n", "[{id: a},]\n", "---\n- id: a\n...\n", "  - id: a\n"]


@pytest.mark.parametrize("text", PATCHES)
def test_a_row_with_a_tag_comes_and_goes_without_a_trace(text):
    row = {"insert": [{"id": "x", "config": {"env": {"HOME": Tagged("home('a', 'b')")}}}]}
    rows = load(text)
    mounted = rewrite(text, [*(rows or ()), row])
    assert "!!js " in mounted
    assert load(mounted)[-1] == row
    assert rewrite(mounted, rows) == text


def test_a_tagged_value_is_not_its_text():
    assert rewrite("a: !!js x\n", {"a": "x"}) == "a: x\n"


@pytest.mark.parametrize(
    ("text", "wanted"), [("? a\n? b\n", {"a": {"x": 1}, "b": None}), ("\n? |+\n \n?", {"\n": None})]
)
def test_a_style_that_cannot_be_edited_is_refused(text, wanted):
    with pytest.raises(TavError, match="Edit it by hand"):
        rewrite(text, wanted)
