"""The journal file, which dsh-dream shares. It only grows, a whole line at a time."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tavkit import files
from tavkit.base import jsonio
from tavkit.base.errors import Finding, Report, TavError, naming
from tavkit.base.jsonio import Json
from tavkit.base.text import decode
from tavkit.dream.journal import is_entry


class Journal:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "dreams.jsonl"

    def rows(self, report: Report) -> list[Json]:
        """The entries as they stand, oldest first. Other lines are left out with a warning."""
        if not os.path.lexists(self.path):
            return []
        data = files.read_bytes(self.path)
        if not _is_utf8(data):
            with naming(self.path):
                data = decode(data).encode()
        rows = []
        for number, line in enumerate(data.removeprefix(b"\xef\xbb\xbf").split(b"\n"), 1):
            row = None
            with suppress(TavError):
                row = jsonio.loads_fast(line) if line.strip() else None
            if row and is_entry(row):
                rows.append(row)
            elif line.strip():
                message = "is not a dream, and was left out"
                report(Finding("bad-entry", message, "warning", f"line {number}", str(self.path)))
        return rows

    @contextmanager
    def locked(self, job: str, **waiting: float) -> Iterator[None]:
        """Each job has a lock of its own."""
        files.make_private_folder(self.path.parent)
        with files.locked(self.path.with_name(f".tav-{job}.lock"), **waiting):
            yield

    def append(self, entry: Json) -> None:
        """Add a line, or on a full disk nothing. Call it while `locked("save")`."""
        with naming(self.path):
            descriptor = os.open(self.path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
            with open(descriptor, "ab", buffering=0) as file:
                if not _is_utf8(os.pread(descriptor, 4, 0)):
                    raise TavError("is not UTF-8, so it cannot grow", hint="Save it as UTF-8")
                size = os.fstat(descriptor).st_size
                torn = size > 0 and os.pread(descriptor, 1, size - 1) != b"\n"
                line = b"\n" * torn + jsonio.dumps(entry) + b"\n"
                try:
                    while line:
                        line = line[file.write(line) :]
                    os.fsync(descriptor)
                except OSError:
                    file.truncate(size)
                    raise


def _is_utf8(data: bytes) -> bool:
    return json.detect_encoding(data).startswith("utf-8")
