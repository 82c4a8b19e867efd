"""Changes to a JSON document: JSON Patch, `--set` assignments, and the changes between two.

A patch is applied whole or not at all.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from tavkit.base import jsonio, limits
from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json


class Change(NamedTuple):
    op: str  # add, remove or replace
    path: str
    old: Any = None
    new: Any = None

    def to_json(self) -> Json:
        operation = {"op": self.op, "path": self.path}
        return operation if self.op == "remove" else operation | {"value": self.new}


def read_patch(records: Iterable[Any]) -> list[Json]:
    """Check that records are the operations of a JSON Patch."""
    operations = list(records)
    for number, item in enumerate(operations, 1):
        if not (isinstance(item, dict) and all(type(item.get(k)) is str for k in ("op", "path"))):
            raise TavError("a JSON Patch needs `op` and `path`", place=f"operation {number}")
    return operations


def patched(document: Any, operations: Iterable[Json], assignments: Iterable[str] = ()) -> Any:
    """A copy of the document after a JSON Patch and then the assignments."""
    document = apply_patch(document, operations)
    for assignment in assignments:
        assign(document, assignment)
    return document


def apply_patch(
    document: Any, operations: Iterable[Json], most_copied: int = limits.DOCUMENT_BYTES
) -> Any:
    """`most_copied` is in bytes. Each `copy` can double the document."""
    document, copied = jsonio.copied(document), 0
    for number, operation in enumerate(operations, 1):
        import jsonpatch

        place = f"operation {number} ({operation['op']} {operation['path']})"
        try:
            if operation["op"] == "copy" and isinstance(source := operation.get("from"), str):
                copied += len(jsonio.dumps(jsonpatch.JsonPointer(source).resolve(document)))
            if copied > most_copied:
                raise TavError(f"copies more than {most_copied // limits.MB} MB", place=place)
            document = jsonpatch.apply_patch(document, [jsonio.copied(operation)], in_place=True)
        except jsonpatch.JsonPatchTestFailed:
            raise TavError("the test does not hold", place=place) from None
        except jsonpatch.InvalidJsonPatch as error:
            raise TavError(f"invalid JSON Patch: {error}", place=place) from None
        except (
            jsonpatch.JsonPatchException,
            jsonpatch.JsonPointerException,
            LookupError,
            TypeError,
            ValueError,
        ):
            raise TavError("there is no such place in the document", place=place) from None
    return document


def parse_assignment(assignment: str) -> tuple[list[str], bool, str]:
    """The keys of the path in PATH=VALUE or PATH+=VALUE, whether it appends, and the value."""
    path, sign, text = assignment.partition("=")
    path, appends = path.removesuffix("+"), path.endswith("+")
    if path.startswith("/"):
        keys = [key.replace("~1", "/").replace("~0", "~") for key in path[1:].split("/")]
    else:
        keys = re.findall(r"[^.\[\]]+", path)
    if not (sign and keys):
        raise TavError(f"{assignment!r:.60} is not of the form PATH=VALUE")
    return keys, appends, text


def assign(document: Any, assignment: str) -> None:
    """Carry out `a.b.0=VALUE` or `/a/b/0=VALUE`. `+=` appends to a list or a text.

    A value that replaces text is text. Any other is JSON if it can be read as JSON.
    """
    keys, appends, text = parse_assignment(assignment)
    place = jsonio.pointer(*keys)
    for key in keys[:-1]:
        slot = _slot(document, key, place)
        document = document.setdefault(slot, {}) if isinstance(document, dict) else document[slot]
    if isinstance(document, list) and keys[-1] == "-":
        document.append(_value(text, next(iter(document), None)))
        return
    slot = _slot(document, keys[-1], place)
    old = document.get(slot) if isinstance(document, dict) else document[slot]
    if not appends:
        document[slot] = _value(text, old)
    elif isinstance(old, str):
        document[slot] = old + _value(text, old)
    elif old is None or isinstance(old, list):
        new = _value(text, None)
        items = new if isinstance(new, list) else [_value(text, old[0] if old else None)]
        document[slot] = [*(old or []), *items]
    else:
        raise TavError("+= needs a list or text", place=place)


def changes(old: Any, new: Any, path: str = "") -> Iterator[Change]:
    """The operations that turn `old` into `new`, in the order in which they apply.

    Lists are aligned first, so that one inserted item is one operation.
    """
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            place = path + jsonio.pointer(key)
            if key not in new:
                yield Change("remove", place, old=old[key])
            elif key not in old:
                yield Change("add", place, new=new[key])
            else:
                yield from changes(old[key], new[key], place)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_changes(old, new, path)
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield Change("replace", path, old, new)


def _list_changes(old: list[Any], new: list[Any], path: str) -> Iterator[Change]:
    from difflib import SequenceMatcher

    before, after = ([jsonio.dumps(item, sort_keys=True) for item in side] for side in (old, new))
    for tag, start, end, first, last in SequenceMatcher(None, before, after).get_opcodes():
        if tag == "equal":
            continue
        paired = min(end - start, last - first)
        for step in range(paired):
            yield from changes(old[start + step], new[first + step], f"{path}/{first + step}")
        for item in old[start + paired : end]:
            yield Change("remove", f"{path}/{first + paired}", old=item)
        for index in range(first + paired, last):
            yield Change("add", f"{path}/{index}", new=new[index])


def _slot(parent: Any, key: str, place: str) -> Any:
    if isinstance(parent, dict):
        return key
    if isinstance(parent, list) and re.fullmatch("[0-9]{1,9}", key) and int(key) < len(parent):
        return int(key)
    raise TavError(f"there is no {key!r} to set", place=place)


def _value(text: str, like: Any) -> Any:
    try:
        value = jsonio.loads(text)
    except TavError:
        return text
    return text if isinstance(like, str) and not isinstance(value, str) else value
