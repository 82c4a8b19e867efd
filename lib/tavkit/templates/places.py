"""The entries of one message run as one template. An error still names the entry and its line."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from tavkit.base.errors import TavError
from tavkit.templates import syntax
from tavkit.templates.entries import Source
from tavkit.templates.syntax import Piece


class Template:
    """Texts joined by line ends. Those in `inert` are only printed.

    `origins` gives the named texts that they were merged from. It is called only after an error.
    """

    def __init__(
        self,
        parts: Sequence[Source],
        origins: Callable[[], Iterable[Source]] = tuple,
        inert: Sequence[Source] = (),
    ) -> None:
        self.parts, self._origins, self._inert = parts, origins, inert

    def pieces(self) -> Iterator[Piece]:
        before = 0
        for part in self.parts:
            if before:
                yield Piece(syntax.TEXT, "\n", before)
            try:
                runs = "<%" in part.text and part not in self._inert
                pieces = syntax.parse(part.text) if runs else [Piece(syntax.TEXT, part.text, 1)]
            except syntax.Unclosed as error:
                raise TavError(error.cause, place=self.place(before + error.line)) from None
            yield from (p._replace(line=before + p.line) for p in pieces) if before else pieces
            before += part.text.count("\n") + 1

    def place(self, line: int) -> str:
        for part in self.parts:
            if line <= (length := part.text.count("\n") + 1) or part is self.parts[-1]:
                break
            line -= length
        line = min(max(line, 1), length)
        for origin, first in self._within(part):
            if first <= line <= first + origin.text.rstrip().count("\n"):
                part, line = origin, line - first + 1
                break
        return f"{part.label}: line {part.line + line - 1}"

    def sources(self) -> list[Source]:
        """The smallest named texts that hold its tags."""
        found = ([one for one, _ in self._within(part)] or [part] for part in self.parts)
        return [one for some in found for one in some if one not in self._inert]

    def _within(self, part: Source) -> Iterator[tuple[Source, int]]:
        """The origins in a part, with the line at which each starts. Merging trims them."""
        for origin in self._origins():
            text = origin.text.strip()
            if "<%" in text and (at := part.text.find(text)) >= 0:
                trimmed = origin.text.count("\n", 0, origin.text.index(text))
                yield origin, 1 + part.text.count("\n", 0, at) - trimmed
