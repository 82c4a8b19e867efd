"""Users' JavaScript runs in a child process, as some built-ins cannot be interrupted.

The child gives itself an alarm whose signal kills it, so it ends even when its parent is gone.
The two exchange JSON lines: a request, any questions to `host` with their answers, and a reply.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import tavkit
from tavkit.base import jsonio
from tavkit.base.errors import TavError
from tavkit.engines.js_context import ALARM_SECONDS, TOO_SLOW

_START = "import sys; sys.path[:] = sys.argv[1:]; import tavkit.engines.js_child as c; c.serve()"


def start() -> "subprocess.Popen[bytes]":
    """A child without our environment, which holds keys, and out of reach of the terminal."""
    path = [os.path.dirname(tavkit.__path__[0]), *filter(None, sys.path)]
    return subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _START, *path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"},
        start_new_session=True,
    )


class Child:
    """A `Sandbox`. When it is closed in good order, `release` gets its process for the next one."""

    def __init__(
        self,
        process: "subprocess.Popen[bytes]",
        release: Callable[["subprocess.Popen[bytes]"], None],
    ) -> None:
        self._process: subprocess.Popen[bytes] | None = process
        self._release = release

    def load(self, program: str) -> None:
        self._request(["load", program], program, None)

    def call(
        self, function: str, *args: Any, label: str, host: Callable[..., Any] | None = None
    ) -> Any:
        return self._request(["call", function, args], label, host)

    def close(self) -> None:
        if self._process:
            self._request(["reset"], "", None)
            process, self._process = self._process, None
            self._release(process)

    def _request(self, message: list[Any], label: str, host: Callable[..., Any] | None) -> Any:
        deadline = time.thread_time() + ALARM_SECONDS  # For endless questions, which cost us too.
        try:
            kind, value = self._exchange(message)
            while kind == "ask":
                if time.thread_time() > deadline:
                    raise TavError(TOO_SLOW)
                kind, value = self._exchange(["answer", host(*value) if host else None])
            if kind == "failed":
                raise TavError(value["cause"], place=value["place"])
        except BaseException as error:
            self._stop()
            if isinstance(error, TavError):
                error.place = error.place or label
            raise
        return value

    def _exchange(self, message: list[Any]) -> Any:
        process = self._process
        if not (process and process.stdin and process.stdout):
            raise TavError("the JavaScript sandbox is closed")
        with suppress(BrokenPipeError):
            process.stdin.write(jsonio.dumps(message) + b"\n")
            process.stdin.flush()
        if (line := process.stdout.readline()).endswith(b"\n"):
            return jsonio.loads_fast(line)
        timed_out = process.wait() == -signal.SIGPROF
        raise TavError(TOO_SLOW if timed_out else "made the JavaScript engine stop")

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(BrokenPipeError), process:
                process.kill()
