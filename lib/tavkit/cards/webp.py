"""TavernAI's cards: JSON in the EXIF UserComment of a WebP, as text or as decimal bytes."""

import struct
from collections.abc import Iterator

from PIL import Image

from tavkit.base import jsonio
from tavkit.base.errors import Report, TavError, naming
from tavkit.cards.convert import NotACard
from tavkit.cards.images import through_pillow
from tavkit.cards.package import Package, packaged

_USER_COMMENT, _EXIF_IFD = 0x9286, 0x8769
_CHARSETS = (b"ASCII\0\0\0", b"UNICODE\0", bytes(8))
_HAS_EXIF = 0x08  # A flag in the first byte of the VP8X chunk.
_DAMAGED = "the EXIF data is damaged"


def read(data: bytes, report: Report) -> Package:
    stored = _comment(dict(_chunks(data)).get(b"EXIF", b""))
    if b"{" not in stored:
        raise NotACard("the WebP holds no card")
    with naming(place="EXIF"):
        document = jsonio.loads(stored)
    return packaged(document, stored, "webp", report, lambda: [with_card(data, None)])


def with_card(data: bytes, stored: bytes | None) -> bytes:
    """The same picture with another card in it, or with none."""
    chunks = [(kind, body) for kind, body in _chunks(data) if kind != b"EXIF"]
    if stored is not None:
        exif = Image.Exif()
        exif[_USER_COMMENT] = ",".join(map(str, stored))
        chunks.append((b"EXIF", exif.tobytes()))
    parts = [b"WEBP"]
    for kind, body in chunks:
        if kind == b"VP8X" and body:
            body = bytes([body[0] & ~_HAS_EXIF | _HAS_EXIF * (stored is not None)]) + body[1:]
        parts += kind, struct.pack("<I", len(body)), body, bytes(len(body) % 2)
    return b"".join([b"RIFF", struct.pack("<I", sum(map(len, parts))), *parts])


def _chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    offset, end = 12, min(len(data), 8 + int.from_bytes(data[4:8], "little"))
    while offset + 8 <= end:
        kind, length = struct.unpack_from("<4sI", data, offset)
        if offset + 8 + length > len(data):
            raise TavError("the WebP is truncated")
        yield kind, data[offset + 8 : offset + 8 + length]
        offset += 8 + length + length % 2


def _comment(block: bytes) -> bytes:
    with through_pillow(_DAMAGED):
        exif = Image.Exif()
        exif.load(block)
        value = exif.get(_USER_COMMENT) or exif.get_ifd(_EXIF_IFD).get(_USER_COMMENT) or b""
        text = value.encode("latin-1") if isinstance(value, str) else b"" + value
        text = text[8:] if text.startswith(_CHARSETS) else text
        if text.startswith(b"123,"):
            return bytes(map(int, text.rstrip(b"\0").split(b",")))
    return text if b"\0" in text[:4] else text.rstrip(b"\0")  # In UTF-16, a last zero is text.
