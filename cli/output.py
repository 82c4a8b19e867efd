"""Standard output: JSON Lines in a pipe, something readable on a terminal, always UTF-8."""

import itertools
import os
import sys
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any

import click

from tavkit.base import jsonio
from tavkit.base.text import one_line, printable

_NARROWEST_COLUMN = 16


def emit(
    records: Iterable[Any],
    *,
    columns: Sequence[str] = (),
    view: Callable[[Any], str] | None = None,
) -> None:
    """Print records as they come.

    On a terminal, records with `columns` make a table, and `view` draws each record as text;
    other records are indented. A view passes users' text through `printable` or `styled`.
    """
    try:
        _emit(records, columns, view)
    finally:
        if isinstance(records, Generator):
            records.close()  # After a closed pipe, while the store that it reads is still open.


def _emit(
    records: Iterable[Any], columns: Sequence[str], view: Callable[[Any], str] | None
) -> None:
    chosen = chosen_format()
    if chosen == "json":
        _emit_array(records, unwrap_one=not columns)
    elif chosen == "yaml":
        from tavkit.base import yamlio

        for index, record in enumerate(records):
            write("---\n" * bool(index) + yamlio.dumps(record))
    elif chosen == "jsonl":
        for record in records:
            _write_json(jsonio.dumps(record) + b"\n")
    elif view:
        for record in records:
            write_styled(view(record) + "\n")
    elif columns or _asked_format() == "table":
        write(table(list(records), columns))
    else:
        for record in records:
            _write_json(jsonio.dumps(record, indent=True) + b"\n")


def emit_or_save(document: Any, path: str | None, force: bool) -> None:
    """Print a document, or write it as indented JSON to the file of `options.output`."""
    if path is None or path == "-":
        emit([document])
    else:
        from tavkit import files

        files.write_json(path, document, replace=force)


def chosen_format() -> str:
    """The value of --format. Without it, "table" on a terminal and "jsonl" elsewhere."""
    return _asked_format() or ("table" if sys.stdout.isatty() else "jsonl")


def write(text: str) -> None:
    """Print text: as it is into a pipe, and with control characters spelled out on a terminal."""
    write_styled(printable(text) if sys.stdout.isatty() else text)


def write_styled(text: str) -> None:
    """Print text that is already safe for a terminal."""
    write_bytes(text.encode("utf-8", "backslashreplace"))


def write_bytes(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def styled(text: str, **style: Any) -> str:
    """Users' text made safe for a terminal, with `click.style` where colour is wanted."""
    safe = printable(text)
    return click.style(safe, **style) if has_colour() else safe


def has_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def _asked_format() -> str | None:
    asked: str | None = click.get_current_context().meta.get("format")
    return asked


def _write_json(data: bytes) -> None:
    write_bytes(printable(data.decode()).encode() if sys.stdout.isatty() else data)


def _emit_array(records: Iterable[Any], *, unwrap_one: bool) -> None:
    rest = iter(records)
    head = list(itertools.islice(rest, 2))
    if not head or (unwrap_one and len(head) == 1):
        _write_json(jsonio.dumps(head[0] if head else [], indent=True) + b"\n")
        return
    for index, record in enumerate(itertools.chain(head, rest)):
        item = jsonio.dumps(record, indent=True).replace(b"\n", b"\n  ")
        _write_json((b",\n  " if index else b"[\n  ") + item)
    write_bytes(b"\n]\n")


def table(records: Sequence[Any], columns: Sequence[str]) -> str:
    """Lines that are safe for a terminal, and fit it."""
    if not records:
        return ""
    import shutil

    from tabulate import tabulate

    names = list(columns or dict.fromkeys(key for record in records for key in record))
    rows = [[_cell(record.get(name)) for name in names] for record in records]
    if sys.stdout.isatty():
        # The widest column gives way, so that a row fits on one line.
        widths = [
            max(len(name) + 2, *(len(row[i]) for row in rows)) for i, name in enumerate(names)
        ]
        widest = widths.index(max(widths))
        room = shutil.get_terminal_size().columns - sum(widths) + max(widths) - 2 * len(names)
        for row in rows:
            row[widest] = one_line(row[widest], max(room, _NARROWEST_COLUMN))
    return tabulate(rows, names, disable_numparse=True) + "\n"


def _cell(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = ", ".join(value)
    elif isinstance(value, float):
        value = f"{value:.4g}"
    elif not isinstance(value, str):
        value = "" if value is None else jsonio.dumps(value).decode()
    return printable(one_line(value))
