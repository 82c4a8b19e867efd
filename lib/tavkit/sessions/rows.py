"""The rows of a log, in flat memory. Only whole lines count, and only wanted rows are parsed.

dsh starts each row with its type and puts the bulk last. Those are habits, not promises: a row
in any other layout is parsed whole.
"""

import io
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from tavkit.base import jsonio, limits
from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json

Batches = Iterator[list[tuple[int, str | None, bytes]]]  # Of (number, likely type, line).

_TORN = b""  # Stands for a last line that has no end.
_OPENING = 24  # Bytes that tell the types apart and end before a row's number.
_BULKY_BYTES = limits.KB  # A shorter row is parsed sooner than it is cut.
_CHILD_CALL = (b',"arguments":', b"}}", (b'"name"', b'"subCallId"'))
# Type: (where its bulk starts, what closes the row there, keys that must have come before).
_BULK: dict[str | None, tuple[bytes, bytes, tuple[bytes, ...]]] = {
    "assistant/message": (b',"stream":[', b"}}", (b'"message"',)),
    "request/header": (b',"tools":[', b"}}}", (b'"config"',)),
    "tool/call": (b',"arguments":', b"}}", (b'"name"',)),
    "tool/code-dispatch": _CHILD_CALL,
    "tool/ptc-dispatch": _CHILD_CALL,
}


class _Types(dict[bytes, str | None]):
    """For the opening of a row: the wanted type that it may be, "" if none, None if unclear."""

    def __init__(self, wanted: Collection[str]) -> None:
        self.wanted = sorted(wanted)

    def __missing__(self, opening: bytes) -> str | None:
        found = re.match(rb'\{"type": ?"([\w/-]+(?:"|\Z))', opening)
        if not found:
            return None
        start = found[1].decode()
        self[opening] = next((name for name in self.wanted if f'{name}"'.startswith(start)), "")
        return self[opening]


class RowReader:
    """Reads the rows of some types, in two steps that can run on two cores.

    It learns their openings, so keep one for many logs.
    """

    def __init__(self, wanted: Collection[str]) -> None:
        self.wanted, self.types = wanted, _Types(wanted)

    def sift(self, chunks: Iterable[bytes]) -> Batches:
        """The lines that may be wanted. Of another that spans chunks only the start is kept."""
        types, count = self.types, 0
        parts: list[bytes] = []
        for chunk in chunks:
            lines = io.BytesIO(chunk).readlines()
            rest = b"" if chunk.endswith(b"\n") else lines.pop()
            if lines:
                lines[0], parts = b"".join([*parts, lines[0]]), []
                yield [
                    (number, name, line)
                    for number, line in enumerate(lines, count + 1)
                    if (name := types[line[:_OPENING]]) != ""
                ]
                count += len(lines)
            unwanted = parts and len(parts[0]) >= _OPENING and types[parts[0][:_OPENING]] == ""
            if rest and not unwanted:
                parts.append(rest)
                if sum(map(len, parts)) > limits.LOG_ROW_BYTES:
                    raise TavError(
                        f"has a row over the limit of {limits.LOG_ROW_BYTES // limits.MB} MB"
                    )
        if any(part.strip() for part in parts):
            yield [(count + 1, None, _TORN)]

    def parse(self, batches: Batches, report: Report) -> Iterator[tuple[int, Json]]:
        """Yield (line number, row). A bad line is an error, and a torn last one a warning."""
        wanted, loads = self.wanted, jsonio.loads_fast
        for number, name, line in chain.from_iterable(batches):
            try:
                bulky = len(line) > _BULKY_BYTES and name in _BULK
                row = (bulky and _without_bulk(line, *_BULK[name])) or loads(line)
                if row["type"] not in wanted:
                    continue
            except (TavError, KeyError, TypeError):
                if line == _TORN:
                    message = "the last line is cut off, and was left out"
                    report(Finding("torn-line", message, pointer=f"line {number}"))
                elif not line.isspace():
                    report(damaged_row(number))
                continue
            yield number, row


def damaged_row(number: int) -> Finding:
    return Finding("damaged-row", "the row is damaged, and was left out", "error", f"line {number}")


def _without_bulk(line: bytes, bulk: bytes, closing: bytes, keys: tuple[bytes, ...]) -> Json | None:
    # A quote within text is escaped, so `bulk` is found only as a key. If that key lies deeper
    # than expected, `closing` does not close the row.
    end = line.find(bulk)
    if end < 0:
        return None
    head = line[:end]
    for key in keys:
        if key not in head:
            return None
    try:
        row: Json = jsonio.loads_fast(head + closing)
    except TavError:
        return None
    return row if "seq" in row and "time" in row else None
