"""Counts the tokens of whatever a file holds. What that is, its content tells."""

import io
import os
from collections.abc import Iterator
from typing import IO

from tavkit import assets, files
from tavkit.base import jsonio
from tavkit.base.errors import Report, TavError, ignore, in_file, surviving
from tavkit.base.jsonio import Json
from tavkit.base.limits import DOCUMENT_BYTES
from tavkit.base.protocols import Tokenizer
from tavkit.base.text import decode
from tavkit.cards import reading
from tavkit.config import Config
from tavkit.prompt.counting import count_card, count_prompt
from tavkit.workflows.card_files import read_cards


def count_text(text: str, tokenizer: Tokenizer) -> Json:
    return {"kind": "text", "tokens": tokenizer.count(text)}


def count_file(
    ref: str, tokenizer: Tokenizer, config: Config, report: Report, *, kind: str | None = None
) -> Iterator[Json]:
    """A record for each card or prompt at a path or a card's name, or one for its text."""
    path = assets.resolve(config, "card", ref)
    if path != "-" and os.path.isdir(path):
        for card in read_cards(path, report):
            yield {"file": card["_source"]["path"], "kind": "card"} | count_card(card, tokenizer)
        return
    name = files.display_name(path)
    with files.reading(path) as stream:
        if path == "-" or not stream.seekable():
            stream = io.BytesIO(_whole(stream))
        for record in _counts(stream, kind or _kind(stream), tokenizer, in_file(report, name)):
            yield {"file": name} | record


def _counts(stream: IO[bytes], kind: str, tokenizer: Tokenizer, report: Report) -> Iterator[Json]:
    stream.seek(0)
    if kind == "text":
        yield count_text(decode(_whole(stream)), tokenizer)
    elif kind == "card":
        for package in reading.read(stream, report):
            yield {"kind": kind} | count_card(package.card, tokenizer)
    else:
        for place, record in jsonio.records(stream, report):
            with surviving(report, place=place):
                yield {"kind": kind} | count_prompt(record, tokenizer)


def _kind(stream: IO[bytes]) -> str:
    if not stream.read(1):
        return "text"
    container = reading.container_of(stream)
    if container not in ("json", "yaml"):
        return "card"
    if container == "json" and _opens_with_a_prompt(stream):
        return "prompt"
    stream.seek(0)
    return "card" if reading.mentions_a_card(stream) else "text"


def _opens_with_a_prompt(stream: IO[bytes]) -> bool:
    try:
        _, first = next(jsonio.records(stream, ignore), ("", None))
    except TavError:
        return False
    return isinstance(first, dict) and "messages" in first


def _whole(stream: IO[bytes]) -> bytes:
    jsonio.check_size(len(data := stream.read(DOCUMENT_BYTES + 1)))
    return data
