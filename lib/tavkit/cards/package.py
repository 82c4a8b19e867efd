"""A card with its pictures and other files. These are read in pieces, and only when wanted.

A package is valid for as long as the file that it came from is open.
"""

import binascii
import hashlib
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, NamedTuple

import pybase64

from tavkit.base import jsonio, limits
from tavkit.base.errors import Report, TavError
from tavkit.base.jsonio import Json
from tavkit.cards.convert import spec_of, to_v3
from tavkit.cards.fields import without

PIECE = 768 * limits.KB
IN_ARCHIVE, IN_PNG, OWN_IMAGE = "embeded://", "__asset:", "ccdefault:"
_EMBEDDED = (IN_ARCHIVE, "embedded://", IN_PNG)
_URL_SAFE = bytes.maketrans(b"-_", b"+/")

Blob = Callable[[], Iterable[bytes]]


class Package(NamedTuple):
    card: Json  # V3, with `_source`
    document: Json  # As the file holds it.
    container: str
    image: Blob | None  # The file's own picture, without the card in it.
    files: dict[str, Blob]

    @property
    def assets(self) -> list[Json]:
        return list(self.card["data"].get("assets", ()))

    def blob(self, asset: Json) -> Blob | None:
        """The bytes of an asset, if the package holds them."""
        uri = str(asset.get("uri"))
        header, _, payload = uri.partition(",")
        if header.startswith("data:") and header.endswith(";base64"):
            return lambda: [from_base64(payload.encode("ascii", "ignore"))]
        name = member_name(asset)
        return None if name is None else self.files.get(name)

    def icon(self) -> Json | None:
        """The asset that stands for the portrait: the icon named main, else the first one held."""
        icons = [asset for asset in self.assets if str(asset.get("type")).lower() == "icon"]
        main = (asset for asset in icons if str(asset.get("name")).lower() == "main")
        return next(main, None) or next(filter(self.blob, icons), None)

    def portrait(self) -> Blob | None:
        icon = self.blob(self.icon() or {})
        # The JPEG in front of an archive is only a preview of its icon.
        return (icon or self.image) if self.container == "charx" else (self.image or icon)

    def with_card(self, card: Json) -> "Package":
        """The package with a changed card. An asset that is no longer listed loses its file.

        Not if the change also points to a file that is not there: a slip must not cost a picture.
        """
        changed = self._replace(card=card)
        if set(changed.missing().values()) - set(self.missing().values()):
            return changed
        dropped = set(changed.unlisted()) - set(self.unlisted())
        return changed._replace(files=without(self.files, dropped))

    def missing(self) -> dict[int, str]:
        """The files that assets name and the package lacks, by the index of the asset."""
        names = enumerate(map(member_name, self.assets))
        return {index: name for index, name in names if name is not None and name not in self.files}

    def unlisted(self) -> list[str]:
        """The files that no asset names."""
        listed = set(map(member_name, self.assets))
        return [name for name in self.files if name not in listed]


def packaged(
    document: Any,
    stored: bytes,
    container: str,
    report: Report,
    image: Blob | None = None,
    files: dict[str, Blob] | None = None,
) -> Package:
    """The package of a document that was read from the bytes `stored`, its path still unset."""
    card, files = to_v3(document, report), files or {}
    card["_source"] = {
        "path": "-",
        "container": container,
        "spec": "byaf" if container == "byaf" else spec_of(document),
        "digest": hashlib.sha256(stored).hexdigest(),
        "files": bool(image) + len(files),
    }
    return Package(card, document, container, image, files)


def parsed(stored: bytes) -> Any:
    """JSON that may have been inflated. Tiny values take many times their size in memory."""
    if len(stored) > limits.CARD_VALUES and sum(map(stored.count, b",[{")) > limits.CARD_VALUES:
        raise TavError(f"the card has more than the limit of {limits.CARD_VALUES:,} values")
    return jsonio.loads(stored)


def member_name(asset: Json) -> str | None:
    """The name of the file that an asset points to, if it points inside the card."""
    uri = str(asset.get("uri")).strip()
    prefix = next((prefix for prefix in _EMBEDDED if uri.lower().startswith(prefix)), None)
    return prefix and plain_name(uri[len(prefix) :])


def plain_name(name: str) -> str:
    """One spelling for the name of an archive member."""
    return "/".join(part for part in name.replace("\\", "/").split("/") if part not in ("", "."))


def span(stream: IO[bytes], start: int, length: int) -> Iterator[bytes]:
    """A stretch of a stream, in pieces. Others may use the stream between two pieces."""
    for offset in range(start, start + length, PIECE):
        stream.seek(offset)
        wanted = min(PIECE, start + length - offset)
        if len(piece := stream.read(wanted)) < wanted:
            raise TavError("is truncated")
        yield piece


def head(blob: Blob) -> bytes:
    """The first bytes, which tell the format."""
    return next(iter(blob()), b"")[:32]


def within(blob: Blob, limit: int) -> bytes | None:
    """All the bytes, unless there are more than `limit`."""
    pieces = []
    for piece in blob():
        pieces.append(piece)
        if (limit := limit - len(piece)) < 0:
            return None
    return b"".join(pieces)


def whole_image(blob: Blob) -> bytes:
    if (data := within(blob, limits.IMAGE_BYTES)) is None:
        raise too_large("the image", limits.IMAGE_BYTES)
    return data


def digest(blob: Blob) -> str:
    hasher = hashlib.sha256()
    for piece in blob():
        hasher.update(piece)
    return hasher.hexdigest()


def too_large(what: str, limit: int) -> TavError:
    return TavError(f"{what} is larger than the limit of {limit // limits.MB} MB")


def from_base64(text: bytes) -> bytes:
    """Unpadded, wrapped and URL-safe base64 all pass."""
    try:
        return pybase64.b64decode(text, validate=True)
    except binascii.Error:
        text = text.translate(_URL_SAFE) + b"=="
    try:
        return binascii.a2b_base64(text)
    except binascii.Error:
        raise TavError("invalid base64") from None


def to_base64(data: bytes) -> bytes:
    return pybase64.b64encode(data)
