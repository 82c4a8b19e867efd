"""Every answer of a budget is exact, but it counts tokens only once an upper bound is passed."""

from collections.abc import Callable
from functools import cache

from tavkit.base.protocols import Tokenizer
from tavkit.prompt.blocks import Block

# What SillyTavern allows for the framing of a chat request.
MESSAGE_TOKENS, NAME_TOKENS, REPLY_TOKENS = 4, 1, 3


def price(block: Block, count: Callable[[str], int]) -> int:
    if not block.text and not block.name:
        return 0
    named = NAME_TOKENS + count(block.name) if block.name else 0
    return MESSAGE_TOKENS + count(block.role) + count(block.text) + named


class Overflow(Exception):
    """A prompt that may not be trimmed does not fit."""


class Budget:
    def __init__(self, tokenizer: Tokenizer, limit: int) -> None:
        self.limit = limit
        self.spent: list[Block] = []
        self.held = REPLY_TOKENS  # Tokens set aside for no block.
        self.count, self._at_most = cache(tokenizer.count), tokenizer.at_most
        self._counted = self._exact = 0  # The first so many spent blocks cost exactly so much,
        self._bound = 0  # and the others at most so much.

    def cost(self, *blocks: Block) -> int:
        return sum(price(block, self.count) for block in blocks)

    def left(self) -> int:
        self._exact += self.cost(*self.spent[self._counted :])
        self._counted, self._bound = len(self.spent), 0
        return self._surely_left()

    def share(self, most: int, parts: int) -> int:
        """`most` tokens, or one of so many parts of what is left if that is less."""
        return most if most * parts <= self._surely_left() else min(most, self.left() // parts)

    def fits(self, *blocks: Block) -> bool:
        bound = sum(price(block, self._at_most) for block in blocks)
        return bound <= self._surely_left() or self.cost(*blocks) <= self.left()

    def spend(self, *blocks: Block) -> None:
        """Pay for blocks, even if that overdraws the budget."""
        for block in blocks:
            if block.text:
                self.spent.append(block)
                self._bound += price(block, self._at_most)

    def take(self, block: Block) -> bool:
        """Pay for a block if it fits. This is `fits` and `spend` at half the work."""
        bound = price(block, self._at_most)
        if bound > self._surely_left() and self.cost(block) > self.left():
            return False
        if block.text:
            self.spent.append(block)
            self._bound += bound
        return True

    def require(self, *blocks: Block) -> None:
        """Pay for blocks that must be sent. With none, check that nothing is overdrawn."""
        if not self.fits(*blocks):
            raise Overflow
        self.spend(*blocks)

    def _surely_left(self) -> int:
        return self.limit - self.held - self._exact - self._bound
