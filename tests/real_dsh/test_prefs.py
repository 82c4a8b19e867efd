"""Real dsh loads the files that we edit, and obeys them."""

import json
import re

import pytest

from mock_model import KEY, KEY_ENV, failure
from prefs.mistakes import CHANGES, as_rows, changed
from running import ROOT

EFFORT_FIELDS = ("model", "reasoning_effort", "thinking", "reasoning", "enable_thinking")


def install(dsh, settings):
    """Put the text of a settings.yaml where this version of dsh keeps it."""
    dsh.prepare()
    if dsh.has_patches:
        patch = dsh.home / "profiles" / "headless" / "cordis.patch.yml"
        patch.write_bytes(as_rows(settings).encode())
    else:
        (dsh.home / "settings.yaml").write_bytes(settings.encode())


def sample(name, mock):
    text = (ROOT / "tests" / "prefs" / "samples" / f"{name}.yaml").read_text(encoding="utf-8")
    return re.sub(r"\w+_API_KEY", KEY_ENV, re.sub(r"https?://[\w.:/-]+", mock.url, text))


def effort_fields(body):
    return {name: body[name] for name in EFFORT_FIELDS if name in body}


def policy_in_force(dsh):
    return json.loads(dsh.rows("llm/retry")[0]["policyKey"])


def test_a_new_channel_with_tiers_and_a_count(dsh, tav, mock):
    dsh.use_mock()
    tav("prefs", "set", "mock", "--efforts", "low,max=xhigh", "--effort", "max", "--retries", 10)
    mock.script(failure(500), "pong")
    assert dsh.ask() == "pong"
    assert effort_fields(mock.requests[1]) == {"model": "chat", "reasoning_effort": "xhigh"}
    assert policy_in_force(dsh)[:2] == ["normal", 10]


def test_unlimited_retries_keep_their_backoff_and_use_restores_the_effort(dsh, tav, mock):
    install(dsh, sample("retries", mock).replace("\n", "\r\n"))
    tav("prefs", "set", "metered", "4.5", "--effort", "off", "--retries", "unlimited")
    tav("prefs", "use", "metered")
    mock.script(failure(500), failure(500), failure(500), "pong")
    assert dsh.ask() == "pong"
    assert effort_fields(mock.requests[3]) == {"model": "4.5", "reasoning_effort": "none"}
    assert policy_in_force(dsh) == ["always", 250, 4000, 0.1]


@pytest.mark.parametrize(("channel", "requests"), [("primary", 1), ("backup", 2)])
def test_no_retries_on_one_of_two_channels_that_share_an_anchor(dsh, tav, mock, channel, requests):
    install(dsh, sample("anchors", mock))
    tav("prefs", "set", "primary", "--retries", 0)
    tav("prefs", "use", channel)
    mock.script(failure(500))
    done = dsh.run("ping")
    assert (len(mock.requests), done.returncode) == (requests, 2 - requests), done.stderr


@pytest.mark.parametrize(("style", "effort"), [("deepseek", "max"), ("openrouter", "off")])
def test_tav_and_dsh_spell_an_effort_alike(dsh, tav, mock, style, effort):
    install(dsh, sample("gateway", mock).replace("Format: deepseek", f"Format: {style}"))
    tav("prefs", "set", "team-gateway", "--effort", effort)
    dsh.ask()
    tav("model", "send", "ping")
    theirs, ours = map(effort_fields, mock.requests)
    assert ours == theirs and len(ours) > 1


def test_the_built_in_channel_takes_its_retries_and_effort(dsh, tav, mock, tmp_path):
    install(dsh, sample("official", mock))
    tav("prefs", "set", "deepseek-official", "--effort", "low", "--retries", 1)
    patch = tmp_path / "with-deepseek.yml"
    patch.write_text(dsh.offline.read_text().replace("- { id: llm-deepseek, disabled: true }", ""))
    mock.default = failure(500)  # dsh 0.2 speaks another API here, which the mock cannot answer.
    assert dsh.run("ping", patch=patch, env={"DEEPSEEK_API_KEY": KEY}).returncode == 1
    body = mock.requests[0]
    assert len(mock.requests) == 2 and body["model"] == "deepseek-v4-pro"
    assert (body.get("reasoning_effort") or body["output_config"]["effort"]) == "low"


@pytest.mark.parametrize("dsh", ["0.1.5rc1"], indirect=True)
def test_settings_yaml_is_laid_over_the_rows_of_a_patch(dsh, tav, mock):
    dsh.prepare()
    (dsh.home / "cordis.patch.yml").write_text(as_rows(sample("retries", mock)))
    over = "llm-pi-ai: {providers: {metered: {retryPolicy: {maxRetries: 1}}}}\n"
    (dsh.home / "settings.yaml").write_text(over + "agent-default-model: {provider: local}\n")
    tav("prefs", "set", "metered", "--effort", "high", "--retries", 7)
    tav("prefs", "use", "metered")
    mock.script(failure(500), "pong")
    assert dsh.ask() == "pong"
    assert effort_fields(mock.requests[1]) == {"model": "4.5", "reasoning_effort": "high"}
    assert policy_in_force(dsh) == ["normal", 7, ["RATE_LIMIT", "SERVER"], 250, 4000, 0.1]


def test_learn_reads_the_log_that_dsh_wrote(dsh, tav, mock):
    install(dsh, sample("gateway", mock))
    dsh.ask()
    [learned] = tav("prefs", "learn")
    assert [*learned.values()][:3] == ["team-gateway", "deepseek-v4-pro", "high"]


@pytest.mark.parametrize(
    "name", ["a model id as a number", "an effort as false", "a merge key", "a leftover count"]
)
def test_check_fails_when_dsh_does(dsh, tav, mock, name):
    install(dsh, changed(name, mock.url))
    expected = int(CHANGES[name][2] is not None)
    assert tav.run("prefs", "check").returncode == dsh.run("ping").returncode == expected
