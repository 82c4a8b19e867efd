"""Macros and replacements are stopped by counting their work, so the same input always ends alike.

A unit is one character written. Each text earns some back, so that many small jobs never run out.
"""

from tavkit.base.errors import TavError

# Characters that macros or regex scripts may write for one text, beyond 50 times its size.
EXPANSION_CHARACTERS = 30_000_000
STEP = 100  # The cost of one macro or match, whatever it writes.
_PER_TEXT = 100_000
_PER_CHARACTER = 50


class Budget:
    def __init__(self) -> None:
        self._left = EXPANSION_CHARACTERS

    def allow_for(self, characters: int, texts: int = 1) -> None:
        saved = min(self._left, EXPANSION_CHARACTERS)
        self._left = saved + _PER_TEXT * texts + _PER_CHARACTER * characters

    def spend(self, units: float) -> None:
        if units > self._left:
            cause = (
                f"was stopped: it takes more work than writing {EXPANSION_CHARACTERS:,} characters"
            )
            raise TavError(cause)
        self._left -= int(units)
