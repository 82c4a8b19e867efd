"""The values of dsh's YAML files: those of JSON, and scalars with a tag."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from tavkit.base.jsonio import Json

Path = tuple[str | int, ...]

_FROM_ENVIRONMENT = r"""process\.env\.(\w+)(?:\s*(?:\?\?|\|\|)\s*(['"])([^'"\\]*)\2)?"""


class Tagged(NamedTuple):
    """Such as `!!js dshHomePath()`. dsh computes its value; we only keep it."""

    source: str
    tag: str = "!!js"


def looked_up(value: Any, env: Mapping[str, str]) -> Any:
    """The value of `!!js process.env.NAME`, with or without `?? 'text'`. Any other stays as is."""
    found = isinstance(value, Tagged) and re.fullmatch(_FROM_ENVIRONMENT, value.source.strip())
    return (found and (env.get(found[1]) or found[3])) or value


def walk(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    """A value and all that it holds, each with its path."""
    yield path, value
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from walk(item, (*path, key))


def layered(over: Any, under: Any) -> Any:
    """One value laid over another, as dsh does it: mappings merge, and all else replaces."""
    if not (isinstance(over, dict) and isinstance(under, dict)):
        return over
    return under | {key: layered(item, under.get(key)) for key, item in over.items()}


def share_out(merged: Json, over: Json, under: Json) -> None:
    """Change two layers to add up to `merged`. Each value goes to the layer that decides it."""
    for layer in (over, under):
        for key in layer.keys() - merged.keys():
            del layer[key]
    for key, value in merged.items():
        if all(isinstance(each.get(key), dict) for each in (merged, over, under)):
            share_out(value, over[key], under[key])
        else:
            (under if key in under and key not in over else over)[key] = value
