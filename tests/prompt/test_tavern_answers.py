"""Invented scenes, with the requests that SillyTavern 1.19.0 made of them."""

from collections import Counter
from pathlib import Path

import pytest

from prompt_scenes import CONFIG
from running import parse_lines
from tavkit.base.errors import ignore
from tavkit.prompt.build import build_prompt
from tavkit.workflows.scenes import make_scene

CASES = parse_lines(Path(__file__).with_name("tavern_answers.jsonl").read_bytes())
each_case = pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])


def built(case, **options):
    return build_prompt(make_scene(case, CONFIG, ignore), **options)


@each_case
@pytest.mark.parametrize("explained", [False, True])
def test_the_request_is_sillytaverns(case, explained):
    prompt, expected = built(case, explained=explained), case["expected"]
    assert prompt.messages == expected["messages"]
    assert prompt.variables == expected["variables"]
    assert bool(prompt.warning) == ("warning" in expected)


@each_case
def test_the_explanation_accounts_for_every_message(case):
    prompt = built(case, explained=True)
    numbers = [block["message"] for block in prompt.explanation["blocks"]]
    assert numbers == sorted(numbers)
    assert set(numbers) == set(range(len(prompt.messages)))
    assert prompt.warning or prompt.explanation["tokens"] <= prompt.explanation["context"]


@each_case
def test_both_layouts_send_the_same_words_when_all_fits(case):
    roomy = case | {"max_context": 100_000, "preset": case["preset"] | {"wi_format": "{0}"}}

    def words(layout):
        messages = built(roomy, layout=layout).messages
        pairs = ((one["role"], word) for one in messages for word in one["content"].split())
        # Counters are run in another order, so their numbers differ.
        return Counter((role, word.rstrip("0123456789")) for role, word in pairs)

    assert words("cache") == words("tavern")
