"""Templates outside a prompt: a message as it is stored, a message as it is shown, and one text.

A card without scripts gets through here with one look at its books, and imports nothing more.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from tavkit.base.jsonio import Json
from tavkit.macros.engine import Macros
from tavkit.scene import Scene
from tavkit.scripts.runner import AI_OUTPUT, Scripts
from tavkit.templates import stored
from tavkit.templates.entries import Survey

# MVU puts this after each reply, and a card's display regex makes a status bar of it.
STATUS_BAR = "<StatusPlaceHolderImpl/>"
UPDATE_TAG = "<updatevariable>"

_SIGNS = ("<%", "_variable::", "<initvar>", UPDATE_TAG)


class Greeting(NamedTuple):
    stored: str
    shown: str
    variables: dict[str, Json]


def _is_scripted(scene: Scene, survey: Survey, text: str = "") -> bool:
    has_state = any(map(scene.variables.get, ("initial", "message", "templates")))
    has_state |= "stat_data" in scene.variables["local"]
    has_signs = any(sign in text.lower() for sign in _SIGNS)
    return survey.on and bool(survey.entries or has_state or has_signs)


def settle(scene: Scene, role: str, text: str, *, greeting: bool = False, before: str = "") -> str:
    """Run a new message's scripts, once: its EJS, then its MVU commands. Gives the text to store.

    The scene's chat ends just before the message. `before` is the text that it continues.
    """
    if not _is_scripted(scene, survey := Survey(scene), text):
        return text
    from tavkit.templates import message_scripts

    return message_scripts.settle(scene, survey, role, text, greeting, before)


def displayed(
    scene: Scene, text: str, index: int, *, markdown: Callable[[str], str] | None = None
) -> str:
    """A stored message as it is shown, before display regex scripts. It changes nothing."""
    if not _is_scripted(scene, survey := Survey(scene), text):
        return text
    from tavkit.templates import message_scripts

    return message_scripts.displayed(stored.trial(scene), survey, text, index, markdown)


def shown(
    scene: Scene,
    text: str,
    index: int,
    placement: int | None,
    *,
    markdown: Callable[[str], str] | None = None,
) -> str:
    """`displayed`, then the display regex scripts of a placement, then the templates they bring."""
    text = displayed(scene, text, index, markdown=markdown)
    if placement is not None:
        # Tags that the message still holds are text, and cannot be told from a script's.
        runs_tags, depth = "<%" not in text, max(0, len(scene.chat) - 1 - index)
        text = Scripts(Macros(scene)).apply(text, placement, depth=depth, is_markdown=True)
        if ("<%" in text or "_variable::" in text) and (survey := Survey(scene)).on:
            from tavkit.templates import message_scripts

            text = message_scripts.completed(stored.trial(scene), survey, text, index, runs_tags)
    return text.replace(STATUS_BAR, "")


def greeting(scene: Scene, text: str, *, markdown: Callable[[str], str] | None = None) -> Greeting:
    """A greeting as a new chat would show it, with that chat's variables. It changes nothing."""
    trial = stored.trial(replace(scene, chat=[]))
    text = settle(trial, "assistant", text, greeting=True)
    trial.chat = [{"name": scene.card["data"]["name"], "is_user": False, "mes": text}]
    trial.variables.setdefault("message", {})
    seen = shown(trial, text, 0, AI_OUTPUT, markdown=markdown)
    trial.variables.pop("templates", None)
    return Greeting(text, seen, trial.variables)


def render(scene: Scene, text: str) -> str:
    """A text as a prompt would have it: macros, then EJS."""
    if not (survey := Survey(scene)).on:
        return Macros(scene).expand(text, label="the text")
    from tavkit.templates import message_scripts

    return message_scripts.render(scene, survey, text)
