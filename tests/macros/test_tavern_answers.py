"""Invented texts and scripts, with what SillyTavern 1.19.0 made of them."""

from pathlib import Path

import pytest

from running import Tav, parse_lines

CASES = parse_lines(Path(__file__).with_name("tavern_answers.jsonl").read_bytes())


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    tav, found = Tav(tmp_path_factory.mktemp("answers")), {}
    for kind, verb in (("macro", "expand"), ("regex", "apply")):
        scenes = [{"now": "2025-01-01T12:00:00Z"} | c for c in CASES if c["kind"] == kind]
        found |= {row.pop("id"): row for row in tav(kind, verb, "--scene", "-", stdin=scenes)}
    return found


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_the_result_is_sillytaverns(results, case):
    assert results[case["id"]] == case["expected"]
