"""Token counts, against those of OpenAI's tiktoken."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tavkit.base.errors import TavError
from tavkit.base.jsonio import dumps
from tavkit.engines.tokens import tokenizer_for, vocabulary_of

COUNTS = {
    "": (0, 0),
    "Who keeps the lighthouse?": (6, 5),
    "I'LL count 1234567 casks.\r\n\r\n": (11, 11),
    "灯塔看守人每天晚上点灯。": (17, 10),
    "маяк 등대 👩‍👩‍👧": (17, 12),
    "<|endoftext|>": (7, 7),
}
WORD_LEVEL = {
    "version": "1.0",
    "added_tokens": [],
    "truncation": {"max_length": 2, "stride": 0, "strategy": "LongestFirst", "direction": "Right"},
    "pre_tokenizer": {"type": "Whitespace"},
    "model": {"type": "WordLevel", "vocab": {"?": 0, "oak": 1}, "unk_token": "?"},
}


@pytest.mark.parametrize(("text", "counts"), COUNTS.items())
def test_counts_are_exact(text, counts):
    assert tuple(tokenizer_for("", name).count(text) for name in ("cl100k", "o200k")) == counts


@pytest.mark.parametrize(
    ("vocabulary", "models"),
    [
        ("o200k", "gpt-4o-mini chatgpt-4o-latest gpt-4.1 GPT-5 o1 openai/o3-pro o4-mini"),
        ("cl100k", "gpt-4-turbo gpt-3.5-turbo sao10k/l3-euryale-70b"),
        ("deepseek", "deepseek-chat DeepSeek-R1"),
    ],
)
def test_the_model_chooses_the_vocabulary(vocabulary, models):
    assert set(map(vocabulary_of, models.split())) == {vocabulary}


@given(st.text(st.characters()))
@pytest.mark.parametrize("name", ["cl100k", "o200k", "deepseek"])
def test_the_cheap_bound_is_never_too_low(name, text):
    tokenizer = tokenizer_for("", name)
    assert tokenizer.count(text) <= tokenizer.at_most(text)


def test_any_tokenizer_file_counts_without_truncating(tmp_path):
    (tmp_path / "tokenizer.json").write_bytes(dumps(WORD_LEVEL))
    assert tokenizer_for("gpt-4o", str(tmp_path)).count("an oak, an ash") == 5


def test_a_wrong_tokenizer_is_named(tmp_path):
    (tmp_path / "other.json").write_text("{}")
    with pytest.raises(TavError, match=r"other\.json: is not a tokenizer\.json"):
        tokenizer_for("", str(tmp_path / "other.json")).count("oak")
    with pytest.raises(TavError, match="p50k: no such tokenizer"):
        tokenizer_for("", "p50k")
