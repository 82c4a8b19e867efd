"""PNG as a row of chunks. Pixels are stepped over or copied, and never decoded."""

import io
import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import IO

from tavkit.base.errors import TavError
from tavkit.cards.package import span, too_large

SIGNATURE = b"\x89PNG\r\n\x1a\n"
END = b"\0\0\0\0IEND\xaeB`\x82"
TEXT_KINDS = (b"tEXt", b"zTXt", b"iTXt")
LONGEST_KEYWORD = 79
_FRAME = 12  # Length, kind and CRC.


class Chunk:
    __slots__ = ("keyword", "kind", "length", "start")

    def __init__(self, kind: bytes, start: int, length: int, keyword: str) -> None:
        self.kind, self.start, self.length, self.keyword = kind, start, length, keyword

    @property
    def end(self) -> int:
        return self.start + self.length + 4


def scan(stream: IO[bytes], *, skim: bool = False) -> Iterator[Chunk]:
    """Yield the whole chunks, also those after IEND. `skim` leaves out most of the pixels'."""
    size, offset = stream.seek(0, io.SEEK_END), len(SIGNATURE)
    while offset + _FRAME <= size:
        stream.seek(offset)
        header = stream.read(8 + LONGEST_KEYWORD + 1)
        kind, length = header[4:8], int.from_bytes(header[:4])
        if not kind.isalpha() or offset + _FRAME + length > size:
            return
        keyword = header[8 : 8 + length].partition(b"\0")[0] if kind in TEXT_KINDS else b""
        yield Chunk(kind, offset + 8, length, keyword.decode("latin-1"))
        step = _FRAME + length
        if skim and kind == b"IDAT":
            offset += step * _repeats(stream, header[:8], offset, step, (size - offset) // step)
        offset += step


def _repeats(stream: IO[bytes], header: bytes, offset: int, step: int, most: int) -> int:
    """How many chunks with the same header follow, by bisection: IDAT chunks stand together."""
    found, missed = 0, most
    while missed - found > 1:
        middle = (found + missed) // 2
        stream.seek(offset + middle * step)
        found, missed = (middle, missed) if stream.read(8) == header else (found, middle)
    return found


def has_right_crc(stream: IO[bytes], chunk: Chunk) -> bool:
    crc = 0
    for piece in span(stream, chunk.start - 4, chunk.length + 4):
        crc = zlib.crc32(piece, crc)
    return stream.read(4) == crc.to_bytes(4)


def text_of(stream: IO[bytes], chunk: Chunk, limit: int) -> bytes:
    """The value of a text chunk of any of the three kinds."""
    if chunk.length > limit:
        raise too_large("the chunk", limit)
    skipped = len(chunk.keyword) + 1
    stream.seek(chunk.start + skipped)
    value = stream.read(max(0, chunk.length - skipped))
    if chunk.kind == b"zTXt":
        return _inflated(value[1:], limit)
    if chunk.kind == b"iTXt":
        text = value[2:].split(b"\0", 2)[-1]  # After the language and the translated keyword.
        return _inflated(text, limit) if value[:1] == b"\1" else text
    return value


def _inflated(data: bytes, limit: int) -> bytes:
    try:
        text = zlib.decompressobj().decompress(data, limit + 1)
    except zlib.error:
        raise TavError("the compressed text is damaged") from None
    if len(text) > limit:
        raise too_large("the inflated chunk", limit)
    return text


def picture(stream: IO[bytes], kept: Iterable[Chunk]) -> Iterator[bytes]:
    """A PNG of these chunks, up to IEND. Its last piece is `END`, and every CRC is right."""
    yield SIGNATURE
    for chunk in kept:
        if chunk.kind == b"IEND":
            yield END
            return
        yield chunk.length.to_bytes(4)
        crc = 0
        for piece in span(stream, chunk.start - 4, chunk.length + 4):
            crc = zlib.crc32(piece, crc)
            yield piece
        yield crc.to_bytes(4)
    raise TavError("the image is truncated", hint="Give another with --avatar")


def write_text(out: IO[bytes], keyword: str, pieces: Iterable[bytes]) -> None:
    """Write a tEXt chunk whose length is known only at its end."""
    start, opening = out.tell(), b"tEXt" + keyword.encode("latin-1") + b"\0"
    out.write(b"\0\0\0\0" + opening)
    crc = zlib.crc32(opening)
    for piece in pieces:
        crc = zlib.crc32(piece, crc)
        out.write(piece)
    length = out.tell() - start - 8
    out.write(struct.pack(">I", crc))
    out.seek(start)
    out.write(struct.pack(">I", length))
    out.seek(0, io.SEEK_END)
