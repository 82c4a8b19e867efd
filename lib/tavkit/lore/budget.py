"""The token budget. Nothing is counted until a cheap upper bound says that it could be reached.

SillyTavern weighs two texts against it: that of the entries of this step, and that which earlier
steps passed on to recursion. So an entry that prevents recursion is forgotten after its step.
"""

import math

from tavkit.base.protocols import Tokenizer
from tavkit.lore.settings import Settings

_FRAMING = 6  # Tokens that SillyTavern adds to each text, which it counts as a chat message.
_ENDLESS = 2**53
_SEAM = 64  # Characters before a seam whose tokens the text after it could change.


class Budget:
    def __init__(self, settings: Settings, context: float, tokenizer: Tokenizer) -> None:
        share = max(-_ENDLESS, min(settings.budget * context / 100, _ENDLESS))
        self.limit: float = math.floor(share + 0.5) or 1
        if settings.budget_cap > 0:
            self.limit = min(self.limit, settings.budget_cap)
        self.overflowed = False
        self._tokenizer = tokenizer
        self._earlier, self._step = _Tally(tokenizer), _Tally(tokenizer)

    def charge(self, content: str) -> None:
        self._step.add(content + "\n")

    def check(self) -> None:
        """Note whether what has been charged reaches the limit. Once it has, that stays so."""
        tallies = (self._earlier, self._step)
        if sum(tally.at_most for tally in tallies) >= self.limit:
            self.overflowed |= sum(tally.count() for tally in tallies) >= self.limit

    def next_step(self, recursed: str) -> None:
        self._step = _Tally(self._tokenizer)
        if recursed:
            self._earlier.add_before(recursed + "\n")


class _Tally:
    """The tokens of a text that grows at one end. Each part is counted once, with its seam."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.at_most = 0
        self._tokenizer = tokenizer
        self._count = 0
        self._edge = ""  # The counted text next to the growing end.
        self._before: list[str] = []
        self._after: list[str] = []

    def add(self, text: str) -> None:
        self._after.append(text)
        self._raise_bound(text)

    def add_before(self, text: str) -> None:
        self._before.append(text)
        self._raise_bound(text)

    def count(self) -> int:
        if self._before or self._after:
            text = "".join([*reversed(self._before), self._edge, *self._after])
            self._count += self._tokenizer.count(text) - self._tokenizer.count(self._edge)
            if self._before:
                self._edge = text[: len(text) - len(text.lstrip()) + _SEAM]
            else:
                self._edge = text[max(0, len(text.rstrip()) - _SEAM) :]
            self._before, self._after = [], []
        return self._count + _FRAMING if self.at_most else 0

    def _raise_bound(self, text: str) -> None:
        self.at_most = (self.at_most or _FRAMING) + self._tokenizer.at_most(text)
