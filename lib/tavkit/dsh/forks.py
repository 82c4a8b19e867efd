"""Iterating on another core. The child is a plain fork that writes its items to a pipe.

Unlike a pool it costs no imports, and it ends by itself when its parent is killed. A thread would
not do: zstandard gives up the interpreter's lock for each small frame, and waits to get it back.
"""

import marshal
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, TypeVar

from tavkit.base import limits
from tavkit.base.errors import TavError

T = TypeVar("T")

_ITEM, _ERROR, _END = range(3)
_pipes: set[int] = set()  # The parent's ends, which a later child must not hold open.
_is_child = False


def cores() -> int:
    """How many processes may work at once. Threads and forks do not mix."""
    return 1 if _is_child or threading.active_count() > 1 else os.cpu_count() or 1


@contextmanager
def forked(items: Iterable[T]) -> Iterator[Iterator[T]]:
    """Lazy items, made in a child. They must be plain values; a `TavError` is passed on."""
    import fcntl
    import signal

    reading, writing = os.pipe()
    with suppress(AttributeError, OSError):  # Where a pipe can grow, the child waits less.
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, limits.MB)
    _pipes.add(reading)
    with open(reading, "rb") as pipe:
        if not (pid := os.fork()):
            _serve(items, writing)
        os.close(writing)
        try:
            yield _received(pipe)
        finally:
            _pipes.remove(reading)
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


def _serve(items: Iterable[Any], writing: int) -> None:
    global _is_child
    _is_child = True
    try:
        for descriptor in _pipes:
            os.close(descriptor)
        with open(writing, "wb") as pipe:
            try:
                for item in items:
                    _send(pipe, _ITEM, item)
                _send(pipe, _END, None)
            except TavError as error:
                _send(pipe, _ERROR, vars(error))
    finally:
        os._exit(0)  # The parent's buffers and exit handlers are not ours to run.


def _send(pipe: IO[bytes], kind: int, value: Any) -> None:
    data = marshal.dumps((kind, value))
    pipe.write(len(data).to_bytes(4))
    pipe.write(data)
    pipe.flush()


def _received(pipe: IO[bytes]) -> Iterator[Any]:
    while True:
        try:
            kind, value = marshal.loads(pipe.read(int.from_bytes(pipe.read(4))))
        except EOFError:
            raise TavError("a process that read dsh's logs was stopped") from None
        if kind == _ERROR:
            raise TavError(**value)
        if kind == _END:
            return
        yield value
