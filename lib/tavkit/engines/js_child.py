"""The other end of `js_sandbox`, run as a script. It imports next to nothing, to start fast.

A line is a word and its argument. In come `open PATHS`, `call JSON`, `close` and, after a question,
its answer or `stop`. Out go `ask JSON`, `done JSON`, `failed POSITION JSON` and
`stopped POSITION`.
"""

import _thread
import os
import sys
import time

_NEVER_SETTLES = '"waits for a promise that never settles"'
_OUT_OF_MEMORY = '"InternalError: out of memory"'
_BUNDLES = os.path.join(os.path.dirname(__file__), "bundles")


class Server:
    def __init__(self, seconds: float, memory: int) -> None:
        self.seconds, self.memory = seconds, memory
        self.deadline = float("inf")
        self.sending = _thread.allocate_lock()

    def serve(self) -> None:
        _thread.start_new_thread(self.watch, ())
        while line := _receive():
            word, _, argument = line.partition(" ")
            if word == "open":
                self.open(argument.split("\0"))
            elif word == "call":
                self.send(self.call(argument))
            else:
                self.deadline = float("inf")
                del self.context, self.runtime, self.globals

    def open(self, paths: list[str]) -> None:
        import _quickjs

        self.context = _quickjs.Context()
        # While it collects garbage, the engine counts only references from outside. Without this
        # one, `position` would take the count of the global object from 0 to 1 to 0, and free it.
        self.globals = self.context.globalThis
        self.context.set_memory_limit(self.memory)
        self.context.add_callable("ask", self.ask)
        self.context.add_callable("bundle", _bundle)
        runtime, *programs = map(_read, paths)
        scope = "function (calls, host, library) { 'use strict';\n" + "\n".join(programs) + "\n}"
        self.runtime = self.context.eval(f"{runtime}({scope})")
        self.deadline = time.process_time() + self.seconds

    def call(self, request: str) -> str:
        import _quickjs

        try:
            self.runtime(request)
            while self.context.execute_pending_job():
                pass
            word, _, value = (self.runtime() or f"failed {_NEVER_SETTLES}").partition(" ")
        except _quickjs.JSException:  # The runtime catches all that leaves it room to.
            word, value = "failed", _OUT_OF_MEMORY
        return f"done {value}" if word == "done" else f"failed {self.position()} {value}"

    def ask(self, question: str) -> str:
        self.send(f"ask {question}")
        if (answer := _receive()) in ("", "stop"):
            self.stop()
        return answer

    def watch(self) -> None:
        """End the process when its CPU time is up. The engine's own limit would not do: it starts
        anew with each promise job, forbids calls to Python, and cannot stop some built-ins."""
        while (left := self.deadline - time.process_time()) > 0:
            time.sleep(min(left, self.seconds))
        self.stop()

    def stop(self) -> None:
        try:
            self.send(f"stopped {self.position()}")
        finally:
            os._exit(1)

    def position(self) -> int:
        """This runs no JavaScript, so the watcher may read it from under the running engine."""
        position = self.context.get("__position")
        return int(position) if isinstance(position, (int, float)) and 0 < position < 2**53 else 0

    def send(self, line: str) -> None:
        with self.sending:
            sys.stdout.buffer.write(line.encode() + b"\n")
            sys.stdout.buffer.flush()


def _receive() -> str:
    return os.fsdecode(sys.stdin.buffer.readline()[:-1])


def _read(path: str) -> str:
    with open(path, encoding="utf-8") as file:
        return file.read()


def _bundle(name: str) -> str | None:
    known = os.path.isdir(_BUNDLES) and f"{name}.js" in os.listdir(_BUNDLES)
    return _read(os.path.join(_BUNDLES, f"{name}.js")) if known else None


if __name__ == "__main__":
    sys.path += sys.argv[3:]
    Server(float(sys.argv[1]), int(sys.argv[2])).serve()
    os._exit(0)
