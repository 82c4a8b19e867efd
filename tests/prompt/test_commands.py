import pytest

from running import EXAMPLES, parse_lines

CARD = EXAMPLES / "mira.png"
SCENE = ("--card", CARD, "--chat", EXAMPLES / "chat.jsonl", "--preset", EXAMPLES / "preset.json")
QUESTION = "Who keeps the lighthouse?"


def test_build_from_files_goes_on_to_a_model(tav, mock):
    [prompt] = tav("prompt", "build", *SCENE, "--text", QUESTION)
    assert {"role": "user", "content": QUESTION} in prompt["messages"]
    assert prompt["params"] == {"temperature": 0.8, "top_p": 0.95, "max_tokens": 400}
    mock.configure(tav)
    mock.script("I do.")
    assert tav("model", "send", stdin=prompt)[0]["text"] == "I do."
    assert mock.requests[0]["messages"] == prompt["messages"]
    assert mock.requests[0]["temperature"] == 0.8


def test_a_stream_goes_on_past_a_bad_scene(tav):
    scenes = [{"id": "a"}, {"id": "b", "preset": {"temperature": "hot"}}, {"id": "c"}]
    done = tav.run("prompt", "build", "--scene", "-", stdin=scenes)
    assert [row["id"] for row in parse_lines(done.stdout)] == ["a", "c"]
    assert done.returncode == 2
    assert b"stdin: line 2: /preset/temperature: must be a number" in done.stderr


def test_fixed_prompts_that_do_not_fit_are_a_warning(tav):
    done = tav.run("prompt", "build", *SCENE, "--set", "max_context=40")
    assert done.returncode == 0
    assert "40 tokens" in parse_lines(done.stdout)[0]["warning"]
    assert b"max_context" in done.stderr


def test_the_explanation_and_the_count_agree(tav):
    [prompt] = tav("prompt", "build", *SCENE, "--explain", "--layout", "cache")
    [count] = tav("prompt", "tokens", stdin=prompt)
    assert count["kind"] == "prompt"
    assert count["tokens"] == prompt["explain"]["tokens"]
    assert count["messages"] == [block["tokens"] for block in prompt["explain"]["blocks"]]


def test_the_explanation_is_two_safe_tables_on_a_terminal(tav):
    options = ("--explain", "--set", "max_context=260", "--text", "\x1b[2J")
    shown = tav.on_terminal("prompt", "build", *SCENE, *options, env={"NO_COLOR": "1"})
    assert "card:description" in shown
    assert "the context is full" in shown.split("Left out")[1]
    assert "\x1b" not in shown


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_text_counts_the_same_from_anywhere(tav, encoding):
    data = "hello world".encode(encoding)
    rows = tav(
        "prompt", "tokens", "--text", "hello world", tav.write("a b.txt", data), "-", stdin=data
    )
    assert [(row["kind"], row["tokens"]) for row in rows] == [("text", 2)] * 3


def test_the_model_chooses_the_vocabulary(tav):
    def count(*options):
        return tav("prompt", "tokens", "--text", "灯塔守护者今天休息", *options)[0]["tokens"]

    assert count("--model", "gpt-4o") == count("--tokenizer", "o200k") < count()


def test_a_card_counts_the_same_as_a_file_a_name_a_folder_or_a_record(tav):
    tav("asset", "add", "card", CARD)
    tav.write("cards/one.png", CARD.read_bytes())
    rows = tav("prompt", "tokens", CARD, "mira", "cards", "-", stdin=tav("card", "import", CARD))
    assert [row["name"] for row in rows] == ["Mira"] * 4
    assert all(row["fields"] == rows[0]["fields"] for row in rows)
    assert rows[0]["tokens"] == sum(rows[0]["fields"].values()) > rows[0]["permanent"] > 0


def test_other_json_is_text_and_as_overrides_the_guess(tav):
    prompt = {"messages": [{"role": "user", "content": [{"type": "text", "text": "hello world"}]}]}
    assert tav("prompt", "tokens", stdin=prompt)[0]["tokens"] == 10
    assert tav("prompt", "tokens", "--as", "text", stdin=prompt)[0]["kind"] == "text"
    assert tav("prompt", "tokens", stdin={"name": "x"})[0]["kind"] == "text"
    assert tav("prompt", "tokens", "--as", "card", stdin={"name": "x"})[0]["kind"] == "card"


def test_counting_goes_on_past_bad_input(tav):
    prompts = [{"messages": [{"content": 1}]}, {"messages": []}]
    done = tav.run(
        "prompt", "tokens", "missing", tav.write("latin", b"caf\xe9"), "-", stdin=prompts
    )
    assert [row["tokens"] for row in parse_lines(done.stdout)] == [3]
    assert done.returncode == 2
    assert [line.split(b": ")[1].rpartition(b"/")[2] for line in done.stderr.splitlines()] == [
        b"missing",
        b"latin",
        b"stdin",
    ]


def test_a_misspelt_setting_is_refused_with_the_right_name(tav):
    message = tav.fails("prompt", "build", "--text", "Hi", "--set", "pin_exampels=true")
    assert "Did you mean pin_examples?" in message


def test_set_reaches_the_fields_of_one_command(tav):
    [prompt] = tav(
        "prompt", "build", "--text", "Hi", "--type=quiet", "--set", "quiet_prompt=Sum up"
    )
    assert prompt["messages"][-1]["content"] == "Sum up"
