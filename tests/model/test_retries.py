"""The channel's retry policy, `Retry-After` and time-outs. Waits are recorded, not slept."""

import socket
import time
from email.utils import formatdate

import pytest

from mock_model import Step, dropped, failure, stall
from tavkit.model.errors import ModelError

HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


def fault(client, **options):
    with pytest.raises(ModelError) as caught:
        client.send(HELLO, **options)
    return caught.value


@pytest.mark.parametrize(
    ("policy", "requests"), [({}, 6), ({"maxRetries": 0}, 1), ({"maxRetries": 2}, 3)]
)
def test_a_count_is_of_the_tries_after_the_first(connect, mock, policy, requests):
    mock.default = failure(503)
    assert fault(connect(retryPolicy={"mode": "normal"} | policy)).code == "SERVER"
    assert len(mock.requests) == requests


def test_unlimited_outlasts_every_passing_fault(connect, mock, notes):
    mock.script(*[failure(429), failure(500), dropped("Half"), Step([]), failure(408)] * 3, "Whole")
    assert connect(retries="unlimited").send(HELLO).text == "Whole"
    assert [note.code for note in notes] == ["retry"] * 15


@pytest.mark.parametrize("retries", [5, "unlimited"])
@pytest.mark.parametrize(
    ("step", "code"),
    [
        (failure(401), "AUTH"),
        (failure(403), "AUTH"),
        (failure(402), "QUOTA"),
        (failure(429, "insufficient_quota"), "QUOTA"),
        (failure(400), "INVALID_REQUEST"),
        (failure(404), "INVALID_REQUEST"),
    ],
)
def test_what_waiting_cannot_mend_is_not_retried(connect, mock, retries, step, code):
    mock.script(step)
    assert fault(connect(retries=retries)).code == code
    assert len(mock.requests) == 1


def test_only_the_listed_codes_are_retried(connect, mock):
    mock.script(failure(429), failure(500))
    client = connect(retryPolicy={"mode": "normal", "retryableCodes": ["RATE_LIMIT"]})
    assert fault(client).code == "SERVER"


@pytest.mark.parametrize("jitter", [0, 0.5])
def test_the_wait_doubles_up_to_its_cap(connect, mock, waits, jitter):
    mock.default = failure(500)
    backoff = {"initialDelayMs": 1000, "maxDelayMs": 5000, "jitterRatio": jitter}
    fault(connect(retryPolicy={"mode": "normal", "backoff": backoff}))
    assert waits == pytest.approx([1, 2, 4, 5, 5], rel=jitter) and max(waits) <= 5


def test_retry_after_is_seconds_or_a_date(connect, mock, waits):
    def in_a_while(body):
        return failure(503, retry_after=formatdate(time.time() + 50, usegmt=True))

    mock.script(failure(429, retry_after=7), in_a_while, failure(429, retry_after="soon"))
    connect(retries=3).send(HELLO)
    assert waits[0] == 7 and 20 < waits[1] <= 50 and waits[2] <= 0.005


def test_only_unlimited_sits_out_a_very_long_wait(connect, mock, waits):
    mock.script(*[failure(429, retry_after=3600)] * 2)
    assert "a wait of 3600 s" in str(fault(connect(retries=3)))
    connect(retries="unlimited").send(HELLO)
    assert waits == [3600]


def test_silence_is_a_time_out(connect, mock):
    mock.script(stall("Half"))
    assert fault(connect(streamIdleTimeoutMs=50)).code == "TIMEOUT"


@pytest.mark.parametrize(
    "step", [stall("Half"), Step([], then="drip"), failure(429, retry_after=30)]
)
def test_a_deadline_ends_even_unlimited_retries(connect, mock, step):
    mock.default = step
    client = connect(retries="unlimited")
    assert fault(client, deadline=time.monotonic() + 0.3).code == "DEADLINE"


def test_a_refused_connection_names_the_host(connect, notes):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        error = fault(connect(baseURL=f"http://{host}/v1", retries=1))
    assert error.code == "TRANSPORT" and host in str(error) and len(notes) == 1
