"""Commands change `stat_data`, one after another. A bad one is skipped, and the rest still run."""

from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

from tavkit.base import javascript as js
from tavkit.base import jsonio, limits
from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json, copied
from tavkit.base.text import clip, one_line
from tavkit.templates.mvu import literals, schema
from tavkit.templates.mvu.commands import ADD, INSERT, MOVE, REMOVE, SET, Command

# A card's own schema: it gives the data as that wants them, or raises `Refused`.
Validate = Callable[[Json], Json]

_MISSING: Any = object()
# Models start a path with the name, or the usual tag, under which the prompt showed the data.
_ROOT_NAMES = ("stat_data", "status_current_variables")
_MOST_WARNINGS = 10
_LONGEST_NOTE = 2000


class Refused(TavError):
    """A command that cannot be carried out."""


def update(
    variables: Json, found: Iterable[Command], report: Report, validate: Validate | None = None
) -> None:
    """Apply commands to a message's variables. A card's own schema replaces the inferred one."""
    known = variables.get("schema")
    shape = known if isinstance(known, dict) and not validate else schema.OPEN
    state = _State(variables["stat_data"], shape, classic=not validate)
    notes: list[tuple[list[str], str]] = []
    skipped = 0
    for number, command in enumerate(found):
        if number == limits.MVU_COMMANDS:
            report(Finding("mvu-skipped", f"MVU commands past the first {number} were skipped"))
            break
        try:
            notes.append(state.run(command, validate))
        except Refused as error:
            if (skipped := skipped + 1) <= _MOST_WARNINGS:
                text = one_line(command.text, 80)
                report(Finding("mvu-skipped", f"{text} was skipped: {error.cause}"))
    variables["stat_data"] = state.data
    if shape is known and notes:
        variables["schema"] = schema.inferred(state.data, known)
    variables["display_data"] = _noted(copied(state.data), notes)
    variables["delta_data"] = _noted({}, notes)


def member(holder: Any, key: str, default: Any = None) -> Any:
    if isinstance(holder, list) and js.is_index(key) and int(key) < len(holder):
        return holder[int(key)]
    return holder.get(key, default) if isinstance(holder, dict) else default


class _State:
    """Each verb checks all that it needs before it changes anything.

    `classic` is for cards without a schema of their own: paths must exist, and pairs count.
    """

    def __init__(self, data: Json, shape: Json, *, classic: bool) -> None:
        self.root, self.shape, self.classic = {"": data}, shape, classic

    @property
    def data(self) -> Json:
        return self.root[""]

    def run(self, command: Command, validate: Validate | None) -> tuple[list[str], str]:
        path, values = command.path, command.values
        if command.fault or not (values or command.verb == REMOVE):
            raise Refused(command.fault or "it has no value")
        if len(path) > limits.MVU_NESTING:
            raise Refused("its path is too long")
        if path and path[0] in _ROOT_NAMES and path[0] not in self.data:
            path = path[1:]
        if validate and any(key.startswith("_") for key in path):
            raise Refused("a name that starts with _ is read-only")
        backup = copied(self.data) if validate else None
        old = _shown(self.plain(path))
        verbs = {SET: self.set, ADD: self.add, INSERT: self.insert}
        (verbs | {REMOVE: self.remove, MOVE: self.move})[command.verb](path, values)
        if validate:
            changed, self.root[""] = self.data, backup or {}
            self.root[""] = _with_read_only(validate(changed), self.data)
        reason = f" ({command.reason})" if command.reason else ""
        return path, f"{old}->{_shown(self.plain(path))}{reason}"

    def find(self, path: list[str]) -> Any:
        value = self.data
        for key in path:
            value = member(value, key, _MISSING)
        return value

    def existing(self, path: list[str]) -> Any:
        if (value := self.find(path)) is _MISSING:
            raise Refused(f"there is no {'.'.join(path)}")
        return value

    def plain(self, path: list[str]) -> Any:
        value = self.find(path)
        return value[0] if self.is_pair(value) else value

    def is_pair(self, value: Any) -> bool:
        """Whether it is `[value, "description"]`."""
        if not self.classic or self.shape.get("strictSet") or not isinstance(value, list):
            return False
        return len(value) == 2 and isinstance(value[1], str) and not isinstance(value[0], list)

    def put(self, path: list[str], value: Any) -> None:
        if not path and not isinstance(value, dict):
            raise Refused("stat_data must stay an object")
        holder = self.find(path[:-1]) if path else self.root
        key = path[-1] if path else ""
        if self.is_pair(old := self.find(path)) and not isinstance(value, list):
            old[0] = value
        elif isinstance(holder, list) and old is not _MISSING:
            holder[int(key)] = value
        elif isinstance(holder, dict):
            holder[key] = value
        elif holder is _MISSING:
            self.put(path[:-1], {key: value})
        else:
            raise Refused(f"there is no {'.'.join(path)}")

    def set(self, path: list[str], values: list[Any]) -> None:
        value = values[-1]
        if self.classic:
            self.existing(path)
        if _is_number(self.plain(path)) and isinstance(value, str):
            value = _number(js.number(value), literals.whole)
        self.put(path, value)

    def add(self, path: list[str], values: list[Any]) -> None:
        self.existing(path)
        old, amount = self.plain(path), values[-1]
        amount = (
            literals.argument(amount)
            if isinstance(amount, str) and amount[:1] in "+-0123456789"
            else amount
        )
        if not _is_number(amount):
            raise Refused("what it adds is not a number")
        if _is_number(old):
            self.put(path, _number(js.number(old) + amount, literals.tidy))
        else:
            self.put(path, _later(old, amount))

    def insert(self, path: list[str], values: list[Any]) -> None:
        holder, shape = self.find(path), schema.at(self.shape, path)
        key = js.string(values[0]) if values[1:] else None
        if holder is None or (holder is _MISSING and not self.classic):
            is_list = key == "-" or (key is None and not isinstance(values[0], dict))
            self.put(path, holder := [] if is_list else {})
            shape = schema.OPEN
        if not isinstance(holder, (list, dict)):
            self.existing(path)
            raise Refused("it is neither a list nor an object")
        if not shape.get("extensible") and not (isinstance(holder, dict) and key in holder):
            raise Refused(f"{'.'.join(path) or 'stat_data'} is not extensible")
        value = schema.with_template(values[-1], shape, self.shape)
        if isinstance(holder, list):
            holder.insert(len(holder) if key in (None, "-") else _index(key), value)
        elif key is not None:
            holder[key] = value
        elif isinstance(values[0], dict):
            schema.merged(holder, values[0])
        else:
            raise Refused("only an object can be merged into an object")

    def remove(self, path: list[str], values: list[Any]) -> None:
        if values:
            path = [*path, _key_of(self.existing(path), values[0])]
        self.existing(path)
        holder, shape = self.find(path[:-1]), schema.at(self.shape, path[:-1])
        if not path or (isinstance(holder, dict) and schema.at(self.shape, path).get("required")):
            raise Refused(f"{'.'.join(path) or 'stat_data'} is required")
        if isinstance(holder, list) and not shape.get("extensible"):
            raise Refused(f"{'.'.join(path[:-1])} is not extensible")
        del holder[int(path[-1]) if isinstance(holder, list) else path[-1]]

    def move(self, path: list[str], values: list[Any]) -> None:
        value, backup = self.existing(values[0]), copied(self.data)
        try:
            self.remove(values[0], [])
            self.insert(path[:-1], [*path[-1:], value])
        except Refused:
            self.root[""] = backup
            raise


def _with_read_only(new: Any, old: Any) -> Any:
    """Names that start with _ keep their values when the object around them is replaced."""
    if isinstance(new, dict) and isinstance(old, dict):
        for key, value in old.items():
            if key.startswith("_"):
                new[key] = value
            else:
                _with_read_only(new.get(key), value)
    return new


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _number(value: float, finish: Callable[[float], Any]) -> Any:
    try:
        return finish(value)
    except TavError as error:
        raise Refused(error.cause) from None


def _index(key: str | None) -> int:
    if not js.is_index((key or "").removeprefix("-")):
        raise Refused(f"{key} is no place in a list")
    return int(key or "")


def _key_of(holder: Any, which: Any) -> str:
    """A number is a position; anything else is a list's value, or an object's key."""
    if isinstance(holder, list) and not _is_number(which):
        if which not in holder:
            raise Refused(f"the list does not hold {_shown(which)}")
        return str(holder.index(which))
    if isinstance(holder, dict) and type(which) is int and 0 <= which < len(holder):
        return str(which) if str(which) in holder else js.ordered_keys(holder)[which]
    return js.string(which)


def _later(date: Any, millis: float) -> str:
    from tavkit.base.times import iso, parse_time

    try:
        return iso(
            parse_time(date if isinstance(date, str) else "") + timedelta(milliseconds=millis)
        )
    except (TavError, OverflowError):
        raise Refused("it is neither a number nor a date") from None


def _shown(value: Any) -> str:
    if value is _MISSING:
        return "undefined"
    return clip(value if isinstance(value, str) else jsonio.dumps(value).decode(), _LONGEST_NOTE)


def _noted(data: Json, notes: list[tuple[list[str], str]]) -> Json:
    """Put each `old->new (reason)` in the place of its value."""
    for path, note in notes:
        holder: Any = data
        for at, key in enumerate(path, 1):
            inner = note if at == len(path) else member(holder, key)
            inner = inner if at == len(path) or isinstance(inner, (dict, list)) else {}
            if isinstance(holder, dict):
                holder[key] = inner
            elif member(holder, key, _MISSING) is not _MISSING:
                holder[int(key)] = inner
            holder = inner
    return data
