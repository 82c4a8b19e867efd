"""Reading input, writing atomically, and locks. The path "-" is standard input."""

import os
import sys
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import IO, Any

from tavkit.base import jsonio, limits
from tavkit.base.errors import Report, TavError, in_file, naming, surviving

StrPath = str | os.PathLike[str]


def display_name(path: StrPath) -> str:
    return "stdin" if path == "-" else os.fspath(path)


@contextmanager
def reading(path: StrPath) -> Iterator[IO[bytes]]:
    """Open a file. Errors in the block name it."""
    with (
        naming(display_name(path)),
        nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream,
    ):
        yield stream


def read_bytes(path: StrPath) -> bytes:
    """Read a whole file that is within the document limit."""
    with reading(path) as stream:
        jsonio.check_size(os.fstat(stream.fileno()).st_size)
        data = stream.read(limits.DOCUMENT_BYTES + 1)
        jsonio.check_size(len(data))
        return data


def read_records(paths: Iterable[StrPath], report: Report) -> Iterator[tuple[str, str, Any]]:
    """Yield (file, place, record) from JSON files, going on past a bad line or file."""
    for path in paths:
        name = display_name(path)
        with surviving(report), reading(path) as stream:
            for place, record in jsonio.records(stream, in_file(report, name)):
                yield name, place, record


@contextmanager
def writing(
    path: StrPath, *, replace: bool, mode: int = 0o666, durable: bool = True
) -> Iterator[IO[bytes]]:
    """Open a file that appears whole when the block ends, or not at all.

    A symlink is followed and an existing file keeps its permissions. Without `durable` the
    write survives a killed process but not a power cut, which suits output that can be remade.
    """
    if not replace and os.path.lexists(path):
        raise already_exists(path)
    if os.path.exists(path) and not os.path.isfile(path):
        raise TavError("is not a regular file", file=path)
    target = os.path.realpath(path)
    scratch = scratch_for(target)
    try:
        with claimed(scratch, mode) as stream:
            with suppress(FileNotFoundError):
                os.chmod(scratch, os.stat(target).st_mode & 0o7777)
            yield stream
            stream.flush()
            if durable:
                os.fsync(stream.fileno())
            if not replace and os.path.lexists(path):
                raise already_exists(path)
            os.replace(scratch, target)
        if durable:
            _sync_folder(os.path.dirname(target))
    except OSError as error:
        file = path if error.filename in (None, scratch) else error.filename
        raise TavError(error.strerror or str(error), file=file) from error


def scratch_for(target: str) -> str:
    """Where a file or folder is made before it gets its name. A rerun finds what a kill left."""
    folder, name = os.path.split(target)
    return os.path.join(folder, f".tav-{zlib.crc32(os.fsencode(name)):08x}.tmp")


@contextmanager
def claimed(scratch: str, mode: int = 0o666) -> Iterator[IO[bytes]]:
    """A new file that is gone after the block, under a name that all writers of a target share.

    Its lock makes them take turns, and tells a live writer's file from one that a kill left.
    """
    import fcntl

    while True:
        try:
            descriptor = os.open(scratch, os.O_RDWR | os.O_CREAT | os.O_EXCL, mode)
        except FileExistsError:
            with suppress(FileNotFoundError), open(os.open(scratch, os.O_NOFOLLOW), "rb") as other:
                fcntl.flock(other, fcntl.LOCK_EX)
                _unlink_if_named(other, scratch)
            continue
        with open(descriptor, "w+b") as stream:
            try:
                with suppress(OSError):  # Without locks, a second writer fails above.
                    fcntl.flock(stream, fcntl.LOCK_EX)
                if _is_named(stream, scratch):
                    yield stream
                    return
            finally:
                _unlink_if_named(stream, scratch)


def _unlink_if_named(stream: IO[bytes], path: str) -> None:
    if _is_named(stream, path):
        os.unlink(path)


def _is_named(stream: IO[bytes], path: str) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(stream.fileno()), os.stat(path))
    return False


def write_bytes(path: StrPath, data: bytes, *, replace: bool, mode: int = 0o666) -> None:
    with writing(path, replace=replace, mode=mode) as stream:
        stream.write(data)


def write_json(path: StrPath, document: Any, *, replace: bool) -> None:
    write_bytes(path, jsonio.dumps(document, indent=True) + b"\n", replace=replace)


def make_private_folder(path: StrPath) -> None:
    """Make a folder, and those missing above it, for this user alone."""
    if not os.path.isdir(path):
        make_private_folder(os.path.dirname(os.path.abspath(path)))
        with naming(path):
            os.makedirs(path, 0o700, exist_ok=True)


class Busy(TavError):
    """Another process holds the lock."""


@contextmanager
def locked(path: StrPath, *, wait: float = limits.LOCK_SECONDS) -> Iterator[None]:
    """Lock a folder, or a file made for the purpose. A process that dies frees its locks."""
    import fcntl

    with naming(path):
        flags = os.O_RDONLY if os.path.isdir(path) else os.O_RDWR | os.O_CREAT
        descriptor = os.open(path, flags, 0o600)
    try:
        deadline = time.monotonic() + wait
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if time.monotonic() >= deadline:
                raise Busy("another tav process is at work", file=path, hint="Try again later")
            time.sleep(0.01)
        yield
    finally:
        os.close(descriptor)


def already_exists(path: StrPath) -> TavError:
    return TavError("already exists", file=path, hint="Use --force to replace it")


def _sync_folder(folder: str) -> None:
    with suppress(OSError):  # Some file systems cannot, and the rename has been made.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
