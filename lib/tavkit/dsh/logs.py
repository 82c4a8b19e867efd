"""dsh's session folders. Of each session only the newest generation is read; nothing is written.

A log is `<root>/<project>/<session>/session[.vN].jsonl[.zstd]`.
"""

import os
import re
import struct
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache, cached_property, partial
from typing import Any

from tavkit.base import limits
from tavkit.base.errors import Report, TavError, in_file, naming, surviving
from tavkit.config import workspace_of
from tavkit.dsh.forks import cores, forked
from tavkit.sessions.rows import Batches
from tavkit.sessions.transcript import Header, Transcript, check_version, read_header

NO_WORKSPACE = "no-cwd"  # The workspace of the sessions that had no folder.

Workspaces = Callable[[str], str]  # `workspace_of`, remembered for one listing.

_HEADER_BYTES = 64 * limits.KB
_CHUNK_BYTES = 256 * limits.KB
_LARGE_BYTES = 4 * limits.MB  # A larger log is decompressed on another core.
_idle_decompressors: list[Any] = []  # A new one costs as much as reading a small log.


class Log:
    """A session's file, which is not opened until `header` or `transcript` is asked for."""

    def __init__(self, name: str, path: str, version: int, workspaces: Workspaces) -> None:
        self.name, self.path, self.version, self._workspaces = name, path, version, workspaces
        status = os.stat(path)
        self.size, self.mtime, self._ctime = status.st_size, status.st_mtime, status.st_ctime

    @property
    def stamp(self) -> str:
        """Changes when the log grows or is upgraded, and not when it is copied elsewhere."""
        return f"v{self.version}:{self.size}"

    @property
    def workspace(self) -> str:
        return self._workspaces(self.header.cwd) if self.header.cwd else NO_WORKSPACE

    def is_older(self, moment: datetime) -> bool:
        """Whether no row can be that late. An archive may have set back the mtime alone."""
        return max(self.mtime, self._ctime) < moment.timestamp()

    @cached_property
    def header(self) -> Header:
        line = b""
        with naming(self.path):
            check_version(self.version)
            for piece in _pieces(self.path, limits.KB):
                line += piece
                if b"\n" in piece or len(line) > _HEADER_BYTES:
                    return read_header(line.partition(b"\n")[0])
            raise Unborn("ends within its header")

    def transcript(self, report: Report, *, watch: str = "") -> Transcript:
        """Reading it raises a `TavError` where the compressed data is damaged."""
        ahead = _on_another_core if self.size > _LARGE_BYTES and cores() > 1 else iter
        report = in_file(report, self.path)
        return Transcript(self.header, self._chunks, report, watch=watch, ahead=ahead)

    def _chunks(self) -> Iterator[bytes]:
        done = 0
        with naming(self.path):
            try:
                for chunk in _pieces(self.path, _CHUNK_BYTES, full=True):
                    done += len(chunk)
                    yield chunk
            except TavError:
                # The read that met the damage took the sound frames before it along.
                yield from _pieces(self.path, _CHUNK_BYTES, start=done)
                raise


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


def _on_another_core(batches: Batches) -> Batches:
    with forked(batches) as made:
        yield from made


def _pieces(path: str, size: int, *, start: int = 0, full: bool = False) -> Iterator[bytes]:
    """A log's text. Unless `full`, a piece ends with its frame and leaves the next one alone."""
    with open(path, "rb", buffering=0) as file:
        if not path.endswith(".zstd"):
            yield from iter(partial(file.read, size), b"")
            return
        import zstandard

        try:
            decompressor = _idle_decompressors.pop()
        except IndexError:
            decompressor = zstandard.ZstdDecompressor()
        try:  # A torn last frame ends the stream without an error.
            stream = decompressor.stream_reader(file, size, read_across_frames=True)
            if start:
                stream.seek(start)
            yield from iter(partial(stream.read if full else stream.read1, size), b"")
        except zstandard.ZstdError as error:
            raise TavError(f"is damaged: {str(error).rpartition(': ')[2].lower()}") from None
        finally:
            _idle_decompressors.append(decompressor)
