"""dsh's lock on a file: FILE.lock, made exclusively and holding the owner's pid. It is no flock.

As in dsh 0.2, a lock whose owner has died is taken over, under a claim that names the old lock.
"""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tavkit import files
from tavkit.base import limits
from tavkit.base.errors import TavError

_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.2


@contextmanager
def dsh_lock(path: files.StrPath) -> Iterator[None]:
    lock = f"{os.fspath(path)}.lock"
    with _not_terminated():
        try:
            _acquire(lock)
        except OSError as error:
            raise TavError(error.strerror or str(error), file=lock) from error
        try:
            yield
        finally:
            _remove(lock)


@contextmanager
def _not_terminated() -> Iterator[None]:
    """Put off a `kill` until the block ends: dsh 0.1 never gets past a lock that is left behind."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGTERM, signal.SIGHUP))
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _acquire(lock: str) -> None:
    """The wait starts over while the lock changes hands, so that a queue of writers drains."""
    pause, seen = _FIRST_PAUSE, None
    start = since = time.monotonic()
    while not _take(lock):
        now = time.monotonic()
        if (holder := _holder(lock)) != seen:
            seen, since = holder, now
        if now - since > limits.DSH_LOCK_SECONDS or now - start > limits.LOCK_SECONDS:
            hint = "Try again, or remove this file if dsh is not running"
            raise files.Busy("another process holds the lock", file=lock, hint=hint)
        time.sleep(pause)
        pause = min(pause * 2, _LONGEST_PAUSE)


def _take(lock: str) -> bool:
    if _create(lock):
        return True
    holder = _holder(lock)
    if not _has_exited(holder):
        return False
    import hashlib

    claim = f"{lock}.takeover-{hashlib.sha256(holder).hexdigest()[:16]}"
    if _take(claim):
        try:
            if _holder(lock) == holder:
                _remove(lock)
        finally:
            _remove(claim)
    return _create(lock)


def _create(lock: str) -> bool:
    """The lock appears with its pid in it: an empty one, left by a kill, would never be freed."""
    draft = f"{lock}.{os.urandom(6).hex()}.tmp"
    try:
        _write_pid(draft)
        try:
            os.link(draft, lock)
        except PermissionError:  # This file system has no hard links.
            _write_pid(lock)
    except FileExistsError:
        return False
    finally:
        _remove(draft)
    return True


def _write_pid(path: str) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as stream:
        stream.write(f"{os.getpid()}\n")


def _holder(lock: str) -> bytes:
    with suppress(OSError), open(lock, "rb") as stream:
        return stream.read(32)
    return b""


def _has_exited(holder: bytes) -> bool:
    with suppress(PermissionError, ValueError, OverflowError):
        try:
            os.kill(abs(int(holder)), 0)
        except ProcessLookupError:
            return True
    return False


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
