"""A message as a reader sees it. Display scripts write HTML for a browser; here only text stays."""

import re

from tavkit.macros.engine import Macros
from tavkit.scene import Scene
from tavkit.story.processing import PLACEMENTS
from tavkit.templates import messages

_BLOCKS = "br|hr|p|div|li|tr|h[1-6]|ul|ol|table|details|summary|section|header|footer|blockquote"
_INLINE = "a|b|i|u|s|q|em|strong|small|span|font|center|img|td|th|tbody|thead|label|button|input"
_FRAME = "!doctype|html|body|meta|link"
_TAG = r"(?i)</?(?:{})(?:\s[^<>]*)?/?>"
# The ends of cells, and of labels that a style sheet would part from the words that follow.
_SET_APART = r"(?i:</t[dh]>)|(?<=\w)</(?:b|strong|span|label|small)>(?=[A-Z]|<(?:b|span)\b)"
_UNSEEN = r"(?is)<!--.*?(?:-->|\Z)|<(script|style|head|svg)\b.*?(?:</\1>|\Z)"


def shown(scene: Scene, role: str, text: str, index: int) -> str:
    """`index` is the message's place in the scene's chat."""
    if index == 0 and role == "assistant":  # An imported chat holds its greetings as the card does.
        text = Macros(scene).expand(text, label="the greeting")
    return without_html(messages.shown(scene, text, index, PLACEMENTS.get(role))).strip()


def without_html(text: str) -> str:
    """Tags that are not HTML's, such as <thinking>, are the author's words and stay."""
    if not re.search(_TAG.format(f"{_BLOCKS}|{_INLINE}|{_FRAME}|script|style"), text):
        return text
    import html

    text = re.sub(r"(?m)^```\w*$", "", re.sub(_UNSEEN, "", text))
    text = re.sub(_TAG.format(f"{_BLOCKS}|{_FRAME}"), "\0", text)
    text = re.sub(_TAG.format(_INLINE), "", re.sub(_SET_APART, " ", text))
    parts = (part.strip() for part in text.split("\0"))
    return re.sub(r"\n{3,}", "\n\n", html.unescape("\n".join(filter(None, parts))))
