"""Tells the HTML in a message from its Markdown, in one pass.

A fenced or whole document is a cover by itself. Loose HTML shares one frame with the prose between
its first and last tag, because such pieces use each other's styles. Code and comments never count.
A cover alone in a <details> is folded by the page, since its frame cannot hold the two tags.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from html import unescape
from typing import Literal, NamedTuple

from tavkit.base import limits

_BLOCKS = (
    "div|section|article|main|aside|header|footer|nav|figure|table|ul|ol|dl|form|fieldset|details"
    "|svg|center|blockquote|pre|p|h[1-6]|select|textarea"
)
_INLINE = (
    "a|audio|b|big|br|button|canvas|code|del|em|font|hr|i|iframe|img|input|kbd|label|mark|marquee"
    "|meter|progress|q|ruby|s|small|span|strike|strong|sub|sup|u|video"
)
_TOKEN = re.compile(
    rf"""
      ^[ ]{{0,3}}(?P<fence>`{{3,}}+|~{{3,}}+)[ \t]*+(?P<language>\w*+)[^\n`]*+\n
    | `[^`\n]++`
    | (?P<comment><!--.*?-->) | <!--.*
    | (?P<document>(?:<!doctype\s+html|<html[\s>]).*?(?:</html>|\Z)|<body[\s>].*?(?:</body>|\Z))
    | <(?P<raw>script|style)[\s>].*?(?:</(?P=raw)\s*>|\Z)
    | <(?P<opens>{_BLOCKS})(?=[\s/>])
    | </(?P<closes>{_BLOCKS})\s*+>
    | (?P<tag></?(?:{_INLINE})(?:[\s/][^<>]*+)?>)
    """,
    re.ASCII | re.DOTALL | re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_MARKUP = rf"(?i)<(?:!doctype\s+html|html|body|script|style|{_BLOCKS})[\s>]"
_FOLD_START = re.compile(r"(?is)<details[^<>]*+>\s*+<summary[^<>]*+>(.{1,500}?)</summary>\s*+")
_FOLD_END = re.compile(r"(?i)\s*+</details>")


class Piece(NamedTuple):
    text: str
    is_html: bool


class Part(NamedTuple):
    kind: Literal["markdown", "mixed", "document"]
    pieces: list[Piece]  # Only a mixed part has more than one.
    title: str = ""  # Of a document that is folded.


class _Span(NamedTuple):
    kind: str  # document, block, tag or comment
    start: int
    end: int
    html: str = ""
    title: str = ""


def split(message: str) -> Iterator[Part]:
    text = re.sub(r"\r\n?", "\n", message)
    start, loose, covers = 0, [], itertools.count()
    for span in _spans(text):
        if span.kind != "document":
            loose.append(span)
        elif next(covers) < limits.PAGE_COVERS:
            yield from _stretch(text, start, span.start, loose)
            yield Part("document", [Piece(span.html, True)], span.title)
            start, loose = span.end, []
    yield from _stretch(text, start, len(text), loose)


def _spans(text: str) -> list[_Span]:
    """What is not Markdown, in order. A balanced element swallows all that it holds."""
    spans: list[_Span] = []
    waiting: dict[str, list[int]] = defaultdict(list)  # Where in `spans` each open element is.
    at = 0
    while token := _TOKEN.search(text, at):
        start, at = token.span()
        if token["fence"] or token["document"]:
            at, html = _fenced(text, token) if token["fence"] else (at, token[0])
            if html:
                _add_document(text, spans, _Span("document", start, at, html), waiting["details"])
                at = spans[-1].end
                waiting.clear()
        elif token["closes"] and (opened := waiting[token["closes"].lower()]):
            first = opened.pop()
            spans[first:] = [_Span("block", spans[first].start, at)]
            for others in waiting.values():
                while others and others[-1] > first:
                    others.pop()
        elif token.lastgroup:
            if token["opens"]:
                waiting[token["opens"].lower()].append(len(spans))
            kind = {"raw": "block", "comment": "comment"}.get(token.lastgroup, "tag")
            spans.append(_Span(kind, start, at))
    return spans


def _add_document(text: str, spans: list[_Span], document: _Span, details: list[int]) -> None:
    """It swallows the innermost of the open `details`, if that holds nothing else."""
    opening = details and _FOLD_START.fullmatch(text, spans[details[-1]].start, document.start)
    if opening and (closing := _FOLD_END.match(text, document.end)):
        title = unescape(re.sub("<[^<>]*>", "", opening[1])).strip() or "Details"
        document = document._replace(start=opening.start(), end=closing.end(), title=title)
        del spans[details[-1] :]
    spans.append(document)


def _fenced(text: str, opening: re.Match[str]) -> tuple[int, str]:
    """Where a fence ends, and its content if that is a cover."""
    fence, language = opening["fence"], opening["language"].lower()
    closer = re.compile(rf"(?m)(?:^ {{0,3}}|(?<=>)){fence[0]}{{{len(fence)},}}+[ \t]*+$")
    if not (closing := closer.search(text, opening.end())):
        return len(text), ""
    body = text[opening.end() : closing.start()]
    is_cover = language == "html" or (language in ("", "text", "xml") and re.search(_MARKUP, body))
    return closing.end(), body if is_cover else ""


def _stretch(text: str, start: int, end: int, spans: list[_Span]) -> Iterator[Part]:
    """The parts of the text between two documents."""
    markup = [span for span in spans if span.kind != "comment"]
    first = last = end
    if markup:
        first, last = markup[0].start, markup[-1].end
        if markup[0].kind == "tag":  # A tag takes its whole paragraph along.
            first = max(start, text.rfind("\n\n", start, first))
        if markup[-1].kind == "tag":
            last = found if (found := text.find("\n\n", last, end)) >= 0 else end
    for low, high, is_mixed in ((start, first, False), (first, last, True), (last, end, False)):
        pieces = [piece for piece in _pieces(text, low, high, spans) if piece.text.strip()]
        if pieces:
            yield Part("mixed" if is_mixed else "markdown", pieces)


def _pieces(text: str, start: int, end: int, spans: list[_Span]) -> Iterator[Piece]:
    prose: list[str] = []
    at = start
    for span in spans:
        if span.kind == "tag" or span.end <= start or span.start >= end:
            continue
        prose.append(text[at : span.start])
        at = span.end
        if span.kind == "block":
            yield Piece("".join(prose), False)
            yield Piece(text[span.start : span.end], True)
            prose = []
    yield Piece("".join(prose) + text[at:end], False)
