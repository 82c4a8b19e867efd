"""`tav model send` as a command."""

import signal

import pytest

from mock_model import KEY_ENV, dropped, failure, reply, stall
from running import parse_lines

USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}


def asking(text, **fields):
    return {"messages": [{"role": "user", "content": text}]} | fields


def test_one_command_is_enough_to_use_a_local_server(tav, mock):
    assert "tav prefs add NAME --base-url URL" in tav.fails("model", "send", "Hello")
    tav("prefs", "add", "local", "--base-url", mock.url + "/", "--model", "small")
    answers = tav("model", "send", "你好", env={"LC_ALL": "C"})
    assert answers == [{"text": "ok", "finish_reason": "stop", "usage": USAGE}]
    streamed = {"model": "small", "stream": True, "stream_options": {"include_usage": True}}
    assert mock.requests == [asking("你好") | streamed]
    assert mock.paths == ["/v1/chat/completions"] and "Authorization" not in mock.headers[0]


def test_options_beat_the_params_of_a_record(tav, mock):
    mock.configure(tav)
    tools = [{"type": "function", "function": {"name": "now"}}]
    record = asking("Hello", id=7, tools=tools, params={"temperature": 1, "top_p": 0.5})
    mock.script(reply(reasoning="Hm", tool_calls=[("now", {})]))
    options = ("--system", "Be brief", "--set", "temperature=0", "--max-tokens", 9)
    [answer] = tav("model", "send", *options, stdin=record)
    [body] = mock.requests
    assert body["messages"] == [{"role": "system", "content": "Be brief"}, *record["messages"]]
    assert (body["temperature"], body["top_p"], body["max_tokens"]) == (0, 0.5, 9)
    assert body["tools"] == tools
    assert (answer["id"], answer["reasoning"], answer["tool_calls"][0]["name"]) == (7, "Hm", "now")


def test_a_batch_goes_on_past_bad_records_and_failed_answers(tav, mock):
    mock.configure(tav)
    mock.script(dropped("Half an"), "Whole")
    bad = [{"messages": "Hello"}, {"messages": [5]}, {"text": "Hello"}, asking("x", params=[]), 5]
    done = tav.run("model", "send", stdin=[*bad, asking("a"), asking("b")])
    assert done.returncode == 2 and done.stderr.count(b"\n") == 6
    assert [f"line {n}: ".encode() in done.stderr for n in range(1, 7)] == [True] * 6
    assert [answer["text"] for answer in parse_lines(done.stdout)] == ["Whole"]


def test_plain_text_on_stdin_is_not_taken_for_no_input(tav, mock):
    mock.configure(tav)
    assert tav("model", "send", stdin="") == []
    assert "as the argument" in tav.fails("model", "send", stdin="Hello\n")
    assert mock.requests == []


def test_a_retried_answer_is_printed_once(tav, mock):
    mock.configure(tav, retries=1)
    mock.script(dropped("Half an"), "A whole answer")
    assert tav.run("model", "send", "Hello", "--format", "text").stdout == b"A whole answer\n"


def test_the_token_limit_is_never_silent(tav, mock):
    mock.configure(tav)
    mock.script(reply("Half an", finish="length"))
    done = tav.run("model", "send", "Hello")
    assert parse_lines(done.stdout)[0]["finish_reason"] == "length" and b"cut off" in done.stderr


def test_a_terminal_shows_the_answer_safely(tav, mock):
    mock.configure(tav)
    mock.script(reply("Fog\x1b[2J.", reasoning="Think first."))
    shown = tav.on_terminal("model", "send", "Hello", env={"NO_COLOR": "1"})
    assert shown == "Think first.\n\nFog\\u001b[2J.\n"


def test_a_dry_run_needs_no_key_and_sends_nothing(tav, mock):
    mock.configure(tav)
    [body] = tav("model", "send", "Hello", "--dry-run", env={KEY_ENV: ""})
    assert body["model"] == "chat" and mock.requests == []


@pytest.mark.parametrize("api", ["anthropic-messages", "openai-responses"])
def test_another_api_is_refused_by_name(tav, mock, api):
    mock.configure(tav, api=api)
    assert f"channel mock speaks {api}" in tav.fails("model", "send", "Hello")
    assert mock.requests == []


def test_the_timeout_option_ends_a_silent_stream(tav, mock):
    mock.configure(tav, retries="unlimited")
    mock.script(stall("Half"))
    assert "time allowed" in tav.fails("model", "send", "Hello", "--timeout", "0.3")


@pytest.mark.parametrize("step", [stall("Half"), failure(429, retry_after=50)])
def test_ctrl_c_ends_a_stream_or_a_wait(tav, mock, step):
    mock.configure(tav, retries="unlimited")
    mock.script(step)

    def heed_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with tav.start("model", "send", "Hello", "--timeout", 99, preexec_fn=heed_ctrl_c) as process:
        assert mock.asked.wait(60)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=40)
    assert (process.returncode, out) == (130, b"") and b"Traceback" not in err
