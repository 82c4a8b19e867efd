"""A deadline that holds also while a library waits in C, on a lock or a socket."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def ending_within(seconds: float, last_words: Callable[[], None], status: int) -> Iterator[None]:
    """End the process if the block takes longer. That is a kill, which every write survives."""
    ending = threading.Lock()

    def end() -> None:
        if ending.acquire(blocking=False):
            try:
                last_words()
            finally:
                os._exit(status)

    timer = threading.Timer(seconds, end)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        ending.acquire()
        timer.cancel()
