import pytest
import yaml
from hypothesis import given, settings

from tavkit.base import yamlio
from tavkit.base.errors import TavError
from values import json_values


@given(json_values)
@settings(max_examples=300)
def test_both_yaml_versions_read_back_what_we_write(value):
    text = yamlio.dumps({"value": value})
    assert yamlio.loads(text.encode()) == yaml.safe_load(text) == {"value": value}


def test_words_and_clock_times_stay_text():
    text = "off: No\nat: 12:30\nday: 2025-01-02\nn: [1, 0x10, 1e3, true, ~, '2', !!str 3]"
    assert yamlio.loads(text.encode("utf-16")) == {
        "off": "No",
        "at": "12:30",
        "day": "2025-01-02",
        "n": [1, 16, 1000.0, True, None, "2", "3"],
    }


def test_an_alias_is_a_copy():
    value = yamlio.loads("a: &x [1]\nb: *x")
    assert value["a"] == value["b"]
    assert value["a"] is not value["b"]


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BOMB, "aliases expand past the limit"),
        ("a: " + "[" * 300 + "]" * 300, "nested more than"),
        ("a: " + "[" * 10**5, "nest"),
        ("a: &a [*a]", "unknown alias"),
        ("a: 1\na: 2", "line 2, column 1: .*repeated"),
        ("a: {{char}}", "quote a value"),
        ("a: 'open", "invalid YAML"),
        ("a: \0", "invalid YAML"),
        ("a:\n\tb: 1", "line 2, column 1: .*a tab"),
    ],
    ids=range(9),
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(TavError, match=message):
        yamlio.loads(text)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_tab_may_stand_on_an_idle_line_and_stays_in_a_block_scalar(newline):
    text = "a: 1\n\t\n\t# c\nb: | # c\n  x\n\n  \t# y\n  \t\nc:\n \t\n  d: 2\n"
    assert yamlio.loads(text.replace("\n", newline)) == {
        "a": 1,
        "b": "x\n\n\t# y\n\t\n",
        "c": {"d": 2},
    }


def test_a_flow_key_needs_no_value():
    assert yamlio.loads("{off:, high: high}") == {"off": None, "high": "high"}


def test_emoji_and_chinese_are_written_as_they_are():
    for text in ("灯塔", "灯塔 🕯"):
        assert (
            yamlio.dumps({"a": f"{text}\nend", "b": text}) == f"a: |-\n  {text}\n  end\nb: {text}\n"
        )
