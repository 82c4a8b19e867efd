"""Typed text is on the disk from before a turn starts until the turn is stored."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tavkit import files
from tavkit.base.errors import TavError
from tavkit.workflows.stories.session import Session


@contextmanager
def keeping(session: Session, text: str, kind: str = "say") -> Iterator[None]:
    """Wrap the work that stores `text`. If that fails or is killed, the file stays."""
    path = path_of(session, text, kind)
    _write(path, text)
    try:
        yield
    except BaseException:
        if not path.exists():  # A turn with the same words has ended meanwhile.
            _write(path, text)
        raise
    with suppress(OSError):
        path.unlink()


def path_of(session: Session, text: str, kind: str = "say") -> Path:
    return session.folder / f"{kind}-{hashlib.sha256(_bytes(text)).hexdigest()[:12]}.txt"


def texts(session: Session) -> list[str]:
    """What was said and never stored, oldest first."""
    paths = sorted(session.folder.glob("say-*.txt"), key=lambda path: path.stat().st_mtime_ns)
    return [files.read_bytes(path).decode("utf-8", "surrogatepass") for path in paths]


def last(session: Session) -> str:
    if kept := texts(session):
        return kept[-1]
    raise TavError(f"{session.id} has no unsent text")


def _write(path: Path, text: str) -> None:
    files.make_private_folder(path.parent)
    with files.writing(path, replace=True, mode=0o600, durable=False) as stream:
        stream.write(_bytes(text))


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
