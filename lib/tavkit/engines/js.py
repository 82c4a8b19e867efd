"""The JavaScript engine. Nothing is loaded or started until there is something to run."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from tavkit.base.protocols import JavaScript, Sandbox

if TYPE_CHECKING:
    from subprocess import Popen
    from threading import local


class Engine:
    def __init__(self) -> None:
        self._thread: local | None = None  # A context may only be used by the thread that made it.
        self._idle: list[Popen[bytes]] = []

    def map(self, program: str, function: str, items: Sequence[Any], shared: Any) -> list[Any]:
        if not items:
            return []
        from threading import local

        from tavkit.engines.js_context import Context

        self._thread = self._thread or local()
        contexts = vars(self._thread)
        # A context that fails is not put back, so that the next call starts clean.
        context = contexts.pop(program, None) or Context(program)
        results = context.map(function, items, shared)
        contexts[program] = context
        return results

    def sandbox(
        self, programs: Sequence[str], host: Callable[..., Any], locate: Callable[[int], str]
    ) -> Sandbox:
        from tavkit.engines.js_sandbox import Child, start

        try:
            process = self._idle.pop()
        except IndexError:
            process = start()
        process = process if process.poll() is None else start()
        return Child(process, self._idle.append, programs, host, locate)


@cache
def shared_engine() -> JavaScript:
    return Engine()
