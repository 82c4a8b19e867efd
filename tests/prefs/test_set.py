"""`prefs set` and `add` on settings.yaml: the bytes that change, and those that do not."""

import pytest

POLICY = "      retryPolicy:\n        mode: normal\n        maxRetries: 3\n"
# (sample, arguments, the only text that changes, what it becomes)
EDITS = [
    ("gateway", "team-gateway --effort max", "reasoningEffort: high", "reasoningEffort: max"),
    ("gateway", "team-gateway --effort off", "reasoningEffort: high", "reasoningEffort: off"),
    ("gateway", "team-gateway --retries 3", "Efforts: false\n", f"Efforts: false\n{POLICY}"),
    (
        "gateway",
        "team-gateway small-chat",
        "model: deepseek-v4-pro\n  reasoningEffort: high\n",
        "model: small-chat\n",
    ),
    (
        "gateway",
        "team-gateway --efforts off,low,high,max",
        "            high: high\n",
        "            low: low\n            high: high\n",
    ),
    ("official", "deepseek-official --retries 7", "maxRetries: 0", "maxRetries: 7"),
    ("official", "deepseek-official --effort low", "Effort: max", "Effort: low"),
    ("retries", "night-relay --effort low", "reasoningEffort: max }", "reasoningEffort: low }"),
    ("retries", "night-relay --retries default", "mode: always", "mode: normal"),
    ("retries", "night-relay --retries 0", "mode: always", "mode: normal\n        maxRetries: 0"),
    ("retries", "metered --retries unlimited", "normal\n        maxRetries: 2", "always"),
    ("retries", "metered --retries default", "        maxRetries: 2\n", ""),
    ("anchors", "backup --retries 2", "*patient", "{mode: normal, maxRetries: 2}"),
    ("anchors", "backup --effort high", "reasoningEffort: off ", "reasoningEffort: high "),
]


@pytest.mark.parametrize(("sample", "arguments", "old", "new"), EDITS, ids=[e[1] for e in EDITS])
def test_an_edit_changes_no_other_byte(tav, home, sample, arguments, old, new):
    before = home.start_with(sample)
    tav("prefs", "set", *arguments.split())
    assert before.count(old) == 1
    assert home.text() == before.replace(old, new)


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_line_ends_encoding_and_mode_are_kept(tav, home, codec):
    before = home.sample("gateway").replace("\n", "\r\n")
    home.settings.write_bytes(before.encode(codec))
    home.settings.chmod(0o640)
    tav("prefs", "set", "team-gateway", "--retries", "3", env={"LC_ALL": "C"})
    added = f"Efforts: false\n{POLICY}".replace("\n", "\r\n")
    assert home.settings.read_bytes() == before.replace("Efforts: false\r\n", added).encode(codec)
    assert home.settings.stat().st_mode & 0o777 == 0o640


def test_a_linked_file_stays_a_link(tav, home):
    real = tav.write("dot files/设置.yaml", home.sample("official"))
    home.settings.symlink_to(real)
    tav("prefs", "set", "deepseek-official", "--retries", "1")
    assert home.settings.is_symlink()
    assert "maxRetries: 1" in real.read_text()


@pytest.mark.parametrize(("changed", "other"), [("primary", "backup"), ("backup", "primary")])
def test_a_channel_that_shares_an_anchor_is_changed_alone(tav, home, changed, other):
    home.start_with("anchors")
    before = home.providers()
    tav("prefs", "set", changed, "--retries", "unlimited", "--efforts", "off,max")
    after = home.providers()
    assert after[other] == before[other]
    assert after[changed]["retryPolicy"] == {"mode": "always"}
    assert after[changed]["models"][0]["reasoningEfforts"] == {"off": None, "max": "max"}


@pytest.mark.parametrize(("retries", "shown"), [("0", 0), ("12", 12), ("unlimited", "unlimited")])
def test_retries_come_and_go_without_a_trace(tav, home, retries, shown):
    before = home.start_with("retries")
    assert tav("prefs", "set", "local", "--retries", retries)[0]["retries"] == shown
    assert tav("prefs", "get", "local")[0]["retries"] == shown
    assert tav("prefs", "set", "local", "--retries", "default")[0]["retries"] == "default"
    assert home.text() == before


def test_declaring_tiers_or_retries_chooses_nothing(tav, home):
    home.start_with("gateway")
    tav("prefs", "set", "team-gateway", "small-chat", "--efforts", "low,max=xhigh", "--retries", 1)
    assert home.providers()["team-gateway"]["models"][1] == {
        "id": "small-chat",
        "reasoningEfforts": {"low": "low", "max": "xhigh"},
        "compat": {"supportsReasoningEffort": True, "thinkingFormat": "openai"},
    }
    assert home.default() == ("team-gateway", "deepseek-v4-pro", "high")
    assert tav("prefs", "get", "team-gateway")[0]["model"] == "deepseek-v4-pro"
    assert not home.memory.exists()


def test_a_tier_keeps_its_word(tav, home):
    home.start_with("retries")
    tav("prefs", "set", "night-relay", "--efforts", "max,off")
    tiers = home.providers()["night-relay"]["models"][0]["reasoningEfforts"]
    assert tiers == {"off": None, "max": "xhigh"}


@pytest.mark.parametrize(("tiers", "effort"), [("low,medium", ("medium",)), ("none", ())])
def test_the_default_never_keeps_a_tier_that_is_gone(tav, home, tiers, effort):
    home.start_with("gateway")
    done = tav.run("prefs", "set", "team-gateway", "--efforts", tiers)
    assert b"has lost high" in done.stderr
    assert home.default() == ("team-gateway", "deepseek-v4-pro", *effort)
    assert tav("prefs", "check") == []


def test_tiers_of_another_api_get_no_switch_that_it_refuses(tav, home):
    fields = ("--base-url", "http://127.0.0.1:1", "--key-env", "K", "--api", "anthropic-messages")
    tav("prefs", "add", "a", *fields, "--model", "m")
    tav("prefs", "set", "a", "m", "--efforts", "high")
    assert home.providers()["a"]["models"] == [{"id": "m", "reasoningEfforts": {"high": "high"}}]


def test_a_provider_of_the_catalog_keeps_its_models(tav, home):
    home.write("settings.yaml", "llm-pi-ai:\n  providers:\n    openai:\n      apiKeyEnv: K\n")
    unknown = {"provider": "openai", "model": None, "effort": None, "retries": 2}
    assert tav("prefs", "set", "openai", "--retries", 2) == tav("prefs", "get") == [unknown]
    assert [row["provider"] for row in tav("prefs", "list")] == ["openai"]
    tav("prefs", "set", "openai", "gpt", "--efforts", "low")
    assert "models" not in home.providers()["openai"]
    assert home.providers()["openai"]["modelOverrides"] == {
        "gpt": {"reasoningEfforts": {"low": "low"}}
    }
    assert "catalog" in tav.fails("prefs", "add", "openai", "--model", "gpt")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("set metered --effort max --retries 9", "It has: off, low, high"),
        ("set local --effort high", "--efforts low,high,max"),
        ("set local --efforts low --effort high", "has no effort 'high'"),
        ("set local --efforts off", "an effort other than off"),
        ("set local --efforts low,ultra", "'ultra' is not an effort"),
        ("set local nope --retries 1", "It has: qwen3-8b"),
        ("set nope --retries 1", "There are: night-relay, metered, local"),
        ("set local --retries many", "default, unlimited or a count"),
        ("set deepseek-official --efforts low", "are fixed"),
        ("set local", "Name a model"),
        ("use nope", "there is no channel"),
        ("add new --model m", "needs --base-url and --model"),
        ("add new --model m --base-url llm.example.com", "like https://host/v1"),
        ("add new --model m --base-url https://u:secret@h/v1", "no password"),
        ("add new --model m --base-url http://h --key-env sk-secret", "never the key"),
        ("add new --model m --base-url http://h --key-env gsk_" + "secret9" * 4, "never the key"),
        ("add local --base-url http://h", "Use --force"),
        ("add local --context-window 9", "needs the --model"),
        ("add deepseek-official --model m", "is built in"),
    ],
)
def test_a_refused_change_leaves_every_file_alone(tav, home, arguments, message):
    home.start_with("retries")
    before = home.snapshot()
    said = tav.fails("prefs", *arguments.split())
    assert message in said and said.count("\n") == 1 and "secret" not in said
    assert home.snapshot() == before


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("settings.yaml", "llm-pi-ai: {providers: [\n"),
        ("settings.yaml", "a: 1\na: 2\n"),
        ("settings.yaml", "- a list\n"),
        ("model-memory.json", '{"version": 1, "chan'),
        ("model-memory.json", '{"version": 2}'),
        ("model-memory.json", '{"channels": {"local": []}}'),
    ],
)
def test_a_file_that_does_not_parse_is_named_and_kept(tav, home, name, text):
    home.start_with("retries")
    home.write(name, text)
    before = home.snapshot()
    said = tav.fails("prefs", "set", "deepseek-official", "--effort", "low")
    assert name in said and ("or remove it" in said) == name.endswith(".json")
    assert home.snapshot() == before


def test_an_old_mistake_elsewhere_is_pointed_out(tav, home):
    home.write("settings.yaml", home.sample("retries").replace("maxRetries: 2", "maxRetries: x"))
    done = tav.run("prefs", "set", "local", "--retries", "1")
    assert done.returncode == 0 and b"metered/retryPolicy/maxRetries" in done.stderr
    assert tav.run("prefs", "set", "metered", "--retries", "1").stderr == b""


def test_a_dry_run_prints_the_diff_without_secrets(tav, home):
    secret = "sk-" + "a1B2" * 8
    home.write("settings.yaml", home.sample("official").replace("fail at once", "c"))
    home.write("settings.yaml", home.text().replace("DEEPSEEK_API_KEY", f"K  # {secret}"))
    before = home.snapshot()
    done = tav.run("prefs", "set", "deepseek-official", "--retries", "4", "--dry-run")
    assert b"\n-    maxRetries: 0   # c\n+    maxRetries: 4   # c\n" in done.stdout
    assert done.stdout.startswith(f"--- {home.settings}\n".encode())
    assert b"apiKeyEnv" in done.stdout and secret.encode() not in done.stdout
    assert home.snapshot() == before and not tav.home.exists()


def test_a_dry_run_hides_a_key_in_a_header_or_an_address(tav, home):
    channel = "{baseURL: 'http://h/v1?code=openwide', headers: {X-Auth: letmeinnow, X-On: 'yes'}}"
    home.write("settings.yaml", f"llm-pi-ai:\n  providers:\n    groq: {channel}\n")
    diff = tav.run("prefs", "set", "groq", "--retries", "4", "--dry-run").stdout.decode()
    assert diff.count("?code=[key]', headers: {X-Auth: [key], X-On: 'yes'}") == 2


def test_the_first_channel_needs_no_dsh_and_becomes_the_default(tav, home):
    tav.dsh.rmdir()
    fields = ("--base-url", "http://127.0.0.1:1/v1", "--key-env", "MY_KEY")
    tav("prefs", "add", "mine", *fields, "--model", "4.5", "--model", "no")
    assert home.text() == (
        "llm-pi-ai:\n  providers:\n    mine:\n      api: openai-completions\n"
        "      baseURL: http://127.0.0.1:1/v1\n      apiKeyEnv: MY_KEY\n"
        '      models:\n        - id: "4.5"\n        - id: no\n'
        'agent-default-model:\n  provider: mine\n  model: "4.5"\n'
    )
    assert home.settings.stat().st_mode & 0o777 == 0o600

    tav("prefs", "add", "second", *fields, "--model", "m")
    tav("prefs", "add", "mine", "--model", "no", "--model", "third", "--context-window", 99)
    assert home.default() == ("mine", "4.5")
    assert home.providers()["mine"]["models"][1:] == [
        {"id": "no", "contextWindow": 99},
        {"id": "third", "contextWindow": 99},
    ]
    assert tav("prefs", "check") == []


def test_a_whole_address_is_cut_to_its_base(tav, home):
    tav("prefs", "add", "mine", "--base-url", "http://h/v1/chat/completions", "--model", "m")
    assert home.providers()["mine"]["baseURL"] == "http://h/v1"


def test_a_new_channel_leaves_the_default_that_a_plugin_serves(tav, home):
    home.write("settings.yaml", "agent-default-model: {provider: deepseek-account, model: m}\n")
    tav("prefs", "add", "mine", "--base-url", "http://127.0.0.1:1", "--model", "m")
    assert home.default() == ("deepseek-account", "m")
