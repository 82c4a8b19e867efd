"""All JSON goes through here: orjson for speed, the standard library for what orjson cannot hold.

That is lone surrogates, which orjson refuses, and integers past 64 bits, which it rounds.
"""

import io
import itertools
import json
import math
import re
from collections.abc import Iterator
from typing import IO, Any

import orjson

from tavkit.base import limits
from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.text import decode

Json = dict[str, Any]

_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_LONG_NUMBER = b"0" * 19
_TOO_DEEP = f"JSON is nested more than {limits.NESTING} levels deep"


def loads(data: bytes | str) -> Any:
    """Parse one document from outside: exactly, and within the limits."""
    raw = data.encode("utf-8", "backslashreplace") if isinstance(data, str) else data
    check_size(len(raw))
    if _LONG_NUMBER not in raw.translate(_DIGITS_AS_ZEROS):
        try:
            value = orjson.loads(raw)
            if len(raw) > 2 * limits.NESTING:
                orjson.dumps(value)  # It refuses what is past our limit, faster than we can walk.
            return value
        except (orjson.JSONDecodeError, orjson.JSONEncodeError):
            pass
        except SystemError as error:  # How orjson runs out of memory.
            raise MemoryError from error
    documents = list(_documents(data if isinstance(data, str) else decode(data)))
    if not documents:
        raise TavError("is empty")
    if len(documents) > 1:
        raise TavError("holds more than one JSON document", place=f"line {documents[1][0]}")
    return documents[0][1]


def loads_fast(data: bytes | str) -> Any:
    """Parse JSON whose integers are known to fit 64 bits, such as a log row."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        return loads(data)


def dumps(value: Any, *, indent: bool = False, sort_keys: bool = False) -> bytes:
    """Write UTF-8 JSON. A lone surrogate stays an escape."""
    options = orjson.OPT_INDENT_2 * indent | orjson.OPT_SORT_KEYS * sort_keys
    try:
        return orjson.dumps(value, option=options)
    except orjson.JSONEncodeError:
        layout: Json = {"indent": 2} if indent else {"separators": (",", ":")}
        finite = json.loads(json.dumps(value), parse_constant=lambda _: None)  # As orjson does.
        text = json.dumps(finite, ensure_ascii=False, sort_keys=sort_keys, **layout)
        return text.encode("utf-8", "backslashreplace")


def copied(value: Any) -> Any:
    """A deep copy of JSON data, many times faster than `copy.deepcopy`."""
    return loads(dumps(value))


def pointer(*parts: object) -> str:
    """The JSON Pointer to a path of keys and indexes."""
    return "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in parts)


def check_size(size: int) -> None:
    if size > limits.DOCUMENT_BYTES:
        raise TavError(f"is larger than the limit of {limits.DOCUMENT_BYTES // limits.MB} MB")


def records(stream: IO[bytes], report: Report) -> Iterator[tuple[str, Any]]:
    """Yield (place, record) from a document, an array, JSON Lines, or documents in a row.

    JSON Lines are streamed. A bad line is reported as an error and a torn last one as a warning.
    """
    for line, value in _values(stream, report):
        if isinstance(value, list):
            yield from ((f"item {number}", item) for number, item in enumerate(value, 1))
        else:
            yield f"line {line}", value


def _values(stream: IO[bytes], report: Report) -> Iterator[tuple[int, Any]]:
    first = stream.readline(limits.DOCUMENT_BYTES + 1)
    check_size(len(first))
    if json.detect_encoding(first) not in ("utf-8", "utf-8-sig"):
        stream, first = io.BytesIO(decode(_with_rest(first, stream)).encode()), b""
    rest = iter(lambda: stream.readline(limits.DOCUMENT_BYTES + 1), b"")
    numbered = enumerate(itertools.chain([first] if first else [], rest), 1)
    lines = (row for row in numbered if row[1].strip(b" \t\r\n\xef\xbb\xbf"))
    for number, line in itertools.islice(lines, 1):
        try:
            value = loads(line)
        except TavError:
            # Only in JSON Lines does the second line open an object outside of an array.
            second = stream.readline(limits.DOCUMENT_BYTES + 1)
            if b"[" in line[:8] or not second.startswith(b"{"):
                head = b"\n" * (number - 1) + line + second
                yield from _documents(decode(_with_rest(head, stream)))
                return
            numbered = enumerate(itertools.chain([line, second], rest), number)
            lines = (row for row in numbered if row[1].strip())
        else:
            yield number, value
    yield from _lines(lines, report)


def _lines(lines: Iterator[tuple[int, bytes]], report: Report) -> Iterator[tuple[int, Any]]:
    for number, line in lines:
        check_size(len(line))
        try:
            yield number, loads(line)
        except TavError as error:
            if line.endswith(b"\n"):
                report(error.finding()._replace(pointer=f"line {number}"))
            else:
                message = "the last line is cut off, and was left out"
                report(Finding("torn-line", message, pointer=f"line {number}"))


def _with_rest(head: bytes, stream: IO[bytes]) -> bytes:
    data = head + stream.read(max(0, limits.DOCUMENT_BYTES + 1 - len(head)))
    check_size(len(data))
    return data


def _documents(text: str) -> Iterator[tuple[int, Any]]:
    """Yield (line, value) for each document in a text, with the standard parser."""
    decoder = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)
    token = re.compile(r"[^ \t\r\n\ufeff]")
    line, counted, end = 1, 0, 0
    while found := token.search(text, end):
        line += text.count("\n", counted, found.start())
        counted = found.start()
        try:
            value, end = decoder.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
            place = f"line {error.lineno}, column {error.colno}"
            raise TavError(f"invalid JSON: {cause}", place=place) from None
        except RecursionError:
            raise TavError(_TOO_DEEP) from None
        except ValueError:
            raise TavError("invalid JSON: a number is out of range") from None
        _check_depth(value)
        yield line, value


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(limits.NESTING + 1):
        parents = [item for item in level if isinstance(item, (dict, list))]
        if not parents:
            return
        level = [c for item in parents for c in (item.values() if isinstance(item, dict) else item)]
    raise TavError(_TOO_DEEP)
