"""The two stages for scripted cards. A scene without scripts costs them a glance, and no import."""

from typing import TYPE_CHECKING

from tavkit.prompt.draft import Draft
from tavkit.prompt.steadiness import has_templates
from tavkit.templates.entries import Survey

if TYPE_CHECKING:
    from tavkit.prompt.scripted import Scripting


def prepare(draft: Draft) -> None:
    """Before the lore scan: first values, and the decorators that decide what it may find."""
    survey = draft.survey = Survey(draft.scene)
    state = survey.on and draft.scene.variables.get("templates")
    if survey.entries or state or draft.retry.rounds:
        _scripting(draft).prepare_books()


def render(draft: Draft) -> None:
    """After the messages are merged, as in ST-Prompt-Template: one message is one template."""
    texts = [message["content"] for message in draft.messages]
    if draft.scripting or (draft.survey.on and has_templates("".join(texts))):
        _scripting(draft).render()


def _scripting(draft: Draft) -> "Scripting":
    from tavkit.prompt.scripted import Scripting

    draft.scripting = draft.scripting or Scripting(draft)
    return draft.scripting
