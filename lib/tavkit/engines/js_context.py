"""One QuickJS context, in which all work is within limits of time, memory, stack and output.

Time is CPU time. QuickJS starts its count anew at each call and promise job, so the allowance is
kept here. Nothing in a context can reach files, the network, processes or the environment.
"""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import _quickjs  # The public package adds only a thread pool, and 10 ms to start-up.

from tavkit.base import jsonio
from tavkit.base.errors import TavError
from tavkit.base.limits import MB

# CPU time for one regex over one text, or for one call into a sandbox.
JS_SECONDS = 2
# CPU time that each text adds to the allowance of a batch.
JS_ITEM_SECONDS = 0.05
# Memory of one JavaScript context.
JS_MEMORY_BYTES = 512 * MB
# One result from JavaScript, as JSON.
JS_OUTPUT_BYTES = 64 * MB

ALARM_SECONDS = JS_SECONDS + 1  # When a sandbox that cannot be interrupted is killed.
TOO_SLOW = f"was stopped after {JS_SECONDS} seconds"
_CAUSES = {
    "InternalError: interrupted": TOO_SLOW,
    "InternalError: out of memory": f"needs more than {JS_MEMORY_BYTES // MB} MB of memory",
}
_PACKAGE = os.path.dirname(os.path.dirname(__file__))


class Context:
    def __init__(self) -> None:
        self._quickjs = _quickjs.Context()
        self._quickjs.set_memory_limit(JS_MEMORY_BYTES)
        self._runtime = self._quickjs.eval(_source("engines/js_runtime.js"))
        self._loaded: set[str] = set()
        self._seconds: float = JS_SECONDS
        self._calls = 0  # That are under way: a host function may call in again.

    def load(self, program: str) -> None:
        if program not in self._loaded:
            self._quickjs.set_time_limit(-1)
            self._quickjs.eval(_source(program) + "\n;null")
            self._loaded.add(program)

    def map(self, function: str, items: Sequence[Any], shared: Any) -> list[Any]:
        self._seconds = JS_SECONDS
        self._operate("begin", function, items, shared)
        results: list[Any] = []
        self._seconds = JS_SECONDS
        while len(results) < len(items):
            done = self._operate("slice")
            self._seconds = min(JS_SECONDS, self._seconds + len(done) * JS_ITEM_SECONDS)
            results += done
        return results

    def call(self, function: str, args: Sequence[Any], host: Callable[[Any], Any]) -> Any:
        """Run a function and its promise jobs. Calls made from `host` share its allowance."""
        if not self._calls:
            self._seconds = JS_SECONDS
        self._calls += 1
        self._operate("start", function, args)
        while True:
            while self._limited(self._quickjs.execute_pending_job):
                pass
            match self._operate("event"):
                case ["ask", question, asked]:
                    self._operate("answer", question, host(asked))
                case ["done", value]:
                    self._calls -= 1
                    return value
                case ["failed", message]:
                    raise self._failure(message)
                case _:
                    raise self._failure("waits for a promise that never settles")

    def _operate(self, *request: Any) -> Any:
        reply = self._limited(partial(self._runtime, jsonio.dumps(request).decode()))
        if len(reply) > JS_OUTPUT_BYTES:
            raise self._failure(f"gives more than {JS_OUTPUT_BYTES // MB} MB")
        return jsonio.loads_fast(reply)

    def _limited(self, work: Callable[[], Any]) -> Any:
        if self._seconds <= 0:
            raise self._failure(TOO_SLOW)
        self._quickjs.set_time_limit(self._seconds)
        start = time.thread_time()
        try:
            return work()
        except _quickjs.JSException as error:
            raise self._failure(str(error).partition("\n")[0]) from None
        finally:
            self._seconds -= time.thread_time() - start

    def _failure(self, message: str) -> TavError:
        place = ""
        self._quickjs.set_time_limit(JS_ITEM_SECONDS)
        self._quickjs.set_memory_limit(JS_MEMORY_BYTES + MB)
        with suppress(_quickjs.JSException):
            place = jsonio.loads_fast(self._runtime('["where"]'))
        return TavError(_CAUSES.get(message, message), place=place)


def _source(program: str) -> str:
    with open(os.path.join(_PACKAGE, program), encoding="utf-8") as file:
        return file.read()
