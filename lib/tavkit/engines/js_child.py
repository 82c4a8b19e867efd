"""The other end of `js_sandbox`: one context, serving requests until its input ends."""

import signal
import sys
from typing import Any

from tavkit.base import jsonio
from tavkit.base.errors import TavError
from tavkit.engines.js_context import ALARM_SECONDS, Context


def serve() -> None:
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    context = Context()
    try:
        while request := _receive():
            signal.setitimer(signal.ITIMER_PROF, ALARM_SECONDS)
            if request == ["reset"]:
                _send("done", None)
                context = Context()
            else:
                _obey(context, request)
    except TavError as error:
        _send("failed", {"cause": error.cause, "place": error.place})


def _obey(context: Context, request: list[Any]) -> None:
    def ask(question: Any) -> Any:
        _send("ask", question)
        while (reply := _receive())[0] != "answer":
            _obey(context, reply)
        return reply[1]

    if request[0] == "load":
        context.load(request[1])
        _send("done", None)
    else:
        _send("done", context.call(request[1], request[2], ask))


def _receive() -> Any:
    line = sys.stdin.buffer.readline()
    return line and jsonio.loads_fast(line)


def _send(kind: str, value: Any) -> None:
    sys.stdout.buffer.write(jsonio.dumps([kind, value]) + b"\n")
    sys.stdout.buffer.flush()
