"""What happens to a text on its way to becoming a floor. It happens once, and only here.

A step may change `scene.variables`, which are then stored with the floor. `scene.chat` ends
just before the text.
"""

from copy import deepcopy
from dataclasses import replace
from typing import Literal, NamedTuple

from tavkit.macros.engine import Macros
from tavkit.scene import Scene
from tavkit.scripts.runner import AI_OUTPUT, USER_INPUT, Scripts
from tavkit.templates import messages

Occasion = Literal["greeting", "typed", "edited", "generated"]


class _Steps(NamedTuple):
    is_edit: bool  # Only the scripts that are marked to run on edits.
    macros: bool


# As in SillyTavern, macros are expanded in what people wrote and not in what a model did.
_STEPS: dict[Occasion, _Steps] = {
    "greeting": _Steps(is_edit=False, macros=True),
    "typed": _Steps(is_edit=False, macros=True),
    "edited": _Steps(is_edit=True, macros=True),
    "generated": _Steps(is_edit=False, macros=False),
}
PLACEMENTS = {"user": USER_INPUT, "assistant": AI_OUTPUT}


def process(scene: Scene, role: str, text: str, occasion: Occasion, before: str = "") -> str:
    """`before` is the reply that the text continues."""
    text = scripted(scene, role, text, occasion)
    return messages.settle(
        scene, role, text, greeting=role == "assistant" and not scene.chat, before=before
    )


def as_sent(scene: Scene, texts: dict[int, str]) -> list[str]:
    """Texts of the chat, by their indexes, without what the scripts keep from the model."""
    trial, last = replace(scene, variables=deepcopy(scene.variables)), len(scene.chat) - 1
    passages = [
        (text, USER_INPUT if scene.chat[index].get("is_user") else AI_OUTPUT, last - index)
        for index, text in texts.items()
    ]
    return Scripts(Macros(trial)).apply_all(passages, is_prompt=True)


def scripted(scene: Scene, role: str, text: str, occasion: Occasion) -> str:
    """A text after the regex scripts and the macros."""
    steps, macros = _STEPS[occasion], Macros(scene)
    if role in PLACEMENTS:
        text = Scripts(macros).apply(text, PLACEMENTS[role], is_edit=steps.is_edit)
    return macros.expand(text, label=f"the {role}'s message") if steps.macros else text
