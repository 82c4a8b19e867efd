import pytest

from running import EXAMPLES, parse_lines

PRESET = {
    "temperature": 1,
    "proxy_password": "made-up-value",
    "prompts": [{"identifier": "main", "content": "Go."}, {"identifier": "spare"}],
    "prompt_order": [
        {"character_id": 100001, "order": [{"identifier": "main"}, {"identifier": "gone"}]}
    ],
}


@pytest.mark.parametrize("verb", ["import", "export", "lint"])
def test_no_command_prints_a_connection_secret(tav, verb):
    done = tav.run("preset", verb, stdin=PRESET)
    assert b"made-up-value" not in done.stdout + done.stderr
    assert b"proxy_password" in done.stdout + done.stderr


def test_secrets_are_kept_on_request(tav):
    assert tav("preset", "export", "--with-secrets", stdin=PRESET) == [PRESET]


def test_lint_finds_dangling_and_unordered_prompts(tav):
    done = tav.run("preset", "lint", "--ignore", "connection-secret", stdin=PRESET)
    assert done.returncode == 1
    assert [(row["code"], row["pointer"]) for row in parse_lines(done.stdout)] == [
        ("dangling-prompt", "/prompt_order/0/order/1"),
        ("unordered-prompt", "/prompts/1"),
    ]
    assert tav("preset", "lint", "--strict", EXAMPLES / "preset.json") == []


@pytest.mark.parametrize(
    ("key", "name"), [("input_sequence", "instruct template"), ("story_string", "context template")]
)
def test_templates_are_refused_by_name(tav, key, name):
    assert name in tav.fails("prompt", "build", "--preset", tav.write("p.json", {key: "x"}))


def test_a_prompt_list_export_becomes_a_preset(tav):
    data = {"prompts": PRESET["prompts"], "prompt_order": [{"identifier": "main"}]}
    [preset] = tav("preset", "import", stdin={"version": 1, "type": "full", "data": data})
    assert preset["prompt_order"] == [{"character_id": 100001, "order": [{"identifier": "main"}]}]


def test_a_chat_keeps_its_header_through_a_pipe(tav):
    header, *messages = parse_lines((EXAMPLES / "chat.jsonl").read_bytes())
    imported = tav("chat", "import", EXAMPLES / "chat.jsonl")
    assert imported == [messages[0] | {"_chat": header}, *messages[1:]]
    assert tav("chat", "import", stdin=imported) == imported
    assert "is not a chat" in tav.fails("chat", "import", EXAMPLES / "preset.json")


def test_a_chat_brings_its_variables_and_its_user(tav):
    header = {"chat_metadata": {"variables": {"casks": 19}}, "user_name": "unused"}
    chat = tav.write("c.jsonl", [header, {"name": "Sam", "is_user": True, "mes": "Hi"}])
    [result] = tav("macro", "expand", "--chat", chat, "--text", "{{user}}: {{getvar::casks}}")
    assert result["text"] == "Sam: 19"


def test_risu_scripts_run(tav):
    row = {"in": "gull", "out": "[$&]", "type": "editoutput", "flag": "gi<cbs>", "ableFlag": True}
    script = tav.write("risu.json", {"type": "regex", "data": [row]})
    [imported] = tav("regex", "import", script)
    assert (imported["findRegex"], imported["placement"]) == ("/gull/gi", [2])
    [result] = tav("regex", "apply", "--script", script, "--text", "Gull, gull")
    assert result["text"] == "[Gull], [gull]"


def test_a_presets_quoted_numbers_are_numbers(tav):
    preset = {"temperature": "0.8", "openai_max_context": "8000", "openai_max_tokens": "200"}
    [prompt] = tav("prompt", "build", "--text", "Hi", "--preset", "-", stdin=preset)
    assert prompt["params"] == {"temperature": 0.8, "max_tokens": 200}


def test_a_quoted_placement_is_named(tav):
    done = tav.run("regex", "import", stdin={"findRegex": "a", "placement": ["2"]})
    assert done.returncode == 0
    assert b"/placement: '2' is not a number" in done.stderr


def test_a_wrong_type_is_named_by_line_and_field(tav):
    assert "line 2: /mes: must be text" in tav.fails(
        "chat", "import", stdin=[{"mes": ""}, {"mes": 5}]
    )
