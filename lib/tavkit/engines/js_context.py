"""One QuickJS context in this process, for our own programs over users' regexes and texts.

Time is CPU time. QuickJS starts its count anew at each call, so the deadline is kept here.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import _quickjs  # The public package adds only a thread pool, and 10 ms to start-up.

from tavkit.base import jsonio, limits
from tavkit.base.errors import TavError
from tavkit.engines import js_shared


class Context:
    def __init__(self, program: str) -> None:
        self._quickjs = _quickjs.Context()
        self._quickjs.set_memory_limit(limits.JS_MEMORY_BYTES)
        self._runtime = self._quickjs.eval(js_shared.source_of("engines/js_context.js"))
        self._quickjs.eval(js_shared.source_of(program) + "\n;null")
        self._deadline = 0.0

    def map(self, function: str, items: Sequence[Any], shared: Any) -> list[Any]:
        """Each item that is done puts off the deadline a little, so only slow items meet it."""
        self._deadline = _in_full()
        self._operate("begin", function, items, shared)
        results: list[Any] = []
        self._deadline = _in_full()
        while len(results) < len(items):
            done = self._operate("slice")
            self._deadline = min(_in_full(), self._deadline + len(done) * limits.JS_ITEM_SECONDS)
            results += done
        return results

    def _operate(self, *request: Any) -> Any:
        if (seconds := self._deadline - time.thread_time()) <= 0:
            raise self._failure(js_shared.INTERRUPTED)
        self._quickjs.set_time_limit(seconds)
        try:
            reply = self._runtime(jsonio.dumps(request).decode())
        except _quickjs.JSException as error:
            raise self._failure(str(error).partition("\n")[0]) from None
        if len(reply) > limits.JS_OUTPUT_BYTES:
            raise self._failure(js_shared.TOO_LONG)
        return jsonio.loads_fast(reply)

    def _failure(self, message: str) -> TavError:
        place = ""
        self._quickjs.set_time_limit(limits.JS_ITEM_SECONDS)
        self._quickjs.set_memory_limit(2 * limits.JS_MEMORY_BYTES)
        with suppress(_quickjs.JSException):
            place = jsonio.loads_fast(self._runtime('["where"]'))
        return TavError(js_shared.cause(message, limits.JS_SECONDS), place=place)


def _in_full() -> float:
    return time.thread_time() + limits.JS_SECONDS
