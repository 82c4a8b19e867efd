"""Invented scenes, with what SillyTavern 1.19.0 made of them when each of its dice showed 0.5."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from lore_scenes import scene
from running import parse_lines
from tavkit.lore.scan import trigger

CASES = parse_lines(Path(__file__).with_name("tavern_answers.jsonl").read_bytes())


def turns(result):
    return result.get("turns", [result])


def names(rows):
    return [{"book": row["book"], "uid": row["uid"]} for row in rows]


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
@pytest.mark.parametrize("explain", [False, True])
def test_the_scan_is_sillytaverns(case, explain):
    given = scene(case)
    given.random = SimpleNamespace(random=lambda: 0.5)
    for got, wanted in zip(turns(trigger(given, explain)), turns(case["expected"]), strict=True):
        got["activated"] = names(got["activated"])
        assert {key: got[key] for key in wanted} == wanted
        if explain:
            assert names(row for row in got["explain"] if row["fired"]) == wanted["activated"]
