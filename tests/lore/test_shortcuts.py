"""What makes the scan fast must not change its answer, and what is not needed is not loaded."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lore_scenes import constant, entry, record, scene, script, uids
from tavkit.engines.tokens import tokenizer_for
from tavkit.lore.budget import Budget
from tavkit.lore.keys import KeyIndex
from tavkit.lore.scan import trigger
from tavkit.lore.settings import Settings

# "灯" and "o" share their low five bits, which is all that the automaton sees.
WORDS = st.text("abo灯塔ßSİΣς _-😀", min_size=1, max_size=8)
PIECES = ["word", " ", "\n", "\n\n", ".", "灯塔", "123", "😀", "'s", "=" * 9]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


@given(st.lists(WORDS, max_size=12), st.lists(WORDS, max_size=12))
def test_the_index_finds_what_a_plain_search_finds(keys, noise):
    folded, text = {key.casefold() for key in keys}, "".join(noise + keys[::2])
    assert KeyIndex(folded).keys_in(text) == {key for key in folded if key in text.casefold()}


@given(st.lists(WORDS.filter(str.strip), min_size=1, max_size=8), st.lists(WORDS, max_size=6))
def test_a_key_fires_where_a_regex_over_the_whole_chat_matches(keys, noise):
    text = "".join(noise + keys[::2])

    def matches(key):
        edge = "" if " " in key else r"(?:^|$|\W)"
        return re.search(edge + re.escape(key) + edge, text.lower(), re.ASCII)

    settings = {"include_names": False, "recursive": False}
    result = trigger(scene(record(map(entry, keys), text, settings=settings)))
    assert uids(result) == [uid for uid, key in enumerate(keys) if matches(key.strip().lower())]


@given(st.lists(st.lists(TEXTS, min_size=1, max_size=3), min_size=1, max_size=4))
@pytest.mark.parametrize("vocabulary", ["cl100k", "o200k"])
def test_a_budget_counted_in_parts_binds_where_one_counted_whole_does(vocabulary, steps):
    tokenizer = tokenizer_for("", vocabulary)
    earlier = "".join(text + "\n" for step in steps[-2::-1] if (text := "\n".join(step)))
    last = "".join(text + "\n" for text in steps[-1])
    total = sum(tokenizer.count(text) + 6 for text in (earlier, last) if text)
    for limit in (total, total + 1):
        budget = Budget(Settings({"world_info_budget": 100}), limit, tokenizer)
        for number, step in enumerate(steps):
            if number:
                budget.next_step("\n".join(steps[number - 1]))
            for text in step:
                budget.charge(text)
                budget.overflowed = False
                budget.check()
        assert budget.overflowed == (limit == total)


@pytest.mark.parametrize(
    ("given", "loaded"),
    [
        (record([entry("oak", "{{user}}")], "oak"), set()),
        (record([entry("/oak/")], "oak"), {"_quickjs"}),
        (record([entry("oak")], "oak", scripts=[script("/a/", "b", markdownOnly=True)]), set()),
        (record([constant("word " * 300)], "oak"), {"toktok"}),
    ],
)
def test_the_engine_and_the_vocabulary_load_only_when_needed(tav, given, loaded):
    done = tav.run("lore", "trigger", stdin=given, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0
    assert set(re.findall(r"\| +(_quickjs|toktok)\n", done.stderr.decode())) == loaded
