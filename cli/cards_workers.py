"""Shares the files of a large library among processes, with the output of a single one.

Of n workers each takes every nth file, and they are heard in turn. A full pipe makes a worker
wait, so memory stays flat behind a slow reader. A closed pipe ends it.
"""

import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from typing import IO, NoReturn, TypeVar

from tavkit.base.errors import Report, TavError, surviving

from . import messages

T = TypeVar("T")

_RESULT, _FINDING, _DONE = range(3)
_PIPE_BYTES = 1 << 20


def shared(paths: list[str], work: Callable[[str, Report], Iterable[T]], count: int) -> Iterator[T]:
    """Yield what `work` yields for each path, from `count` workers."""
    with ExitStack() as stack:
        pipes: list[IO[bytes]] = []
        for index in range(count):
            source, sink = _pipe()
            pipes.append(source)
            if not (worker := os.fork()):
                _serve(paths[index::count], work, sink, pipes)
            sink.close()
            stack.callback(os.waitpid, worker, 0)
            stack.enter_context(source)
        for index, path in enumerate(messages.progress(paths, "Cards")):
            yield from _heard(pipes[index % count], path)


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    source, sink = os.pipe()
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # Room to run ahead while another worker has a slow file.
            fcntl.fcntl(sink, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return open(source, "rb"), open(sink, "wb")


def _serve(
    paths: list[str],
    work: Callable[[str, Report], Iterable[T]],
    sink: IO[bytes],
    inherited: list[IO[bytes]],
) -> NoReturn:
    def send(kind: int, value: object = None) -> None:
        sink.write(pickle.dumps((kind, value), pickle.HIGHEST_PROTOCOL))

    report = partial(send, _FINDING)
    try:
        for pipe in inherited:
            pipe.close()
        for path in paths:
            with surviving(report):
                for result in work(path, report):
                    send(_RESULT, result)
            send(_DONE)
            sink.flush()
    finally:
        os._exit(0)  # The parent's buffers and clean-ups are not ours to run.


def _heard(pipe: IO[bytes], path: str) -> Iterator[T]:
    while True:
        try:
            kind, value = pickle.load(pipe)
        except (EOFError, pickle.UnpicklingError):
            hint = "Run the command on this file alone to see why"
            raise TavError("the process that was reading it died", file=path, hint=hint) from None
        if kind == _DONE:
            return
        if kind == _RESULT:
            yield value
        else:
            messages.report(value)
