"""A key is looked up by name, where dsh looks and in its order. No message here holds a value."""

import io
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from tavkit import files
from tavkit.base.errors import TavError, naming
from tavkit.base.text import decode


def find_key(name: str, env: Mapping[str, str], dsh_home: Path) -> str | None:
    found = (source.get(name) for source in _sources(env, dsh_home))
    return next((key.strip() for key in found if isinstance(key, str) and key.strip()), None)


def _sources(env: Mapping[str, str], dsh_home: Path) -> Iterator[Mapping[str, object]]:
    yield env
    readers = (
        (dsh_home / ".credentials.yaml", _stored),
        (Path(".env"), _dotenv),
        (dsh_home / ".env", _dotenv),
    )
    for path, read in readers:
        if os.path.isfile(path):
            with naming(path):
                yield read(decode(files.read_bytes(path)))


def _stored(text: str) -> Mapping[str, object]:
    """Keys stand under `refs`, or at the top in the files of early versions."""
    from tavkit.base import yamlio

    try:
        document = yamlio.loads(text, plain=str)
    except TavError as error:  # The parser's own words may quote a key.
        raise TavError("invalid YAML", place=error.place) from None
    keys = document.get("refs", document) if isinstance(document, dict) else None
    return keys if isinstance(keys, dict) else {}


def _dotenv(text: str) -> Mapping[str, object]:
    from dotenv.parser import parse_stream

    return {line.key: line.value for line in parse_stream(io.StringIO(text)) if line.key}
