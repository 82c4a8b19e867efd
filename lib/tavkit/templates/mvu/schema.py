"""The shape that MVU infers from its data: objects and lists are closed unless they say otherwise.

It is kept as MVU keeps it, so a chat can go back and forth.
"""

from copy import deepcopy
from typing import Any

from tavkit.base.jsonio import Json

OPEN: Json = {"extensible": True, "recursiveExtensible": True}

_OPEN_MARK = "$__META_EXTENSIBLE__$"
_ROOT_SWITCHES = ("strictSet", "strictTemplate", "concatTemplateArray")


def inferred(value: Any, old: Any = None, inherited: bool = False) -> Json:
    """The schema of a value, which loses its marks. What `old` allowed stays allowed."""
    if not isinstance(value, (dict, list)):
        return {
            "type": {str: "string", bool: "boolean", type(None): "any"}.get(type(value), "number")
        }
    old = old if isinstance(old, dict) else {}
    marks = old | _take_marks(value)
    recursive = bool(marks.get("recursiveExtensible")) or (
        inherited and marks.get("extensible") is not False
    )
    node: Json = {key: marks[key] for key in ("template", *_ROOT_SWITCHES) if key in marks}
    node |= {"extensible": recursive or bool(marks.get("extensible"))}
    node |= {"recursiveExtensible": recursive}
    if isinstance(value, list):
        items = [inferred(item, old.get("elementType"), recursive) for item in value]
        return node | {"type": "array", "elementType": items[0] if items else {"type": "any"}}
    named = marks["required"] if isinstance(marks.get("required"), list) else []
    properties = {}
    for key, item in value.items():
        before = _property(old, key)
        required = key in named or bool(before.get("required", not node["extensible"]))
        properties[key] = inferred(item, before, recursive) | {"required": required}
    return node | {"type": "object", "properties": properties}


def at(schema: Json, path: list[str]) -> Json:
    """The schema at a path. Where there is none, anything goes."""
    for key in path:
        inner = (
            schema.get("elementType") if schema.get("type") == "array" else _property(schema, key)
        )
        schema = inner if inner and isinstance(inner, dict) else OPEN
    return schema


def with_template(value: Any, parent: Json, root: Json) -> Any:
    """A new member, filled out with its parent's template."""
    template = deepcopy(parent.get("template"))
    if isinstance(template, dict) and isinstance(value, dict):
        return merged(template, value)
    if not isinstance(template, list) or isinstance(value, dict):
        return value
    if not isinstance(value, list):
        return value if root.get("strictTemplate") else [value, *template]
    return value + template[0 if root.get("concatTemplateArray", True) else len(value) :]


def merged(base: Json, over: Json) -> Json:
    """Lay objects over each other at every level. Lists are replaced."""
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        base[key] = merged(base[key], value) if both else value
    return base


def _property(schema: Json, key: str) -> Json:
    properties = schema.get("properties")
    found = properties.get(key) if isinstance(properties, dict) else None
    return found if isinstance(found, dict) else {}


def _take_marks(value: Json | list[Any]) -> Json:
    if isinstance(value, dict):
        marks = value.pop("$meta", None)
        return marks if isinstance(marks, dict) else {}
    found: Json = {}
    kept = []
    for item in value:
        if item == _OPEN_MARK:
            found["extensible"] = True
        elif isinstance(item, dict) and item.get("$arrayMeta"):
            found |= _take_marks(item)
        else:
            kept.append(item)
    value[:] = kept
    return found
