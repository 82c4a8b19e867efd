"""dsh's session folders. Of each session only the newest generation is read; nothing is written.

A log is `<root>/<project>/<session>/session[.vN].jsonl[.zstd]`.
"""

import os
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial
from typing import Any

from tavkit.base import limits
from tavkit.base.errors import Report, TavError, in_file, naming, surviving
from tavkit.config import workspace_of
from tavkit.sessions.transcript import Header, Transcript, check_version, read_header

NO_WORKSPACE = "no-cwd"  # The workspace of the sessions that had no folder.

Workspaces = Callable[[str], str]  # `workspace_of`, remembered for one listing.

_HEADER_BYTES = 64 * limits.KB
_CHUNK_BYTES = 256 * limits.KB
_LARGE_CHUNK_BYTES = 4 * limits.MB
_idle_decompressors: list[Any] = []  # A new one costs as much as reading a small log.


class Log:
    """A session's file, which is not opened until `header` or `transcript` is asked for."""

    def __init__(self, name: str, path: str, version: int, workspaces: Workspaces) -> None:
        self.name, self.path, self.version, self._workspaces = name, path, version, workspaces
        status = os.stat(path)
        self.size, self.mtime = status.st_size, status.st_mtime

    @property
    def stamp(self) -> str:
        """Changes when the log grows or is upgraded, and not when it is copied elsewhere."""
        return f"v{self.version}:{self.size}"

    @property
    def workspace(self) -> str:
        return self._workspaces(self.header.cwd) if self.header.cwd else NO_WORKSPACE

    @cached_property
    def header(self) -> Header:
        line = b""
        with self._opened(limits.KB) as stream:
            check_version(self.version)
            while b"\n" not in line and len(line) < _HEADER_BYTES:
                if not (chunk := stream.read1(limits.KB)):  # Leaves the later frames alone.
                    raise Unborn("ends within its header")
                line += chunk
            return read_header(line.partition(b"\n")[0])

    def transcript(self, report: Report) -> Transcript:
        """Reading it raises a `TavError` where the compressed data is damaged."""
        return Transcript(self.header, self._chunks, in_file(report, self.path))

    def _chunks(self) -> Iterator[bytes]:
        large = self.size > _LARGE_CHUNK_BYTES
        size = _LARGE_CHUNK_BYTES if large else _CHUNK_BYTES
        with self._opened(size) as stream:
            read = partial(stream.read, size)
            yield from _one_ahead(read) if large else iter(read, b"")

    @contextmanager
    def _opened(self, read_size: int) -> Iterator[Any]:
        compressed = self.path.endswith(".zstd")
        with naming(self.path), open(self.path, "rb", 0 if compressed else -1) as file:
            if not compressed:
                yield file
                return
            from zstandard import ZstdDecompressor, ZstdError

            try:
                decompressor = _idle_decompressors.pop()
            except IndexError:
                decompressor = ZstdDecompressor()
            try:  # A torn last frame ends the stream without an error.
                yield decompressor.stream_reader(file, read_size, read_across_frames=True)
            except ZstdError as error:
                raise TavError(f"is damaged: {str(error).rpartition(': ')[2].lower()}") from None
            _idle_decompressors.append(decompressor)


class Unborn(TavError):
    """dsh has made the file, and has not yet written its first line."""


def find_logs(root: str, report: Report, workspace: str | None = None) -> list[Log]:
    """The logs under a root, last written first; given a workspace, less most of the others'."""
    logs, workspaces = [], cache(workspace_of)
    for project in _folders(root, report):
        found = _logs_in(project.path, report, workspaces)
        first = next(found, None)
        if first and (workspace is None or _may_hold(project.name, first, workspace)):
            logs += [first, *found]
    return sorted(logs, key=lambda log: (log.mtime, log.name), reverse=True)


def logs_at(path: str) -> list[Log]:
    """The log that a path names, or those at any depth in a folder. Any other file gives none."""
    workspaces = cache(workspace_of)
    path = os.path.abspath(path)
    if os.path.isdir(path):
        places = sorted((folder, names) for folder, _, names in os.walk(path))
    else:
        places = [(os.path.dirname(path), [os.path.basename(path)])]
    with naming(path):
        found = (_newest(os.path.basename(at), at, names, workspaces) for at, names in places)
        return list(filter(None, found))


def project_name(cwd: str) -> str:
    """dsh's name for the folder that holds the sessions of `cwd`. Several may share one."""
    units = re.sub(r"[/\\:]+", "-", cwd).encode("utf-16-be", "surrogatepass")
    letters = "".join(chr(unit) for (unit,) in struct.iter_unpack(">H", units))
    name = re.sub(r"[^A-Za-z0-9._-]", lambda found: f"~{ord(found[0]):04X}", letters)
    return f"--{name.lstrip('-')[:251] or 'root'}--"


def _may_hold(project: str, sample: Log, workspace: str) -> bool:
    """A project's name rules it out, unless a sample shows a symlink or another naming rule."""
    if project.startswith(project_name(workspace)[:-1]):
        return True
    try:
        return sample.workspace == workspace or project != project_name(sample.header.cwd or "")
    except TavError:
        return False


def _folders(path: str, report: Report) -> list[os.DirEntry[str]]:
    if os.path.lexists(path):
        with surviving(report, path), os.scandir(path) as entries:
            return [entry for entry in entries if entry.is_dir()]
    return []


def _logs_in(project: str, report: Report, workspaces: Workspaces) -> Iterator[Log]:
    for session in _folders(project, report):
        try:
            if log := _newest(session.name, session.path, os.listdir(session.path), workspaces):
                yield log
        except FileNotFoundError:
            continue  # The session was deleted just now.
        except OSError as error:
            report(TavError(error.strerror or str(error), file=session.path).finding())


def _newest(session: str, folder: str, names: list[str], workspaces: Workspaces) -> Log | None:
    # On a tie, the compressed file has the greater name.
    version, name = max(filter(None, map(_generation, names)), default=(0, ""))
    return Log(session, f"{folder}/{name}", version, workspaces) if name else None


@cache
def _generation(name: str) -> tuple[int, str] | None:
    found = re.fullmatch(r"session(?:\.v([0-9]+))?\.jsonl(?:\.zstd)?", name)
    return (int(found[1] or 0), name) if found else None


def _one_ahead(read: Callable[[], bytes]) -> Iterator[bytes]:
    """Decompress the next chunk on another core while this one is parsed."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(read)
        while chunk := coming.result():
            coming = pool.submit(read)
            yield chunk
