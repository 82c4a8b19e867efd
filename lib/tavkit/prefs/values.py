"""The values of dsh's YAML files: those of JSON, and scalars with a tag."""

from collections.abc import Iterator
from typing import Any, NamedTuple

Path = tuple[str | int, ...]


class Tagged(NamedTuple):
    """Such as `!!js dshHomePath()`. dsh computes its value; we only keep it."""

    source: str
    tag: str = "!!js"


def walk(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    """A value and all that it holds, each with its path."""
    yield path, value
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from walk(item, (*path, key))
