"""Cards in PNG text chunks: the first sound `ccv3`, else the first sound `chara`.

Whatever we read and SillyTavern would not is reported. Writing removes every old card chunk.
"""

import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import IO, Any

from tavkit.base import limits
from tavkit.base.errors import Finding, Report, TavError, ignore
from tavkit.base.jsonio import Json
from tavkit.base.text import NotText
from tavkit.cards import chunks, fields
from tavkit.cards.chunks import Chunk
from tavkit.cards.convert import NotACard, to_v3
from tavkit.cards.package import (
    Blob,
    Package,
    from_base64,
    packaged,
    parsed,
    plain_name,
    span,
    to_base64,
)

_KEYWORDS = ("ccv3", "chara")
_ASSET = "chara-ext-asset_"
_TEXT_BYTES = limits.CARD_BYTES * 4 // 3  # As base64.
_MOST_TRIED = 4  # Card chunks. Each may cost as much as the size limit allows.
_BLOCK = 1024  # Of base64, so a multiple of four.
_AS_LATIN_1 = {0xDC00 + byte: byte for byte in range(128, 256)}
_REFUSED = ", which SillyTavern refuses"


def read(stream: IO[bytes], report: Report) -> Package:
    held, files, end = _survey(stream, skim=True)
    if not held or end is None:  # Bytes that only look like pixel chunks can mislead a skim.
        held, files, end = _survey(stream, skim=False)
    if not held:
        if novelai_book(stream) is not None:
            raise NotACard("is a NovelAI lorebook, not a card")
        raise TavError("the PNG is truncated") if end is None else NotACard("the PNG holds no card")
    if end is None:
        report(Finding("truncated-image", f"the image is truncated{_REFUSED}"))
    first = [next((c for c in held if c.keyword.lower() == name), None) for name in _KEYWORDS]
    image = partial(picture, stream)
    failures: list[TavError] = []
    for chunk in held[:_MOST_TRIED]:
        noted: list[Finding] = []
        try:
            text = chunks.text_of(stream, chunk, _TEXT_BYTES)
            stored = _payload(text)
            document = _document(stream, chunk, stored, noted.append)
            package = packaged(document, stored, "png", noted.append, image, files)
        except TavError as error:
            failures.append(error.inside(_place(chunk)))
            continue
        for failure in failures:
            message = f"{failure.cause}; the {_place(chunk)} was read instead"
            report(Finding("broken-chunk", message, pointer=failure.place))
        faults = _faults(stream, chunk, end, is_base64=stored is not text)
        if len(held) > sum(map(bool, first)):
            faults["repeated-chunk"] = "there are several such chunks; the first was read"
        if chunk is first[0] and first[1] and not _agrees(stream, first[1], text, package):
            faults["chunks-disagree"] = "the chara chunk holds a different card; ccv3 wins"
        for code, message in faults.items():
            report(Finding(code, message, pointer=_place(chunk)))
        for finding in noted:
            report(finding)
        return package
    raise failures[0]


def check(stream: IO[bytes], report: Report) -> None:
    """Report the damage that only reading every byte can show."""
    others = (chunk for chunk in chunks.scan(stream) if chunk.keyword.lower() not in _KEYWORDS)
    if chunk := next((chunk for chunk in others if not chunks.has_right_crc(stream, chunk)), None):
        report(Finding("bad-crc", f"has a wrong CRC{_REFUSED}", pointer=_place(chunk)))


def novelai_book(stream: IO[bytes]) -> Any:
    """The lorebook that NovelAI has put in a PNG, or None."""
    chunk = next((chunk for chunk in chunks.scan(stream) if chunk.keyword == "naidata"), None)
    return chunk and parsed(_payload(chunks.text_of(stream, chunk, _TEXT_BYTES)))


def picture(stream: IO[bytes], *, keep_text: bool = True) -> Iterator[bytes]:
    """The PNG without any card or assets in it."""

    def is_kept(chunk: Chunk) -> bool:
        is_ours = chunk.keyword.lower() in _KEYWORDS or _asset_name(chunk) is not None
        return not is_ours if keep_text else chunk.kind not in chunks.TEXT_KINDS

    return chunks.picture(stream, filter(is_kept, chunks.scan(stream)))


def fits_keyword(name: str) -> bool:
    """Whether an asset chunk can go by this name."""
    is_short = len(f"{_ASSET}:{name}") <= chunks.LONGEST_KEYWORD
    return is_short and name.isascii() and name.isprintable()


def write(out: IO[bytes], image: Blob, cards: dict[str, bytes], files: dict[str, Blob]) -> None:
    """Write `image`, which comes from `picture`, with a chunk for each card and file."""
    out.writelines(image())
    out.seek(-len(chunks.END), io.SEEK_END)
    out.truncate()
    for keyword, stored in cards.items():
        chunks.write_text(out, keyword, [to_base64(stored)])
    for name, blob in files.items():
        chunks.write_text(out, f"{_ASSET}:{name}", _recoded(blob(), 3, to_base64))
    out.write(chunks.END)


def _survey(stream: IO[bytes], skim: bool) -> tuple[list[Chunk], dict[str, Blob], int | None]:
    """The card chunks, best first; the asset files; and where the image ends."""
    held: list[Chunk] = []
    files: dict[str, Blob] = {}
    end = None
    for chunk in chunks.scan(stream, skim=skim):
        if chunk.kind == b"IEND":
            end = end or chunk.end
        elif chunk.keyword.lower() in _KEYWORDS:
            held.append(chunk)
        elif (name := _asset_name(chunk)) is not None:
            files.setdefault(name, partial(_asset, stream, chunk))
    held.sort(key=lambda chunk: (_KEYWORDS.index(chunk.keyword.lower()), chunk.kind != b"tEXt"))
    return held, files, end


def _payload(text: bytes) -> bytes:
    if text.startswith(b"rcc||"):
        raise TavError("the card is encrypted", hint="Export it from RisuAI without a password")
    return text if text.lstrip()[:1] == b"{" else from_base64(text)


def _document(stream: IO[bytes], chunk: Chunk, stored: bytes, report: Report) -> Any:
    try:
        return parsed(stored)
    except NotText:
        if not chunks.has_right_crc(stream, chunk):  # Damage, for which another chunk may stand in.
            raise
    # Latin-1 is what PNG prescribes for text, and what a browser's `btoa` writes.
    document = parsed(stored.decode(errors="surrogateescape").translate(_AS_LATIN_1).encode())
    message = "has Latin-1 letters, which SillyTavern turns into \ufffd"
    report(Finding("not-utf8", message, pointer=_place(chunk)))
    return document


def _faults(stream: IO[bytes], chunk: Chunk, end: int | None, is_base64: bool) -> dict[str, str]:
    faults = {
        "chunk-kind": chunk.kind != b"tEXt" and f"is of kind {chunk.kind.decode()}",
        "after-end": end is not None and chunk.start > end and "stands after the image's end",
        "raw-chunk": not is_base64 and "holds JSON without base64",
        "bad-crc": not chunks.has_right_crc(stream, chunk) and "has a wrong CRC",
    }
    return {code: fault + _REFUSED for code, fault in faults.items() if fault}


def _agrees(stream: IO[bytes], chara: Chunk, ccv3: bytes, package: Package) -> bool:
    """Whether `chara` says the same, as far as its older spec can."""
    try:
        text = chunks.text_of(stream, chara, _TEXT_BYTES)
        if _differs_in_label_only(text, ccv3):
            return True
        older = to_v3(parsed(_payload(text)), ignore)
    except TavError:
        return False
    return _gist(older) == _gist(package.card)


def _differs_in_label_only(chara: bytes, ccv3: bytes) -> bool:
    """The common case, settled by decoding only the stretch in which the two differ."""
    blocks = range(0, max(len(chara), len(ccv3)), _BLOCK)
    unequal = [at for at in blocks if chara[at : at + _BLOCK] != ccv3[at : at + _BLOCK]]
    if not unequal or len(chara) != len(ccv3):
        return not unequal
    stretch = slice(max(0, unequal[0] - 64), unequal[-1] + _BLOCK + 64)
    relabelled = from_base64(chara[stretch]).replace(b'_v2"', b'_v3"').replace(b'"2.0"', b'"3.0"')
    return relabelled == from_base64(ccv3[stretch])


def _gist(card: Json) -> list[Any]:
    """What V2 holds too. Some writers take the decorators out of lore for V2."""
    lore = [
        (entry["keys"], [line for line in entry["content"].split("\n") if line[:2] != "@@"])
        for entry in fields.entries(card)
    ]
    return [*(card["data"][key] for key in (*fields.TEXTS, "alternate_greetings", "tags")), lore]


def _asset_name(chunk: Chunk) -> str | None:
    if chunk.kind == b"tEXt" and chunk.keyword.startswith(_ASSET):
        return plain_name(chunk.keyword.removeprefix(_ASSET).removeprefix(":"))
    return None


def _asset(stream: IO[bytes], chunk: Chunk) -> Iterator[bytes]:
    skipped = len(chunk.keyword) + 1
    pieces = span(stream, chunk.start + skipped, chunk.length - skipped)
    return _recoded((piece.translate(None, b" \t\r\n") for piece in pieces), 4, from_base64)


def _recoded(pieces: Iterable[bytes], unit: int, code: Callable[[bytes], bytes]) -> Iterator[bytes]:
    """Pass pieces through a code that works on `unit` bytes at a time."""
    rest = b""
    for piece in pieces:
        data = rest + piece
        cut = len(data) - len(data) % unit
        rest = data[cut:]
        yield code(data[:cut])
    yield code(rest)


def _place(chunk: Chunk) -> str:
    return f"{chunk.keyword or chunk.kind.decode()} chunk"
