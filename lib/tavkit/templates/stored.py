"""All that templates keep is in the scene's variables, so a story stores it with each floor.

Beside `global` and `local` there are `initial`, `message` (as of the newest message) and
`templates`, which holds what outlasts a turn: definitions, injections, regexes, queued entries.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from tavkit.base import jsonio, limits, shapes
from tavkit.base.errors import TavError, naming
from tavkit.base.jsonio import Json
from tavkit.base.limits import MB
from tavkit.scene import Scene

KEPT = "templates"
SCOPES = ("global", "initial", "local", "message")

_KEPT_SHAPE = {
    "started": [str],
    "preloaded": bool,
    "queued": [{"book": str, "slot": str, "force": bool}],
    "injections": [{"key": str, "text": str, "turns": int}],
    "regexes": [{"turns": int}],
    "definitions": dict,
}


def kept(scene: Scene) -> Json:
    """The `templates` scope, checked. To change it, use `keep`."""
    shapes.check(scene.variables, dict.fromkeys(SCOPES, dict) | {KEPT: _KEPT_SHAPE}, "variables")
    return shapes.without_nulls(scene.variables.get(KEPT) or {})


def keep(scene: Scene, name: str, value: Any) -> None:
    """Set a part of the `templates` scope. Nothing empty is kept."""
    scope = {key: item for key, item in (kept(scene) | {name: value}).items() if item}
    scene.variables[KEPT] = scope
    if not scope:
        del scene.variables[KEPT]


def variables_of(message: Json) -> Json | None:
    """What a message of a SillyTavern chat holds for its current swipe."""
    swipes, swipe = message.get("variables"), message.get("swipe_id") or 0
    if isinstance(swipes, list):
        swipes = {str(number): held for number, held in enumerate(swipes)}
    held = swipes.get(str(swipe)) if isinstance(swipes, dict) else None
    return held if held and isinstance(held, dict) else None


def message_variables(scene: Scene, index: int) -> Json:
    """The `message` scope as of an earlier message."""
    if read := getattr(scene.chat, "message_variables", None):
        return dict(read(index))
    earlier = (variables_of(scene.chat[at]) for at in range(index, -1, -1))
    return next(filter(None, earlier), {})


def check_limits(scene: Scene) -> None:
    """What is stored must read back, also from within a scene record or a chat."""
    data = jsonio.dumps([[scene.variables]])
    with naming(place="the variables"):
        if len(data) > limits.VARIABLES_BYTES:
            raise TavError(f"would be larger than {limits.VARIABLES_BYTES // MB} MB")
        jsonio.loads(data)


def trial(scene: Scene) -> Scene:
    """The scene with variables of its own, for work that must change nothing."""
    return replace(scene, variables=jsonio.copied(scene.variables))


def restore(scene: Scene, snapshot: bytes) -> None:
    scene.variables.clear()
    scene.variables.update(jsonio.loads(snapshot))


@contextmanager
def all_or_nothing(scene: Scene) -> Iterator[bytes]:
    """Work that fails leaves the variables as they were."""
    snapshot = jsonio.dumps(scene.variables)
    try:
        yield snapshot
    except BaseException:
        restore(scene, snapshot)
        raise
