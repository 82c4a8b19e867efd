"""What the pure core needs from outside. `tavkit.engines` supplies them, each on first use."""

from typing import Any, Protocol


class Tokenizer(Protocol):
    def count(self, text: str) -> int:
        """The exact number of tokens. The first call loads the vocabulary."""

    def at_most(self, text: str) -> int:
        """A cheap upper bound of `count`, which loads nothing."""


class JavaScript(Protocol):
    def call(self, program: str, function: str, *args: Any, label: str) -> Any:
        """Call a function of one of our programs, with JSON values in and out, within limits.

        `label` names the script or entry in the error when it fails or runs away.
        """
