"""A row of the macro table."""

from collections.abc import Callable

ANY = -1


class Misuse(Exception):
    """Raised by a macro that cannot use its arguments. It then stays in the text."""


class Macro:
    """`run` takes the `Expansion` and from `least` to `most` arguments, and returns text.

    `varies` marks a result that follows the clock, the dice or the chat. `variable` is the scope
    and access ("r", "w", "rw") of the variable that the first argument names. `quotes` is the card
    field that it repeats. The arguments of a `lazy` macro are not expanded for it.
    """

    def __init__(
        self,
        run: Callable[..., str],
        least: int = 0,
        most: int = 0,
        *,
        varies: bool = False,
        variable: tuple[str, str] | None = None,
        quotes: str = "",
        lazy: bool = False,
    ) -> None:
        self.run, self.least, self.most = run, least, most or least
        self.varies, self.variable, self.quotes, self.lazy = varies, variable, quotes, lazy

    def takes(self, count: int) -> bool:
        return self.most == ANY or self.least <= count <= self.most

    def takes_block(self, count: int) -> bool:
        """Whether a block can be the last argument, after so many others."""
        return self.least <= count + 1 <= self.most
