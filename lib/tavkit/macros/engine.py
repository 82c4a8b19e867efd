"""The macros of one scene. Text without any is handed back before the rest is even imported."""

import re
from collections.abc import Callable, Mapping

from tavkit.base import javascript as js
from tavkit.base.errors import TavError
from tavkit.macros import card as card_texts
from tavkit.macros.budget import Budget
from tavkit.macros.settings import setting
from tavkit.scene import Scene

LEGACY_NAME = re.compile(r"<(user|bot|char|group|charifnotgroup)>", re.ASCII | re.IGNORECASE)
ELSE_MARK = "\0\x1fELSE\x1f\0"  # What an `{{else}}` outside any `{{if}}` leaves until the end.


def is_plain(text: str) -> bool:
    """Whether expanding a text is sure to change nothing."""
    return not (
        ("{" in text and "{{" in text)  # Looking for one character is many times faster.
        or ("\\" in text and ("\\{" in text or "\\}" in text))
        or ("<" in text and LEGACY_NAME.search(text))
        or ("\0" in text and ELSE_MARK in text)
    )


class Usage:
    """False for a text that expands alike on every turn and changes nothing."""

    def __init__(self) -> None:
        self.varies = False  # It follows the clock, dice or chat, or computes a variable's name.
        self.read: set[tuple[str, str]] = set()  # (scope, name), unless the text set it before.
        self.written: set[tuple[str, str]] = set()

    def __bool__(self) -> bool:
        return bool(self.varies or self.read or self.written)


class Macros:
    """Expands texts in turn. Their variables are `scene.variables`, changed in place."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.outlets: dict[str, str] = {}
        self.quoted: Callable[[str], str] = str  # For the chat messages that macros print.
        self.budget = Budget()

    def expand(
        self,
        text: str,
        *,
        label: str = "",
        original: str | None = None,
        user: str | None = None,
        char: str | None = None,
        group: str | None = None,
        extra: Mapping[str, str] | None = None,
        card: bool = True,
        escape: Callable[[str], str] | None = None,
    ) -> str:
        """Expand the macros of a text. `label` names it if it runs away.

        `original` is the value of the first `{{original}}`, `extra` holds more macros by name,
        and `escape` is applied to the result of each macro. Without `card`, card fields are empty.
        """
        if is_plain(text):
            return text
        from tavkit.macros.expansion import Expansion

        self.budget.allow_for(len(text))
        names = {"user": user, "char": char, "group": group}
        try:
            return Expansion(self, text, names, original, extra, card, escape).evaluate(text)
        except TavError as error:
            error.place = error.place or label
            raise

    def expand_field(self, text: str, *, label: str = "") -> str:
        """Expand a text that is itself part of the card, and tidy its line ends."""
        text = self.expand(text, label=label, card=False)
        if setting(self.scene, "collapse_newlines"):
            text = re.sub(r"\n+", "\n", text)
        return text.replace("\r", "")

    def field(self, name: str) -> str:
        """One of `card.FIELDS`, expanded anew."""
        text = card_texts.raw_field(self.scene, name)
        return text if name == "version" else self._trimmed_field(text, name.replace("_", " "))

    def alternate_greetings(self) -> list[str]:
        texts = card_texts.alternate_greetings(self.scene)
        return [self._trimmed_field(text, "alternate greeting") for text in texts]

    def fields(self) -> dict[str, str]:
        """Every field, as a generation reads them. It runs the macros of all greetings too."""
        fields = {name: self.field(name) for name in card_texts.FIELDS}
        self.alternate_greetings()
        return fields

    def usage(self, text: str) -> Usage:
        """What a text depends on and changes, with the card fields that it quotes. Runs nothing."""
        if "{{" not in text:
            return Usage()
        from tavkit.macros.usage import usage_of

        return usage_of(text, self.scene)

    def _trimmed_field(self, text: str, label: str) -> str:
        return self.expand_field(js.trim(text), label=label)
