"""A file of dsh's as a value that can be changed in place, and saved with the fewest new bytes.

Read it after taking its lock. Nothing is written until every file of a change is ready.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tavkit import files
from tavkit.base import jsonio
from tavkit.base.errors import naming
from tavkit.base.text import decode

_CODECS = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


def read_text(path: Path) -> tuple[bytes, str]:
    """A file's bytes and their text. A missing file is an empty one."""
    data = files.read_bytes(path) if os.path.exists(path) else b""
    with naming(path):
        return data, decode(data)


class Document:
    """`value` is None for a file that is missing or holds nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.data, self.text = read_text(path)
        with naming(path):
            self.value = self.parse()

    def parse(self) -> Any:
        raise NotImplementedError

    def new_text(self) -> str:
        """The text for `value` as it is now."""
        raise NotImplementedError

    def encoding(self) -> tuple[str, str]:
        """The file's byte-order mark, if any, and its codec."""
        forms = ((mark, codec) for codec in _CODECS for mark in ("", "\ufeff"))
        return next(form for form in forms if (form[0] + self.text).encode(form[1]) == self.data)


class YamlDocument(Document):
    def parse(self) -> Any:
        if not self.text:
            return None
        from tavkit.prefs import spans

        return spans.load(self.text)

    def new_text(self) -> str:
        from tavkit.prefs import splice

        with naming(self.path):
            return splice.rewrite(self.text, self.value)


class JsonDocument(Document):
    def parse(self) -> Any:
        return jsonio.loads(self.text) if self.text.strip() else None

    def new_text(self) -> str:
        if self.value == self.parse():
            return self.text
        return jsonio.dumps(self.value, indent=True).decode() + "\n"


def save(documents: Iterable[Document]) -> None:
    """Write those that changed. Each keeps its mode; a new one is for this user alone."""
    with ExitStack() as renames:
        for document, text in _changed(documents):
            mark, codec = document.encoding()
            stream = renames.enter_context(files.writing(document.path, replace=True, mode=0o600))
            stream.write((mark + text).encode(codec))
            stream.flush()  # A full disk shows here, before any file is replaced.


def diff(documents: Iterable[Document]) -> str:
    """What `save` would change, as a unified diff."""
    import difflib

    lines: list[str] = []
    for document, text in _changed(documents):
        name = str(document.path)
        lines += difflib.unified_diff(_lines(document.text), _lines(text), name, name)
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _changed(documents: Iterable[Document]) -> Iterator[tuple[Document, str]]:
    return ((each, text) for each in documents if (text := each.new_text()) != each.text)


def _lines(text: str) -> list[str]:
    *ended, last = text.split("\n")
    return [line + "\n" for line in ended] + [last] * bool(last)
