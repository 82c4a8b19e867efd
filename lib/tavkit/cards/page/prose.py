"""Markdown as a chat shows it: a line break is kept, and speech stands out."""

import re
from collections.abc import Callable, MutableMapping, Sequence
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token

Env = MutableMapping[str, Any]

_QUOTES = {'"': '"', "“": "”", "「": "」", "『": "』", "«": "»"}
_QUOTE = re.compile('(["“”「」『』«»])')
_UNSPACED = "[\u3040-\u9fff\uac00-\ud7af]"  # Kana, Han and Hangul.


class Prose:
    """`picture` gives the address that an image can be loaded from, or None."""

    def __init__(self, picture: Callable[[str], str | None]) -> None:
        self._picture = picture
        self._parser = MarkdownIt("commonmark", {"breaks": True})
        self._parser.enable(["table", "strikethrough"])
        # Authors indent prose, and the blocks of HTML have been cut out already.
        self._parser.disable(["code", "html_block"])
        self._parser.inline.ruler.at("emphasis", _emphasis)
        rules = self._parser.renderer.rules  # type: ignore[attr-defined]
        rules.update(text=_text, image=self._image, link_open=_link)

    def render(self, markdown: str, *, tags: bool = False) -> str:
        """Without `tags`, HTML in the text stays text."""
        self._parser.options["html"] = tags
        html: str = self._parser.render(markdown)
        return html

    def _image(self, tokens: Sequence[Token], index: int, _: Any, env: Env) -> str:
        address, alt = str(tokens[index].attrs["src"]), escape(tokens[index].content)
        if source := self._picture(address):
            return f'<img src="{escape(source)}" alt="{alt}">'
        return f'<a class="unloaded"{_target(address)}>{alt or "Image"}</a>'


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark leaves the stars in `**“好”**她说`, since it counts on spaces between words."""
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    for mark in state.delimiters[known:] if state.src[start] == "*" else ():
        mark.open |= bool(after.strip() and re.match(_UNSPACED, before))
        mark.close |= bool(before.strip() and re.match(_UNSPACED, after))
    return True


def _link(tokens: Sequence[Token], index: int, _: Any, env: Env) -> str:
    return f"<a{_target(str(tokens[index].attrs['href']))}>"


def _target(address: str) -> str:
    """The attributes of a link, which may lead only to the web."""
    if not re.match("(?i)https?://|mailto:", address):
        return ""
    return f' href="{escape(address)}" title="{escape(address)}" target="_blank" rel="noreferrer"'


def _text(tokens: Sequence[Token], index: int, _: Any, env: Env) -> str:
    """Speech may run over several tokens of a paragraph, so each marks its own share of it."""
    if env.get("paragraph") is not tokens:
        env.update(paragraph=tokens, closer="")
    html, before = [], ""
    for piece in filter(None, _QUOTE.split(tokens[index].content)):
        is_speech = bool(env["closer"])
        if piece == env["closer"]:
            env["closer"] = ""
        elif not is_speech and piece in _QUOTES and not (piece == '"' and before.isdigit()):
            is_speech, env["closer"] = True, _QUOTES[piece]
        html.append(f'<span class="speech">{escape(piece)}</span>' if is_speech else escape(piece))
        before = piece[-1]
    return "".join(html).replace('</span><span class="speech">', "")
