"""Local and global variables. They are stored as written, and read as numbers where they can be."""

import math
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tavkit.base import javascript as js
from tavkit.base import jsonio
from tavkit.base.errors import TavError
from tavkit.macros.macro import Macro, Misuse
from tavkit.macros.syntax import Call

if TYPE_CHECKING:
    from tavkit.macros.expansion import Expansion

SCOPES = {".": "local", "$": "global"}

_NOTHING: Any = object()
_JSON_WRITING = 30  # What a character of JSON costs to write.
_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


def is_off(text: str) -> bool:
    return not text or js.trim(text).lower() in ("off", "false", "0")


class Variable:
    def __init__(self, expansion: "Expansion", scope: str, name: str) -> None:
        self._budget, self._name = expansion.macros.budget, name
        self._store = expansion.scene.variables[scope]

    def exists(self) -> bool:
        return self._stored() is not _NOTHING

    def get(self) -> Any:
        return _as_read(self._stored())

    def text(self) -> str:
        value = self.get()
        return self._json(value) if isinstance(value, (list, dict)) else js.string(value)

    def set(self, value: Any) -> None:
        if not self._name:
            raise Misuse
        self._store[self._name] = value

    def delete(self) -> None:
        self._store.pop(self._name, None)

    def add(self, value: str | float) -> str:
        """Append to a JSON array, add numbers, or else join texts. Returns the new value."""
        current = self.get() or 0
        items = _parsed(current) if js.string(current).lstrip().startswith("[") else None
        total: str | float
        if isinstance(items, list):
            total = self._json([*items, value])
        elif math.isnan(js.number(value)) or math.isnan(js.number(current)):
            total = js.string(current or "") + js.string(value)
        elif math.isnan(total := js.number(current) + js.number(value)):
            return ""
        self.set(total if isinstance(total, str) else _as_stored(total))
        return js.string(total)

    def get_member(self, key: str) -> str:
        whole = _parsed(self._stored())
        if whole is _NOTHING or whole is None:
            return self.text() if whole is _NOTHING else "0"
        member = _member(whole, _property(key))
        nested = member is None or isinstance(member, (list, dict))
        return js.string(_as_read(self._json(member) if nested else member))

    def set_member(self, key: str, value: str) -> None:
        if not self._name:
            raise Misuse
        whole, key = _parsed(self._stored()) if self.exists() else None, _property(key)
        if whole is None:
            whole = {} if math.isnan(js.number(key)) else []
        if isinstance(whole, dict):
            whole[key] = value
        elif not isinstance(whole, list):
            return
        elif js.is_index(key):
            self._budget.spend(_JSON_WRITING * int(key))
            whole += [None] * (int(key) + 1 - len(whole))
            whole[int(key)] = value
        self.set(self._json(whole))

    def _stored(self) -> Any:
        value = self._store.get(self._name, _NOTHING)
        self._budget.spend(len(value) if isinstance(value, str) else 0)
        return value

    def _json(self, value: Any) -> str:
        self._budget.spend(_JSON_WRITING * len(jsonio.dumps(value)))
        return js.stringify(value)


def _as_read(value: Any) -> Any:
    if value is _NOTHING:
        return ""
    blank = isinstance(value, str) and not js.trim(value)
    return value if blank or math.isnan(number := js.number(value)) else number


def _as_stored(number: float) -> Any:
    """A whole number is written without a point."""
    return number if math.isinf(number) else jsonio.loads(js.string(number))


def _parsed(value: Any) -> Any:
    try:
        return _NOTHING if value is _NOTHING else jsonio.loads(js.string(value))
    except TavError:
        return _NOTHING


def _property(key: str) -> str:
    number = js.number(key)
    return key if math.isnan(number) else js.string(number)


def _member(whole: Any, key: str) -> Any:
    if isinstance(whole, dict):
        return whole.get(key, _NOTHING)
    if isinstance(whole, (list, str)) and key == "length":
        return js.length(whole) if isinstance(whole, str) else len(whole)
    if isinstance(whole, (list, str)) and js.is_index(key) and int(key) < len(whole):
        return whole[int(key)]
    return _NOTHING


def shorthand(expansion: "Expansion", call: Call, value: Callable[[], str]) -> str:
    """`{{.local}}` and `{{$global}}` with an operator. The value is expanded only if needed."""
    variable = Variable(expansion, SCOPES[call.scope], call.name)
    match sign := call.operator:
        case "":
            return variable.text()
        case "++" | "--":
            return variable.add(1 if sign == "++" else -1)
        case "==" | "!=":
            return js.string((variable.text() == value()) == (sign == "=="))
        case ">" | ">=" | "<" | "<=":
            return js.string(_COMPARISONS[sign](js.number(variable.get()), js.number(value())))
        case "=":
            variable.set(value())
        case "+=":
            variable.add(value())
        case "-=":
            if not math.isnan(amount := js.number(value())):
                variable.add(-amount)
        case _:
            return _with_fallback(variable, sign, value)
    return ""


def access(call: Call) -> str:
    """Whether a call in short form reads its variable, writes it, or both."""
    changes = call.operator in ("++", "--", "+=", "-=", "??=", "||=")
    return "w" if call.operator == "=" else "rw" if changes else "r"


def _with_fallback(variable: Variable, sign: str, value: Callable[[], str]) -> str:
    """`??` falls back if the variable is missing, `||` if it is off; with `=` they also store."""
    current = variable.text()
    if variable.exists() if sign.startswith("??") else not is_off(current):
        return current
    fallback = value()
    if sign.endswith("="):
        variable.set(fallback)
    return fallback


def _silent_add(variable: Variable, value: str) -> None:
    variable.add(value)


# Names, with % for "global" or nothing: (arguments after the variable's name, access, what to do).
_ACTIONS: dict[str, tuple[int, str, Callable[..., Any]]] = {
    "get%var": (0, "r", Variable.text),
    "set%var": (1, "w", Variable.set),
    "add%var": (1, "rw", _silent_add),
    "inc%var": (0, "rw", lambda variable: variable.add(1)),
    "dec%var": (0, "rw", lambda variable: variable.add(-1)),
    "has%var %varExists": (0, "r", lambda variable: js.string(variable.exists())),
    "delete%var flush%var": (0, "w", Variable.delete),
    "get%varKey get%varIndex": (1, "r", Variable.get_member),
    "set%varKey set%varIndex": (2, "rw", Variable.set_member),
}


def _row(scope: str, count: int, access: str, action: Callable[..., Any]) -> Macro:
    def run(expansion: "Expansion", name: str, *rest: str) -> str:
        return action(Variable(expansion, scope, name), *rest) or ""

    return Macro(run, count + 1, variable=(scope, access))


ROWS = {
    names.replace("%", infix): _row(scope, *row)
    for scope, infix in (("local", ""), ("global", "global"))
    for names, row in _ACTIONS.items()
}
