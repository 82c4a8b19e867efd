"""What the pure core needs from outside. `tavkit.engines` supplies them, each on first use."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol


class Tokenizer(Protocol):
    def count(self, text: str) -> int:
        """The exact number of tokens. The first call loads the vocabulary."""

    def at_most(self, text: str) -> int:
        """A cheap upper bound of `count`, which loads nothing."""


class JavaScript(Protocol):
    """Runs programs: JavaScript files, named by their path in this package.

    Values go in and out as JSON. A program defines a global `where()`, whose text names the
    script or entry at work in the error when that fails or runs away.
    """

    def map(self, program: str, function: str, items: Sequence[Any], shared: Any) -> list[Any]:
        """`function(item, shared)` for each item. For our code over users' regexes and texts."""

    def sandbox(self) -> "Sandbox":
        """Fresh globals for users' code, which can neither hang nor crash this process."""


class Sandbox(Protocol):
    def load(self, program: str) -> None:
        """Run a program, unless it has run here already."""

    def call(
        self, function: str, *args: Any, label: str, host: Callable[..., Any] | None = None
    ) -> Any:
        """Call a global function, and await its result.

        There, `await host(...args)` gives the result of `host(*args)`, which may use this sandbox
        too. `label` stands in when `where()` cannot be asked. After an error the sandbox is closed.
        """

    def close(self) -> None: ...
