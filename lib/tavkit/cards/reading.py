"""A stream becomes packages. Its container is told from its first bytes, never from its name."""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, Any

from tavkit.base import jsonio, limits
from tavkit.base.errors import Finding, Report, TavError
from tavkit.cards import images, png
from tavkit.cards.convert import NotACard
from tavkit.cards.package import Package, packaged, too_large

_HEAD = 1024
_BEFORE_TEXT = b" \t\r\n\0" + codecs.BOM_UTF8 + codecs.BOM_UTF16
_NOT_JSON = {(b"//", b"/*"): "a comment", (b"```",): "a Markdown fence"}
_OPENS_AS_DATA = rb"(?:#.*\s+|---\s+)*+(?:\[?\s*\{|\w+:)"
_CARD_KEY = rb'(?m)(?:^|")(?:(?:first_mes|(?:char_)?greeting)"? *:|spec"? *: *"?chara_card_v)'


def container_of(stream: IO[bytes]) -> str:
    """png, webp, jpg, zip, json, yaml, or the kind of a picture that never holds a card."""
    stream.seek(0)
    head = stream.read(_HEAD)
    stream.seek(0)
    if not head:
        raise TavError("is empty")
    if head.startswith(b"PK\3\4"):
        return "zip"
    is_json = head.lstrip(_BEFORE_TEXT)[:1] in b"{["
    return images.kind_of(head) or ("json" if is_json else "yaml")


def read(stream: IO[bytes], report: Report) -> Iterator[Package]:
    """Yield the cards of a seekable stream. Only JSON and YAML can hold more than one."""
    container = container_of(stream)
    if container == "png":
        yield png.read(stream, report)
    elif container == "json":
        yield from read_json(stream, report)
    elif container == "yaml":
        yield from _read_yaml(stream, report)
    elif container == "webp":
        from tavkit.cards import webp

        if len(data := stream.read(limits.IMAGE_BYTES + 1)) > limits.IMAGE_BYTES:
            raise too_large("the image", limits.IMAGE_BYTES)
        yield webp.read(data, report)
    elif container in ("zip", "jpg"):
        from tavkit.cards import archive

        yield archive.read(stream, report, behind_jpeg=container == "jpg")
    else:
        raise NotACard(f"is an image ({container.upper()}), and holds no card")


def read_json(stream: IO[bytes], report: Report) -> Iterator[Package]:
    """Yield cards as they come, from a stream that need not be seekable."""
    return _each(jsonio.records(stream, report), "json", report)


def _read_yaml(stream: IO[bytes], report: Report) -> Iterator[Package]:
    from tavkit.cards import spelling

    text = stream.read(limits.DOCUMENT_BYTES + 1)
    opening = text[:_HEAD].replace(b"\0", b"").lstrip(_BEFORE_TEXT)
    for marks, what in _NOT_JSON.items():
        if opening.startswith(marks):
            raise TavError(f"invalid JSON or YAML: it starts with {what}", hint="Remove that")
    documents = spelling.from_yaml(text)
    if not any(isinstance(document, dict) for document in documents):
        raise NotACard("is not a card: not PNG, JSON, YAML, CHARX, WebP or BYAF")
    numbered = ((f"document {n}", document) for n, document in enumerate(documents, 1))
    return _each((row for row in numbered if row[1] is not None), "yaml", report)


def _each(rows: Iterable[tuple[str, Any]], container: str, report: Report) -> Iterator[Package]:
    """A bad card is reported and passed over. If it is the last or only one, it is raised."""
    held: TavError | None = None
    for count, (place, document) in enumerate(rows, 1):
        if held:
            report(held.finding())
            held = None
        own = partial(_report_at, place, report) if count > 1 else report
        try:
            package = packaged(document, jsonio.dumps(document), container, own)
        except TavError as error:
            held = error.inside(place) if count > 1 else error
            continue
        if isinstance(document.get("_source"), dict):  # A record of ours keeps its origin.
            package.card["_source"] = document["_source"]
        yield package
    if held:
        raise held


def _report_at(place: str, report: Report, finding: Finding) -> None:
    """The pointer stays a JSON Pointer into the card, so the message says which card."""
    report(finding._replace(message=f"{finding.message} ({place})"))


def mentions_a_card(stream: IO[bytes]) -> bool:
    """Whether a text, sound or not, opens as JSON or YAML and has a key that only cards have."""
    text = stream.read(limits.MB).replace(b"\0", b"").lstrip(_BEFORE_TEXT)
    return bool(re.match(_OPENS_AS_DATA, text) and re.search(_CARD_KEY, text))
