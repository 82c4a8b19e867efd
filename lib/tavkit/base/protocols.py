"""What the pure core needs from outside. `tavkit.engines` supplies them, each on first use."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol


class Tokenizer(Protocol):
    def count(self, text: str) -> int:
        """The exact number of tokens. The first call loads the vocabulary."""

    def at_most(self, text: str) -> int:
        """A cheap upper bound of `count`, which loads nothing."""


class JavaScript(Protocol):
    """Runs JavaScript programs, named by their path in this package. Values cross as JSON."""

    def map(self, program: str, function: str, items: Sequence[Any], shared: Any) -> list[Any]:
        """`function(item, shared)` for each item. For our code over users' regexes and texts.

        The program defines a global `where()`, whose text names the script or entry at work.
        """

    def sandbox(
        self, programs: Sequence[str], host: Callable[..., Any], locate: Callable[[int], str]
    ) -> "Sandbox":
        """Fresh globals for users' code, which can neither hang nor crash this process.

        The programs share one scope, which users' code cannot see. It holds `calls`, for their
        entry points; `host(...args)`, which gives the result of `host(*args)`; and
        `library(name)`. They keep a number in the global `__position`, which `locate` turns into
        the place of an error.
        """


class Sandbox(Protocol):
    def call(self, function: str, *args: Any) -> Any:
        """Call one of `calls`, and await its result. After an error the sandbox is closed."""

    def close(self) -> None: ...
