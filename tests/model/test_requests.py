"""The request: its effort in each channel's words, its other fields, and its key."""

import pytest

from mock_model import KEY, KEY_ENV, MockModel, failure
from tavkit.base import yamlio

TIERS = {"off": None, "low": "low", "max": "xhigh"}
ALWAYS_SENT = ("model", "messages", "stream", "stream_options")


def model(**fields):
    return [{"id": "chat", "reasoningEfforts": TIERS} | fields]


def extras(body):
    return {name: value for name, value in body.items() if name not in ALWAYS_SENT}


@pytest.mark.parametrize(
    ("compat", "effort", "fields"),
    [
        ({}, "max", {"reasoning_effort": "xhigh"}),
        ({}, "off", {}),
        ({"supportsReasoningEffort": False}, "max", {}),
        ("deepseek", "low", {"thinking": {"type": "enabled"}, "reasoning_effort": "low"}),
        ("deepseek", "off", {"thinking": {"type": "disabled"}}),
        ("openrouter", "max", {"reasoning": {"effort": "xhigh"}}),
        ("openrouter", "off", {"reasoning": {"effort": "none"}}),
        ("qwen", "off", {"enable_thinking": False}),
        (
            {
                "thinkingFormat": "chat-template",
                "chatTemplateKwargs": {"level": {"$var": "thinking.effort"}, "n": 1},
            },
            "max",
            {"chat_template_kwargs": {"level": "xhigh", "n": 1}},
        ),
    ],
)
def test_an_effort_is_sent_in_the_channels_words(connect, compat, effort, fields):
    compat = {"thinkingFormat": compat} if isinstance(compat, str) else compat
    assert extras(connect(effort, models=model(compat=compat)).body([])) == fields


def test_with_no_effort_chosen_the_channels_own_comes_before_the_best_tier(connect):
    assert extras(connect(models=model()).body([])) == {"reasoning_effort": "xhigh"}
    assert extras(connect(models=model(), reasoning="low").body([])) == {"reasoning_effort": "low"}
    assert extras(connect().body([])) == {}


def test_a_presets_effort_is_mapped_and_yields_to_the_option(connect):
    def sent(asked, option=None):
        client = connect(option, models=model(), reasoning="low")
        return client.body([], params={"reasoning_effort": asked})["reasoning_effort"]

    assert (sent("max"), sent("auto"), sent("max", option="low")) == ("xhigh", "low", "low")


def test_sizes_come_from_the_request_the_model_or_the_channel(connect):
    client = connect(defaultMaxTokens=9, defaultContextWindow=99)
    assert (client.body([])["max_tokens"], client.context_window) == (9, 99)
    client = connect(
        models=[{"id": "chat", "maxTokens": 7}], compat={"maxTokensField": "max_completion_tokens"}
    )
    assert extras(client.body([])) == {"max_completion_tokens": 7}
    body = client.body([], params={"max_tokens": 3, "model": "other", "stream": False})
    assert (body["max_completion_tokens"], body["model"], body["stream"]) == (3, "chat", True)


@pytest.mark.parametrize("suffix", ["", "/anthropic"])
def test_deepseeks_own_channel(tav, mock, suffix):
    section = {"baseURL": mock.url + suffix, "retryPolicy": {"mode": "normal", "maxRetries": 0}}
    (tav.dsh / "settings.yaml").write_text(yamlio.dumps({"llm-deepseek": section}))
    tav.env["DEEPSEEK_API_KEY"] = KEY
    tav("model", "send", "Hello")
    tav("prefs", "set", "deepseek-official", "deepseek-v4-pro", "--effort", "low")
    tav("model", "send", "Hello")
    assert mock.paths == ["/v1/chat/completions"] * 2
    assert [(body["model"], extras(body)) for body in mock.requests] == [
        ("deepseek-flash", {}),
        ("deepseek-v4-pro", {"thinking": {"type": "enabled"}, "reasoning_effort": "low"}),
    ]


def test_a_key_is_looked_up_in_dshs_order(tav, mock):
    mock.configure(tav)
    places = {
        tav.dsh / ".credentials.yaml": f"version: 1\nrefs:\n  {KEY_ENV}: 012345\n",
        tav.cwd / ".env": f"\ufeffexport {KEY_ENV}='project' # c\r\n",
        tav.dsh / ".env": f"OTHER=1\n{KEY_ENV}=home\n",
    }
    for path, text in places.items():
        path.write_text(text, encoding="utf-8")
    tav("model", "send", "Hello")
    tav.env[KEY_ENV] = ""
    for path in places:
        tav("model", "send", "Hello")
        path.unlink()
    assert f"Export {KEY_ENV}" in tav.fails("model", "send", "Hello")
    keys = [headers["Authorization"] for headers in mock.headers]
    assert keys == [f"Bearer {key}" for key in (KEY, "012345", "project", "home")]


def test_a_key_appears_in_no_message(tav, mock):
    mock.configure(tav, retries=1, headers={"X-Token": "header-secret"})
    mock.script(failure(500, f"Bearer {KEY}"), failure(401, "x" * 385 + f"{KEY} header-secret"))
    said = tav.fails("model", "send", "Hello")
    assert mock.headers[0]["X-Token"] == "header-secret"
    assert "Retry 1" in said and f"Check the key in {KEY_ENV}" in said

    said += tav.fails("model", "send", "Hello", env={KEY_ENV: f"{KEY}\nX: y"})
    (tav.dsh / ".credentials.yaml").write_text(f"refs: *{KEY}\n")
    said += tav.fails("model", "send", "Hello", env={KEY_ENV: ""})
    assert KEY[:4] not in said.replace("mock/chat", "").replace("providers/mock", "")
    assert "header-secret" not in said and len(mock.requests) == 2


def test_a_key_does_not_follow_a_redirect(tav, mock):
    mock.configure(tav)
    with MockModel() as other:
        mock.script(failure(307, location=f"{other.url}/chat/completions"))
        assert "the base URL" in tav.fails("model", "send", "Hello")
        assert other.requests == []
