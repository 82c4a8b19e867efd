"""Reading many logs on all cores. Results and findings keep the order of the logs.

The workers are plain forks that write to a pipe each. Unlike a pool's, they cost no imports, and
they end by themselves when the parent is killed.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import IO

from tavkit.base import jsonio, limits
from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json
from tavkit.dsh.logs import Log

Job = Callable[[Log, Report], Json | None]

_WORTH_FORKING_BYTES = limits.MB
_MOST_WORKERS = 8


def map_logs(job: Job, logs: Sequence[Log], report: Report) -> Iterator[Json | None]:
    count = min(os.cpu_count() or 1, len(logs), _MOST_WORKERS)
    small = sum(log.size for log in logs) < _WORTH_FORKING_BYTES
    if count < 2 or small or threading.active_count() > 1:  # Threads and forks do not mix.
        yield from (job(log, report) for log in logs)
        return
    with ExitStack() as stack:
        pipes: list[IO[bytes]] = []
        for index in range(count):
            pipes.append(_start(job, logs[index::count], pipes, stack))
        for index, log in enumerate(logs):
            line = pipes[index % count].readline()
            if not line.endswith(b"\n"):
                raise TavError("the process that read it was stopped", file=log.path)
            result, findings = jsonio.loads_fast(line)
            for finding in findings:
                report(Finding(*finding))
            yield result


def _start(job: Job, logs: Sequence[Log], others: list[IO[bytes]], stack: ExitStack) -> IO[bytes]:
    import signal

    reading, writing = os.pipe()
    if pid := os.fork():
        os.close(writing)
        stack.callback(os.waitpid, pid, 0)
        stack.callback(os.kill, pid, signal.SIGKILL)
        return stack.enter_context(open(reading, "rb"))
    try:
        for descriptor in (reading, *(other.fileno() for other in others)):
            os.close(descriptor)
        with open(writing, "wb") as pipe:
            for log in logs:
                findings: list[Finding] = []
                result = job(log, findings.append)
                pipe.write(jsonio.dumps([result, list(map(list, findings))]) + b"\n")
    finally:
        os._exit(0)  # The parent's buffers and exit handlers are not ours to run.
