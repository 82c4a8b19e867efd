"""A scripted OpenAI-compatible server on loopback, which records what it is asked.

A step of the script is a text, one of the steps made below, or a function from the request's
body to either.
"""

import hashlib
import json
import threading
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest

from tavkit.base import yamlio

KEY_ENV, KEY = "MOCK_API_KEY", "mock-key-for-tests"
DONE = b"data: [DONE]\n\n"


class Step(NamedTuple):
    """`then` is "end", "drop" (close in mid-body), "stall" (say nothing) or "drip" (for ever)."""

    blocks: list
    status: int = 200
    headers: dict | None = None
    then: str = "end"


def event(delta=None, finish=None, **fields):
    choices = [{"index": 0, "delta": delta or {}, "finish_reason": finish}]
    chunk = {"id": "mock", "object": "chat.completion.chunk", "choices": choices} | fields
    return f"data: {json.dumps(chunk)}\n\n".encode()


def _pieces(field, text):
    return [event({field: text[start : start + 7]}) for start in range(0, len(text), 7)]


def reply(text="", *, reasoning="", tool_calls=(), finish=None, usage=None):
    """A whole answer. A tool call is (name, arguments as a value or as raw text)."""
    blocks = [event({"role": "assistant"})]
    blocks += _pieces("reasoning_content", reasoning) + _pieces("content", text)
    for index, (name, arguments) in enumerate(tool_calls):
        raw = arguments if isinstance(arguments, str) else json.dumps(arguments)
        head = {"index": index, "id": f"call-{index}", "type": "function"}
        head["function"] = {"name": name, "arguments": raw[:3]}
        tail = {"index": index, "function": {"arguments": raw[3:]}}
        blocks += [event({"tool_calls": [head]}), event({"tool_calls": [tail]})]
    usage = usage or {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    finish = finish or ("tool_calls" if tool_calls else "stop")
    return Step([*blocks, event(finish=finish), event(choices=[], usage=usage), DONE])


def failure(status, message="scripted failure", **headers):
    """An HTTP error. Give headers as in `retry_after=1`."""
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return document({"error": {"message": message}}, status, named)


def document(value, status=200, headers=None):
    typed = {"Content-Type": "application/json"} | (headers or {})
    return Step([json.dumps(value).encode()], status, typed)


def dropped(text=""):
    return Step(_pieces("content", text), then="drop")


def stall(text=""):
    return Step(_pieces("content", text), then="stall")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        mock = self.server.mock
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        step = mock.take(self.path, self.headers, body)
        self.close_connection = True
        headers = {"Content-Type": "text/event-stream", "Connection": "close"}
        with suppress(ConnectionError):  # The client may hang up.
            self.send_response(step.status)
            for name, value in (headers | (step.headers or {})).items():
                self.send_header(name, str(value))
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            for block in step.blocks:
                self.send_block(block)
            while step.then == "drip" and not mock.closed.wait(0.02):
                self.send_block(b": keep-alive\n\n")
            if step.then == "stall":
                mock.closed.wait()
            if step.then == "end":
                self.send_block(b"")

    def send_block(self, block):
        self.wfile.write(b"%x\r\n%b\r\n" % (len(block), block))

    def log_message(self, *args):
        pass


class MockModel:
    def __init__(self):
        self.requests, self.headers, self.paths = [], [], []
        self.default = "ok"
        self.asked, self.closed = threading.Event(), threading.Event()
        self._steps, self._lock = deque(), threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def script(self, *steps):
        self._steps.extend(steps)

    def embed(self, text):
        """A vector that depends only on the text. Assign another function to give it meaning."""
        return [byte / 255 - 0.5 for byte in hashlib.sha256(text.encode()).digest()[:8]]

    def take(self, path, headers, body):
        with self._lock:
            self.requests.append(body)
            self.headers.append(headers)
            self.paths.append(path)
            step = self._steps.popleft() if self._steps else None
        self.asked.set()
        if step is None and path.endswith("/embeddings"):
            rows = [{"index": i, "embedding": self.embed(t)} for i, t in enumerate(body["input"])]
            return document({"data": rows})
        step = self.default if step is None else step
        step = step(body) if callable(step) else step
        return reply(step) if isinstance(step, str) else step

    def configure(
        self, tav, *, provider="mock", models=("chat",), retries=0, default=True, **fields
    ):
        """Add this server as a channel to the settings of a `tav` fixture.

        `retries` is a count or "unlimited". A model is a name or a whole entry.
        """
        path = tav.dsh / "settings.yaml"
        settings = yamlio.loads(path.read_bytes()) if path.exists() else {}
        entries = [{"id": model} if isinstance(model, str) else model for model in models]
        policy = {"mode": "normal", "maxRetries": retries}
        policy = {"mode": "always"} if retries == "unlimited" else policy
        settings.setdefault("llm-pi-ai", {"providers": {}})["providers"][provider] = {
            "api": "openai-completions",
            "baseURL": self.url,
            "apiKeyEnv": KEY_ENV,
            "retryPolicy": policy | {"backoff": {"initialDelayMs": 1, "maxDelayMs": 5}},
            "models": entries,
        } | fields
        if default:
            settings["agent-default-model"] = {"provider": provider, "model": entries[0]["id"]}
        path.write_text(yamlio.dumps(settings), encoding="utf-8")
        tav.env[KEY_ENV] = KEY


@pytest.fixture
def mock():
    with MockModel() as server:
        yield server
