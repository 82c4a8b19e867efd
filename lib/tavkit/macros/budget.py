"""Macros and replacements are stopped by counting their work, so the same input always ends alike.

A unit is one character written. Each text earns some back, so that many small jobs never run out.
"""

from tavkit.base import limits
from tavkit.base.errors import TavError

STEP = 100  # The cost of one macro or match, whatever it writes.
_PER_TEXT = 100_000
_PER_CHARACTER = 50


class Budget:
    def __init__(self) -> None:
        self._left = limits.EXPANSION_CHARACTERS

    def allow_for(self, characters: int, texts: int = 1) -> None:
        saved = min(self._left, limits.EXPANSION_CHARACTERS)
        self._left = saved + _PER_TEXT * texts + _PER_CHARACTER * characters

    def spend(self, units: float) -> None:
        if units > self._left:
            most = limits.EXPANSION_CHARACTERS
            raise TavError(f"was stopped: it takes more work than writing {most:,} characters")
        self._left -= int(units)
