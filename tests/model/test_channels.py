"""Which server a request goes to, where the settings do not spell it out."""

import pytest

from mock_model import failure
from tavkit.base.errors import ignore
from tavkit.config import Config
from tavkit.workflows.model import open_model


def declare(tav, providers, default=""):
    text = f"llm-pi-ai:\n  providers:\n    {providers}\n{default}"
    (tav.dsh / "settings.yaml").write_text(text)


def test_a_provider_of_the_catalog_has_its_address_and_its_way_to_say_an_effort(tav):
    declare(tav, "openrouter: {apiKeyEnv: K}")
    client = open_model(Config(tav.env), ignore, model="a/b", effort="low", dry_run=True)
    assert client.endpoint.url == "https://openrouter.ai/api/v1"
    assert client.body([])["reasoning"] == {"effort": "low"}


@pytest.mark.parametrize(
    ("name", "message"),
    [("anthropic", "speaks anthropic-messages"), ("azure", "tav prefs add azure --base-url")],
)
def test_a_provider_of_the_catalog_that_is_out_of_reach_says_why(tav, name, message):
    declare(tav, f"{name}: {{apiKeyEnv: K}}")
    assert message in tav.fails("model", "send", "Hello", "--model", "m", "--dry-run")


def test_an_address_and_headers_may_come_from_the_environment(tav, mock):
    fields = [
        "displayName: !!js os.hostname()",
        "baseURL: !!js process.env.GATEWAY",
        "headers:\n        X-Team: !!js process.env.TEAM ?? 'red'",
        "models: [{id: m}]",
    ]
    declare(tav, "\n      ".join(["mine:", *fields]))
    assert "mine/baseURL: is computed by dsh" in tav.fails("model", "send", "Hello")
    tav("model", "send", "Hello", env={"GATEWAY": mock.url})
    tav("model", "send", "Hello", env={"GATEWAY": mock.url, "TEAM": "blue"})
    assert [headers["X-Team"] for headers in mock.headers] == ["red", "blue"]


@pytest.mark.parametrize("model", ["4.5", "!!js pick()"])
def test_a_default_that_cannot_be_read_sends_nothing_to_another_channel(tav, mock, model):
    channels = (f"{name}: {{baseURL: '{mock.url}', models: [{{id: m}}]}}" for name in "ab")
    default = f"agent-default-model:\n  provider: b\n  model: {model}\n"
    declare(tav, "\n    ".join(channels), default)
    assert "cannot tell the default channel" in tav.fails("model", "send", "Hello")
    assert mock.requests == []
    assert tav("model", "send", "Hello", "--provider", "b")[0]["text"] == "ok"


def test_a_server_that_wants_a_key_says_how_to_name_one(tav, mock):
    tav("prefs", "add", "mine", "--base-url", mock.url, "--model", "m")
    mock.script(failure(401))
    assert "tav prefs add mine --key-env" in tav.fails("model", "send", "Hello")
