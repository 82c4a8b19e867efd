"""Pictures. One that its target can hold is passed on as it is; Pillow converts the others."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from tavkit.base import limits
from tavkit.base.errors import TavError
from tavkit.cards import chunks, png
from tavkit.cards.package import Blob, digest, head, to_base64, whole_image

if TYPE_CHECKING:
    from PIL.Image import Image as Picture


# Extension: (where its mark stands, the mark, media type).
_KINDS = {
    "png": (0, chunks.SIGNATURE, "image/png"),
    "jpg": (0, b"\xff\xd8\xff", "image/jpeg"),
    "webp": (8, b"WEBP", "image/webp"),
    "gif": (0, b"GIF8", "image/gif"),
    "avif": (4, b"ftypavi", "image/avif"),
}
_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")
_SHADES = 8  # Of a placeholder.
_PLACEHOLDER_MARK, _MARK_WITHIN = b"Comment\0tavkit placeholder", 128


def kind_of(data: bytes) -> str:
    """The usual extension of the picture that starts so, or "" for anything else."""
    return next((kind for kind, (at, mark, _) in _KINDS.items() if data.startswith(mark, at)), "")


def data_uri(data: bytes) -> str:
    media_type = _KINDS[kind][2] if (kind := kind_of(data)) else "application/octet-stream"
    return f"data:{media_type};base64,{to_base64(data).decode()}"


def as_png(blob: Blob) -> Blob:
    """The picture as a PNG without a card in it."""
    if head(blob) == chunks.SIGNATURE:  # Only `png.picture` gives the signature as a piece.
        return blob
    data = whole_image(blob)
    stream = io.BytesIO(data if kind_of(data) == "png" else _converted(data))
    return lambda: png.picture(stream)


def fingerprint(blob: Blob) -> str | None:
    """A digest that a portrait keeps from one container to another. A placeholder has none."""
    try:
        if _is_placeholder(blob):
            return None
        return digest(as_png(blob) if kind_of(head(blob)) == "png" else blob)
    except TavError:
        return "damaged"


def avatar(data: bytes) -> Blob:
    """Any image as a portrait. Its text is left behind, for it may be another card."""
    if kind_of(data) != "png":
        return as_png(lambda: [data])
    stream = io.BytesIO(b"".join(png.picture(io.BytesIO(data), keep_text=False)))
    return lambda: png.picture(stream)


def placeholder(name: str) -> Blob:
    """A plain figure, in a colour that follows from the name."""
    from PIL import ImageColor, PngImagePlugin

    hue = zlib.crc32(name.encode("utf-8", "replace")) % 360
    shades = (ImageColor.getrgb(f"hsl({hue}, 30%, {35 + 5 * step}%)") for step in range(_SHADES))
    image = _figure().copy()
    image.putpalette([channel for shade in shades for channel in shade])
    notes = PngImagePlugin.PngInfo()
    notes.add(b"tEXt", _PLACEHOLDER_MARK)
    image.save(stream := io.BytesIO(), "PNG", pnginfo=notes)
    return lambda: png.picture(stream)


@cache
def _figure() -> "Picture":
    """Drawn large and reduced, so that its edges take the shades between figure and ground."""
    from PIL import Image, ImageDraw

    image = Image.new("L", (1200, 1800))
    for box in ((360, 420, 840, 900), (120, 990, 1080, 2610)):
        ImageDraw.Draw(image).ellipse(box, _SHADES - 1)
    return image.reduce(3)


def _is_placeholder(blob: Blob) -> bool:
    opening = b""
    for piece in blob():
        if len(opening := opening + piece) > _MARK_WITHIN:
            break
    return _PLACEHOLDER_MARK in opening[:_MARK_WITHIN]


@contextmanager
def through_pillow(failure: str) -> Iterator[None]:
    """Pillow meets damage with warnings and with errors of many types. They become one of ours."""
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (TavError, MemoryError):
        raise
    except Exception as error:
        raise TavError(failure) from error


@contextmanager
def decoded(data: bytes) -> Iterator["Picture"]:
    """An image that is within the limit, for a block that works on it."""
    from PIL import Image

    with through_pillow("the image cannot be read"), Image.open(io.BytesIO(data)) as opened:
        if opened.width * opened.height * _frames(opened) > limits.IMAGE_PIXELS:
            raise TavError(f"the image has more than the limit of {limits.IMAGE_PIXELS:,} pixels")
        yield opened


def _frames(image: "Picture") -> int:
    return getattr(image, "n_frames", 1) if image.format in ("GIF", "WEBP") else 1


def _converted(data: bytes) -> bytes:
    from PIL import ImageOps

    with decoded(data) as opened:
        is_animated = _frames(opened) > 1
        image = opened if is_animated else ImageOps.exif_transpose(opened)
        if image.mode not in _PNG_MODES:
            image = image.convert("RGBA" if image.has_transparency_data else "RGB")
            image.info.pop("icc_profile", None)
        image.save(out := io.BytesIO(), "PNG", save_all=is_animated, compress_level=3)
    return out.getvalue()
