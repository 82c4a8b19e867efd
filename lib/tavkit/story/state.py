"""A story's state is a map from (kind, key) to JSON. A floor stores only the keys it changed."""

from typing import Any

from tavkit.base import jsonio
from tavkit.base.jsonio import Json

Key = tuple[str, str]
State = dict[Key, Any]

WORLD = "world"  # The key is the change's id.
TIMERS: Key = ("lore", "timers")
BOOK: Key = ("lore", "book")
REMOVED: Any = object()  # A variable may well be null.

_VARIABLES = "variables/"  # And the scope. The key is the variable's name.
MESSAGE_VARIABLES = _VARIABLES + "message"


def variable(scope: str, name: str) -> Key:
    return _VARIABLES + scope, name


def variables(state: State) -> dict[str, Json]:
    """The variables by scope. Any scope may be stored: local, global, message and so on."""
    scopes: dict[str, Json] = {"local": {}, "global": {}}
    for (kind, name), value in state.items():
        if kind.startswith(_VARIABLES):
            scopes.setdefault(kind.removeprefix(_VARIABLES), {})[name] = value
    return scopes


def variable_writes(before: dict[str, Json], after: dict[str, Json]) -> State:
    """What turns one set of scopes into another."""
    old, new = _flat(before), _flat(after)
    # As text, since 1, 1.0 and true are equal in Python.
    changed = {
        key: value
        for key, value in new.items()
        if key not in old or jsonio.dumps(old[key]) != jsonio.dumps(value)
    }
    return changed | {key: REMOVED for key in old if key not in new}


def applied(state: State, writes: State) -> State:
    return {key: value for key, value in (state | writes).items() if value is not REMOVED}


def world_changes(state: State) -> list[Json]:
    return [value for (kind, _), value in state.items() if kind == WORLD]


def _flat(scopes: dict[str, Json]) -> State:
    return {variable(scope, name): v for scope, held in scopes.items() for name, v in held.items()}
