"""What servers send, and the reply or the error that it makes."""

import json

import pytest

from mock_model import DONE, Step, document, dropped, event, reply
from tavkit.config import Config
from tavkit.model.errors import ModelError
from tavkit.workflows.model import embed

HELLO = [{"role": "user", "content": "Hello"}]
STOP = event(finish="stop")


def says(*pieces):
    return [event({"content": piece}) for piece in pieces]


def test_text_reasoning_and_tool_calls_are_kept_apart(connect, mock):
    calls = [("find", {"query": "雾 😀"}), ("now", "")]
    mock.script(reply("Let me look.", reasoning="They want facts.", tool_calls=calls))
    heard, thought = [], []
    answer = connect().send(HELLO, on_text=heard.append, on_reasoning=thought.append)
    assert heard == ["Let me ", "look."] and answer.text == "Let me look."
    assert "".join(thought) == answer.reasoning == "They want facts."
    assert [(c["id"], c["name"], json.loads(c["arguments"])) for c in answer.tool_calls] == [
        ("call-0", "find", {"query": "雾 😀"}),
        ("call-1", "now", {}),
    ]
    message = answer.message()
    assert message["reasoning_content"] == answer.reasoning
    assert message["tool_calls"][1]["function"] == {"name": "now", "arguments": "{}"}


def test_calls_that_share_an_index_are_told_apart_by_id(connect, mock):
    parts = [{"index": 0, "id": n, "function": {"name": n, "arguments": {"n": n}}} for n in "ab"]
    mock.script(Step([*(event({"tool_calls": [part]}) for part in parts), STOP]))
    calls = connect().send(HELLO).tool_calls
    assert [call["arguments"] for call in calls] == ['{"n":"a"}', '{"n":"b"}']


@pytest.mark.parametrize("size", [1, 3, 100])
@pytest.mark.parametrize(
    ("content", "reasoning", "text"),
    [("\n<think>Hm.</think>\n\nYes", "Hm.", "Yes"), ("<b>A <think>", "", "<b>A <think>")],
)
def test_only_leading_think_tags_hold_reasoning(connect, mock, size, content, reasoning, text):
    mock.script(Step([*says(*(content[i : i + size] for i in range(0, 40, size))), STOP]))
    assert connect().send(HELLO)[:2] == (text, reasoning)


@pytest.mark.parametrize(
    "hits", [{"prompt_cache_hit_tokens": 64}, {"prompt_tokens_details": {"cached_tokens": 64}}]
)
def test_cache_hits_have_one_name(connect, mock, hits):
    mock.script(reply("ok", usage={"prompt_tokens": 70, "completion_tokens": 1} | hits))
    usage = connect().send(HELLO).usage
    assert usage == {"prompt_tokens": 70, "completion_tokens": 1, "cached_tokens": 64}


TEXT = "a\u2028é😀"
CHUNK = {"choices": [{"delta": {"content": TEXT}, "finish_reason": "stop"}]}
LINE = b"data: " + json.dumps(CHUNK, ensure_ascii=False).encode()
FRAMINGS = {
    "byte by byte": Step([bytes([byte]) for byte in LINE + b"\n\n" + DONE]),
    "CRLF, a mark and comments": Step([b"\xef\xbb\xbf: hi\r\n\r\nevent: x\r\n", LINE, b"\r\n\r\n"]),
    "no blank lines": Step([LINE + b"\ndata:[DONE]"]),
    "an event on two lines": Step([LINE.replace(b"[", b"[\ndata: ") + b"\n\n"]),
    "a split surrogate pair": Step([*says("a\u2028é\ud83d", "\ude00"), STOP]),
    "a drop after the end": Step([LINE + b"\n\n"], then="drop"),
    "not streamed": document(
        {"choices": [{"message": {"content": TEXT}, "finish_reason": "stop"}]}
    ),
}


@pytest.mark.parametrize("step", FRAMINGS.values(), ids=FRAMINGS)
def test_framing_does_not_change_the_answer(connect, mock, step):
    mock.script(step)
    assert connect().send(HELLO).text == TEXT


FAILURES = {
    "a dropped connection": (dropped("Half an"), "TRANSPORT"),
    "an end with no reason": (Step(says("Half an")), "TRANSPORT"),
    "DONE with no reason": (Step([*says("Half an"), DONE]), "TRANSPORT"),
    "a torn event": (Step([*says("Half"), b'data: {"choi\n\n', STOP]), "TRANSPORT"),
    "an error in the stream": (Step([*says("Half"), event(error={"message": "x"})]), "SERVER"),
    "a server that gives up": (reply("Half", finish="insufficient_system_resource"), "SERVER"),
    "content of another type": (Step([event({"content": 5}), STOP]), "SERVER"),
    "a reason of another type": (Step([*says("Half"), event(finish=[1])]), "SERVER"),
    "a chunk of another type": (Step([b"data: [1]\n\n"]), "SERVER"),
    "no bytes": (Step([]), "EMPTY_RESPONSE"),
    "only DONE": (Step([DONE]), "EMPTY_RESPONSE"),
    "only space": (reply(" \n"), "EMPTY_RESPONSE"),
    "only reasoning": (reply(reasoning="Hm."), "EMPTY_RESPONSE"),
    "the token limit": (reply("Half an", finish="length"), "CUT_OFF"),
    "a web page": (Step([b"<html>Sign in</html>"]), "INVALID_REQUEST"),
}


@pytest.mark.parametrize(("step", "code"), FAILURES.values(), ids=FAILURES)
def test_less_than_a_whole_answer_is_a_failure(connect, mock, step, code):
    mock.script(step)
    with pytest.raises(ModelError) as caught:
        connect().send(HELLO)
    assert caught.value.code == code


@pytest.mark.parametrize("body", [{"error": {"message": "No"}}, {"error": "No"}, {"detail": "No"}])
def test_a_refusal_is_told_in_the_servers_words(connect, mock, body):
    mock.script(document(body, 422))
    with pytest.raises(ModelError, match=r"^mock/chat: HTTP 422: No$"):
        connect().send(HELLO)


def test_a_caller_may_take_an_answer_that_met_the_token_limit(connect, mock):
    mock.script(reply("Half an", finish="length"), reply(reasoning="Hm", finish="length"))
    client = connect()
    assert client.send(HELLO, allow_cut=True).is_cut
    with pytest.raises(ModelError, match="before any answer"):
        client.send(HELLO, allow_cut=True)


def test_a_server_known_to_give_no_reason_ends_with_done(connect, mock):
    mock.script(Step([*says("Whole"), DONE]), Step(says("Half")))
    client = connect(compat={"supportsFinishReason": False})
    assert client.send(HELLO).text == "Whole"
    with pytest.raises(ModelError):
        client.send(HELLO)


def test_vectors_come_in_the_order_of_their_texts(tav, mock):
    mock.configure(tav)
    rows = [{"index": 1, "embedding": [2]}, {"index": 0, "embedding": [1]}]
    mock.script(document({"data": rows}), document({"data": rows[:1]}))
    assert embed(Config(tav.env), ["a", "b"], endpoint="mock", model="e") == [[1.0], [2.0]]
    with pytest.raises(ModelError, match="one vector for each text"):
        embed(Config(tav.env), ["a", "b"], endpoint=mock.url, model="e")
    assert ["Authorization" in headers for headers in mock.headers] == [True, False]
