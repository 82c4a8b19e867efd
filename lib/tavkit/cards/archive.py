"""Cards in zip archives: CHARX, also behind a JPEG, and BYAF.

Sizes are checked against the limits before anything is inflated, and members move in pieces.
"""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from tavkit.base import limits
from tavkit.base.errors import Report, TavError, naming
from tavkit.cards import byaf, images
from tavkit.cards.convert import NotACard
from tavkit.cards.package import (
    PIECE,
    Blob,
    Package,
    head,
    packaged,
    parsed,
    plain_name,
    span,
    too_large,
    within,
)

CARD = "card.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, OverflowError)
_ENCRYPTED = 0x1


def read(stream: IO[bytes], report: Report, *, behind_jpeg: bool = False) -> Package:
    with _reading():
        if behind_jpeg and not zipfile.is_zipfile(stream):
            raise NotACard("is a JPEG, and holds no card")
        archive = zipfile.ZipFile(stream)
    members = [member for member in archive.infolist() if member.filename[-1:] not in "/\\"]
    _check(members)
    files: dict[str, Blob] = {
        plain_name(_spelling(member)): partial(_inflate, archive, member) for member in members
    }
    if CARD not in files and byaf.MANIFEST not in files:
        files = _unwrapped(files)
    documents = _Documents(files)
    if CARD in files:
        document, stored = documents.load(CARD)
        del files[CARD]
        start = min(member.header_offset for member in archive.infolist())
        preview = partial(span, stream, 0, start) if behind_jpeg else None
        return packaged(document, stored, "charx", report, preview, files)
    if byaf.MANIFEST in files:
        return byaf.read(files, lambda name: documents.load(name)[0], report)
    raise NotACard(f"the archive has no {CARD}")


def write(out: IO[bytes], stored: bytes, files: dict[str, Blob]) -> None:
    """Write a CHARX. The same card and files always give the same bytes."""
    with zipfile.ZipFile(_FromHere(out), "w") as archive:
        for name, blob in ({CARD: lambda: [stored]} | files).items():
            member = zipfile.ZipInfo(name)
            member.create_system, member.external_attr = 3, 0o100644 << 16
            if _is_worth_deflating(blob):
                member.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(member, "w") as target:
                for piece in blob():
                    target.write(piece)
                    if out.tell() > limits.ARCHIVE_BYTES - PIECE:
                        raise too_large("the archive", limits.ARCHIVE_BYTES)


class _FromHere(io.BufferedIOBase):
    """A stream that starts at its present position: behind a JPEG, offsets count from the zip."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.start = stream, stream.tell()

    def write(self, data: Any) -> int:
        return self.stream.write(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self.stream.seek(offset + self.start * (whence == io.SEEK_SET), whence) - self.start


def _unwrapped(files: dict[str, Blob]) -> dict[str, Blob]:
    """Zipping a folder puts all of its members inside it, and macOS adds notes of its own."""
    own = {name: blob for name, blob in files.items() if not name.startswith("__MACOSX/")}
    if len({name.partition("/")[0] for name in own}) > 1:
        return files
    return {name.partition("/")[2]: blob for name, blob in own.items()}


def _is_worth_deflating(blob: Blob) -> bool:
    if images.kind_of(head(blob)):
        return False
    sample = next(iter(blob()), b"")[: 16 * limits.KB]
    return len(zlib.compress(sample, 1)) < 0.9 * len(sample)


def _check(members: list[zipfile.ZipInfo]) -> None:
    for member in members:
        with naming(place=member.filename):
            limit = limits.CARD_BYTES if member.filename == CARD else limits.MEMBER_BYTES
            if member.file_size > limit:
                raise too_large("the inflated member", limit)
            if member.flag_bits & _ENCRYPTED:
                raise TavError("the member is encrypted")
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise TavError("the member is compressed with another method than deflate")
    if sum(member.file_size for member in members) > limits.ARCHIVE_BYTES:
        raise too_large("the inflated archive", limits.ARCHIVE_BYTES)


def _spelling(member: zipfile.ZipInfo) -> str:
    """Many zip tools write names in UTF-8 without setting the flag that says so."""
    try:
        return member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


def _inflate(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    with _reading(member.filename), archive.open(member) as source:
        while piece := source.read(PIECE):
            yield piece


class _Documents:
    """The JSON members that make up a card. They are all held at once, so they share one limit."""

    def __init__(self, files: dict[str, Blob]) -> None:
        self.files, self.room = files, limits.CARD_BYTES

    def load(self, name: str) -> tuple[Any, bytes]:
        if (stored := within(self.files[name], self.room)) is None:
            raise too_large("the card's JSON", limits.CARD_BYTES).inside(name)
        self.room -= len(stored)
        try:
            return parsed(stored), stored
        except TavError as error:
            raise error.inside(name) from None


@contextmanager
def _reading(place: str = "") -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, NotImplementedError, OSError) as error:
        raise TavError("the archive is damaged or truncated", place=place) from error
