"""Checks that JSON from outside has the types that the code after it relies on.

A shape is a type, a tuple of types, `[shape]` for a list, or `{key: shape}` for an object.
A key may be missing or null, and keys that the shape does not name are free. JSON has one
kind of number, so a field that must be whole may be written 12.0: it is made 12 in place.
"""

from typing import Any

from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json, pointer

NUMBER = (int, float)

_NAMES = {
    dict: "an object",
    list: "a list",
    str: "text",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    type(None): "null",
}


def check(value: Any, shape: Any, *path: object) -> None:
    """Raise an error that points at the first value of the wrong type."""
    if isinstance(shape, (dict, list)):
        allowed: tuple[type, ...] = (type(shape),)
    else:
        allowed = shape if isinstance(shape, tuple) else (shape,)
    if type(value) not in allowed:
        wanted = " or ".join(_NAMES[k] for k in allowed if k is not int or float not in allowed)
        raise TavError(f"must be {wanted}, not {describe(value)}", place=pointer(*path))
    if isinstance(shape, list):
        for index, item in enumerate(value):
            check(item, shape[0], *path, index)
    elif isinstance(shape, dict):
        for key, inner in shape.items():
            item = value.get(key)
            if item is None or type(item) is inner:
                continue
            if type(item) is float and item.is_integer() and _is_whole(inner):
                value[key] = int(item)
            else:
                check(item, inner, *path, key)


def _is_whole(shape: Any) -> bool:
    return shape is int or (isinstance(shape, tuple) and int in shape and float not in shape)


def describe(value: Any) -> str:
    return _NAMES.get(type(value), type(value).__name__)


def without_nulls(record: Json) -> Json:
    return {key: value for key, value in record.items() if value is not None}
