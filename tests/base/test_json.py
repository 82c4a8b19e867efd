import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tavkit.base import jsonio, limits, shapes
from tavkit.base.errors import TavError
from values import json_values

ROWS = [{"a": 1, "text": "灯\u2028台"}, {"a": 2}]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def read(data):
    findings = []
    return [row for _, row in jsonio.records(io.BytesIO(data), findings.append)], findings


@given(json_values)
def test_any_value_survives(value):
    assert json.loads(jsonio.dumps(value)) == value
    assert jsonio.loads(json.dumps(value).encode()) == value
    assert jsonio.loads(jsonio.dumps(value, indent=True).decode()) == value


@pytest.mark.parametrize("number", [2**64, -(2**63) - 1, 2**53 + 1, 10**40])
def test_large_integers_stay_exact(number):
    [parsed] = jsonio.loads(f"[{number}]")
    assert type(parsed) is int
    assert jsonio.dumps(parsed) == str(number).encode()


@pytest.mark.parametrize(
    "data",
    [
        LINES.encode(),
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.encode("utf-16-be"),
        LINES.replace("\n", "\r\n").encode(),
        LINES.replace("\n", "\r").encode(),
        ("\n" + LINES.replace("\n", "\n \n")).encode("utf-8-sig"),
        LINES.rstrip().encode(),
        json.dumps(ROWS).encode(),
        json.dumps(ROWS, indent=2).encode("utf-16"),
        "\n".join(json.dumps(row, indent=2) for row in ROWS).encode(),
    ],
)
def test_every_way_to_save_records_reads_alike(data):
    assert read(data) == (ROWS, [])


@pytest.mark.parametrize("at", [0, 1, 2])
@pytest.mark.parametrize("bad", ['{"a": \n', "# a title\n"])
def test_a_bad_line_is_an_error_and_the_rest_go_on(at, bad):
    lines = [line + "\n" for line in LINES.split("\n")[:2]]
    rows, [finding] = read("".join([*lines[:at], bad, *lines[at:]]).encode())
    assert (rows, finding.severity, finding.pointer) == (ROWS, "error", f"line {at + 1}")


def test_a_torn_last_line_is_a_warning():
    rows, [finding] = read(LINES.encode() + '{"a": "灯'.encode()[:-1])
    assert (rows, finding.severity, finding.pointer) == (ROWS, "warning", "line 3")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{\n"a": "cut', "line 2, column 6: invalid JSON: unterminated string"),
        (b"[NaN]", "out of range"),
        (b"[1e999]", "out of range"),
        (b'"caf\xe9"', "byte 4: not UTF-8"),
        (b"[" * 300 + b"]" * 300, "nested more than"),
        (b"[" * 10**6, "nested more than"),
        (b"{} {}", "more than one"),
        (b" ", "is empty"),
    ],
    ids=range(8),
)
def test_refusals_name_the_cause(data, message):
    with pytest.raises(TavError, match=message):
        jsonio.loads(data)


def test_nesting_is_allowed_up_to_the_limit():
    text = b"[" * limits.NESTING + b"1" + b"]" * limits.NESTING
    assert jsonio.dumps(jsonio.loads(text)) == text
    with pytest.raises(TavError):
        jsonio.loads(b"[" + text + b"]")


@given(st.binary(max_size=40) | st.text('{}[]",:\n1a\\ \ufeff').map(str.encode))
def test_damaged_bytes_give_records_or_our_error(data):
    try:
        rows, _ = read(data)
    except TavError as error:
        assert error.cause
    else:
        assert jsonio.loads(jsonio.dumps(rows)) == rows


def test_a_wrong_type_is_pointed_at():
    shapes.check({"rows": [{"n": None}, {"other": 1}]}, {"rows": [{"n": int}]})
    with pytest.raises(TavError, match="/rows/1/n: must be a number, not text"):
        shapes.check({"rows": [{"n": 1}, {"n": "2"}]}, {"rows": [{"n": shapes.NUMBER}]})


def test_infinity_is_null_on_both_paths():
    assert jsonio.dumps([float("inf")]) == b"[null]"
    assert jsonio.dumps([float("inf"), "\ud800"]) == b'[null,"\\ud800"]'
