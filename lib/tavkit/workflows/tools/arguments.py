"""A call's arguments, checked against the parts of JSON Schema that our tools use."""

from typing import Any

from tavkit.base import jsonio, shapes
from tavkit.base.errors import TavError, naming
from tavkit.base.jsonio import Json
from tavkit.workflows.tools.tool import Tool

_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "boolean": bool,
    "array": list,
}
# Keyword: whether a value keeps it, and what the value must be.
_RULES: dict[str, tuple[Any, str]] = {
    "enum": (lambda value, choices: value in choices, "must be one of {}"),
    "minimum": (lambda value, least: value >= least, "must be at least {}"),
    "maximum": (lambda value, most: value <= most, "must be at most {}"),
    "minItems": (lambda value, least: len(value) >= least, "must have at least {} items"),
    "maxItems": (lambda value, most: len(value) <= most, "must have at most {} items"),
    "maxLength": (lambda value, most: len(value) <= most, "must have at most {} characters"),
}


def checked(tool: Tool, given: Any) -> Json:
    """Arguments from an object or its JSON text. A null counts as left out."""
    with naming(place="the arguments"):
        if isinstance(given, str):
            given = jsonio.loads(given) if given.strip() else {}
        shapes.check(given := {} if given is None else given, dict)
    arguments = shapes.without_nulls(given)
    usage = f"{tool.name} takes: {', '.join(tool.parameters) or 'no arguments'}"
    for name, value in arguments.items():
        if name not in tool.parameters:
            raise TavError(f"there is no argument {name!r:.60}", hint=usage)
        if isinstance(value, float) and value.is_integer():  # To JSON Schema, 5.0 is an integer.
            value = arguments[name] = int(value)
        _check(value, tool.parameters[name], name)
    for name in tool.required:
        if name not in arguments or not str(arguments[name]).strip():
            about = tool.parameters[name]["description"].removesuffix(".")
            raise TavError(f"the argument {name!r} is required", hint=about)
    return arguments


def _check(value: Any, schema: Json, *path: object) -> None:
    shapes.check(value, _TYPES[schema["type"]], *path)
    for keyword, (holds, demand) in _RULES.items():
        if keyword in schema and not holds(value, schema[keyword]):
            raise TavError(demand.format(schema[keyword]), place=jsonio.pointer(*path))
    for index, item in enumerate(value if "items" in schema else ()):
        _check(item, schema["items"], *path, index)
