"""Templates outside a prompt: a message as it is stored, a message as it is shown, and one text.

A card without scripts gets through here with one look at its books, and imports nothing more.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from tavkit.base import jsonio
from tavkit.base.jsonio import Json
from tavkit.scene import Scene
from tavkit.templates.entries import Survey


class Shown(NamedTuple):
    text: str
    variables: dict[str, Json]


def is_scripted(scene: Scene, survey: Survey, text: str = "") -> bool:
    has_state = any(map(scene.variables.get, ("initial", "message", "templates")))
    has_state |= "stat_data" in scene.variables["local"]
    has_signs = "<%" in text or "_variable::" in text or "<initvar>" in text.lower()
    return survey.on and bool(survey.entries or has_state or has_signs)


def settle(scene: Scene, role: str, text: str, *, greeting: bool = False, before: str = "") -> str:
    """Run a new message's scripts, once: its EJS, then its MVU commands. Gives the text to store.

    The scene's chat ends just before the message. `before` is the text that it continues.
    """
    if not is_scripted(scene, survey := Survey(scene), text):
        return text
    from tavkit.templates import message_scripts

    return message_scripts.settle(scene, survey, role, text, greeting, before)


def displayed(
    scene: Scene, text: str, index: int, *, markdown: Callable[[str], str] | None = None
) -> str:
    """A stored message as it is shown, before display regex scripts. It changes nothing."""
    if not is_scripted(scene, survey := Survey(scene), text):
        return text
    from tavkit.templates import message_scripts

    return message_scripts.displayed(_trial(scene), survey, text, index, markdown)


def greeting(scene: Scene, text: str, *, markdown: Callable[[str], str] | None = None) -> Shown:
    """A greeting as a new chat would show it, with that chat's variables. It changes nothing."""
    trial = _trial(replace(scene, chat=[]))
    text = settle(trial, "assistant", text, greeting=True)
    trial.chat = [{"name": scene.card["data"]["name"], "is_user": False, "mes": text}]
    trial.variables.setdefault("message", {})
    shown = displayed(trial, text, 0, markdown=markdown)
    trial.variables.pop("templates", None)
    return Shown(shown, trial.variables)


def render(scene: Scene, text: str) -> str:
    """A text as a prompt would have it: macros, then EJS."""
    from tavkit.templates import message_scripts

    return message_scripts.render(scene, Survey(scene), text)


def _trial(scene: Scene) -> Scene:
    return replace(scene, variables=jsonio.loads(jsonio.dumps(scene.variables)))
