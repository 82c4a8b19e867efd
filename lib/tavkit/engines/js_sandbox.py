"""Users' JavaScript runs in a child process, which ends itself when its time is up.

Its context has nothing that reaches files, the network, processes or the environment.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from tavkit.base import jsonio, limits
from tavkit.base.errors import TavError
from tavkit.engines import js_shared


def start() -> "subprocess.Popen[bytes]":
    """A child without our environment, which holds keys, and out of reach of the terminal."""
    script = [sys.executable, "-I", "-S", "-X", "utf8", js_shared.path_of("engines/js_child.py")]
    kept = {name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"}
    return subprocess.Popen(
        [
            *script,
            str(limits.SANDBOX_SECONDS),
            str(limits.JS_MEMORY_BYTES),
            *filter(None, sys.path),
        ],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=kept | {"TZ": "UTC0"},
        start_new_session=True,
    )


class Child:
    """A `Sandbox`. When it is closed in good order, `release` gets its process for the next one."""

    def __init__(
        self,
        process: "subprocess.Popen[bytes]",
        release: Callable[["subprocess.Popen[bytes]"], None],
        programs: Sequence[str],
        host: Callable[..., Any],
        locate: Callable[[int], str],
    ) -> None:
        self._process: subprocess.Popen[bytes] | None = process
        self._release, self._host, self._locate = release, host, locate
        self._host_seconds = 0.0  # Endless questions cost us time too.
        paths = map(js_shared.path_of, ("engines/js_sandbox.js", *programs))
        self._send(b"open " + b"\0".join(map(os.fsencode, paths)))

    def call(self, function: str, *args: Any) -> Any:
        try:
            self._send(b"call " + jsonio.dumps([function, *args]))
            while True:
                start = time.thread_time()
                word, rest = self._receive()
                if word == b"done":
                    return jsonio.loads(rest)
                if word != b"ask":
                    raise self._failure(rest)
                self._answer(jsonio.loads(rest))
                self._host_seconds += time.thread_time() - start
        except BaseException:
            self._stop()
            raise

    def close(self) -> None:
        if process := self._process:
            self._send(b"close")
            self._process = None
            self._release(process)

    def _answer(self, question: Any) -> None:
        if self._host_seconds > limits.SANDBOX_SECONDS / 2 or not isinstance(question, list):
            self._send(b"stop")
        else:
            self._send(jsonio.dumps(self._host(*question)))

    def _failure(self, rest: bytes) -> TavError:
        position, _, message = rest.strip().partition(b" ")
        text = jsonio.loads(message) if message else js_shared.INTERRUPTED
        cause = js_shared.cause(text, limits.SANDBOX_SECONDS)
        return TavError(cause, place=self._locate(int(position)))

    def _send(self, line: bytes) -> None:
        if not (self._process and self._process.stdin):
            raise TavError("the JavaScript sandbox is closed")
        with suppress(BrokenPipeError):  # The next line that we read says why.
            self._process.stdin.write(line + b"\n")
            self._process.stdin.flush()

    def _receive(self) -> tuple[bytes, bytes]:
        stream = self._process and self._process.stdout
        line = stream.readline(limits.JS_OUTPUT_BYTES) if stream else b""
        if not line.endswith(b"\n"):
            too_long = len(line) == limits.JS_OUTPUT_BYTES
            cause = js_shared.TOO_LONG if too_long else "made the JavaScript engine stop"
            raise TavError(cause, place=self._locate(0))
        word, _, rest = line.partition(b" ")
        return word, rest

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(BrokenPipeError), process:
                process.kill()
