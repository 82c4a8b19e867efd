"""From a scene to a chat request, by way of named stages that each work on the draft."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

from tavkit.base import limits
from tavkit.base.errors import Finding, TavError, ignore
from tavkit.base.jsonio import Json
from tavkit.prompt import (
    cache,
    echoes,
    examples,
    explain,
    fitting,
    outgoing,
    preset,
    slots,
    sources,
    templating,
)
from tavkit.prompt.draft import Draft, Retry
from tavkit.scene import Scene
from tavkit.templates import stored

LAYOUTS = ("tavern", "cache")

STAGES: dict[str, Callable[[Draft], None]] = {
    "card": sources.read_card,
    "decorators": templating.prepare,
    "lore": sources.scan_lore,
    "examples": examples.read_examples,
    "outlets": sources.open_outlets,
    "asides": sources.gather_asides,
    "story string": echoes.story_string,
    "preset": slots.fill_slots,
    "fit": fitting.fit,
    "layout": cache.arrange,
    "messages": outgoing.write_messages,
    "templates": templating.render,
    "itemization": echoes.itemization,
    "params": outgoing.write_params,
}


class Prompt(NamedTuple):
    messages: list[Json]
    params: Json
    variables: dict[str, Json]
    timers: Json  # The lore's, for the next turn's scene.
    history_start: int  # The scene's chat before this index is out of the context.
    warning: str  # Empty unless the fixed prompts do not fit.
    explanation: Json | None

    def to_json(self) -> Json:
        record = {"messages": self.messages, "params": self.params, "variables": self.variables}
        extras = {"timers": self.timers, "warning": self.warning, "explain": self.explanation}
        return record | {key: value for key, value in extras.items() if value}


def build_prompt(scene: Scene, *, layout: str | None = None, explained: bool = False) -> Prompt:
    """Run every stage. Macros change the scene's variables. Its record may name the layout."""
    draft = _drafted(scene, layout, explained=explained)
    if draft.warning:
        hint = "Raise openai_max_context in the preset, or set max_context"
        scene.report(Finding("context-overflow", f"{draft.warning}. {hint}"))
    elif draft.slot(preset.CHAT) and _is_chat_left_out(draft):
        draft.history_start = len(scene.chat)
        scene.report(Finding("no-history", "not even the newest message fits in the context"))
    return Prompt(
        draft.messages,
        draft.params,
        scene.variables,
        draft.lore.timers,
        min(draft.history_start, len(scene.chat)),  # A preset may have added a message.
        draft.warning,
        explain.explain(draft) if explained else None,
    )


def context_start(scene: Scene, *, layout: str | None = None) -> int:
    """Where the history would start if memories used all of their budget. Changes nothing."""
    trial = replace(scene, variables=deepcopy(scene.variables), report=ignore)
    return _drafted(trial, layout, trial=True, last="fit").history_start


def _is_chat_left_out(draft: Draft) -> bool:
    return bool(draft.history_start) and all(block.index is None for block in draft.blocks)


def _drafted(
    scene: Scene,
    layout: str | None,
    *,
    explained: bool = False,
    trial: bool = False,
    last: str = "",
) -> Draft:
    layout = layout or scene.record.get("layout") or LAYOUTS[0]
    if layout not in LAYOUTS:
        raise TavError(f"the layout must be {' or '.join(LAYOUTS)}, not {layout!r}")
    retry, modes = Retry(), {"cached": layout == "cache", "explained": explained, "trial": trial}
    with stored.all_or_nothing(scene) as start:
        draft = _staged(Draft(scene, retry, **modes), last)
        while retry.due and retry.rounds + 1 < limits.PROMPT_ROUNDS:
            retry.rounds += 1
            stored.restore(scene, start)
            draft = _staged(Draft(replace(scene, report=ignore), retry, **modes), last)
    if retry.due:
        message = (
            f"after {limits.PROMPT_ROUNDS} rounds, templates still asked for more entries or room"
        )
        scene.report(Finding("template-rounds", message))
    return draft


def _staged(draft: Draft, last: str) -> Draft:
    try:
        for name, stage in STAGES.items():
            stage(draft)
            if name == last:
                break
    finally:
        if draft.scripting:
            draft.scripting.runner.close()
    return draft
