"""Standard error: one line for each message, and progress on a terminal."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

import click

from tavkit.base.errors import Finding
from tavkit.base.text import printable

T = TypeVar("T")

_errors = 0


def say(text: str) -> None:
    line = printable(f"tav: {text}").replace("\n", " ")
    wipe = "\r\x1b[K" if sys.stderr.isatty() else ""  # A progress bar may be on this line.
    sys.stderr.buffer.write(f"{wipe}{line}\n".encode())
    sys.stderr.flush()


def report(finding: Finding) -> None:
    """The `Report` that commands hand to the library. After an error, the command ends with 2."""
    global _errors
    _errors += finding.severity == "error"
    say(f"warning: {finding}" if finding.severity == "warning" else str(finding))


def exit_status() -> int:
    return 2 if _errors else 0


def progress(items: Iterable[T], label: str, *, after: float = 0.5) -> Iterator[T]:
    """Pass items through, with a bar on a terminal once the work has taken a while."""
    if not sys.stderr.isatty():
        yield from items
        return
    import time
    from operator import length_hint

    rest, start = iter(items), time.monotonic()
    for item in rest:
        yield item
        if time.monotonic() - start > after:
            length = length_hint(rest) or None
            with click.progressbar(rest, length, label, show_pos=True, file=sys.stderr) as bar:
                yield from bar
