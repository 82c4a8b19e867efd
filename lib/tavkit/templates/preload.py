"""ST-Prompt-Template dry-runs a chat's texts when it opens, and their definitions then stay.

Here no page stays open, so each sandbox dry-runs the texts that can leave something behind.
"""

import re
from collections.abc import Iterator

from tavkit.macros import card
from tavkit.scene import Scene
from tavkit.templates.entries import Source, every_entry, in_order

_LASTING = r"\b(?:define|setVariableSchema)\s*\(|\bdryRun\b"
_FIELDS = ("system", "description", "personality", "scenario", "depth_prompt", "jailbreak")


def sources(scene: Scene) -> Iterator[Source]:
    for name in _FIELDS:
        if _lasts(text := card.raw_field(scene, name)):
            yield Source(f"card:{name}", text)
    chosen = []
    for scripted in every_entry(scene, "<%"):
        decorators = scripted.decorators.keys()
        asked = decorators & {"@@preload", "@@only_preload"}
        live = not scripted.entry.disabled or asked or "@@always_enabled" in decorators
        if live and "@@dont_preload" not in decorators and (asked or _lasts(scripted.body)):
            chosen.append(scripted)
    for scripted in in_order(chosen):
        label, text, line = scripted.source
        test = scripted.test
        yield Source(label, f"<% if (!({test})) return %>{text}" if test else text, line)


def _lasts(text: str) -> bool:
    named = "define" in text or "setVariableSchema" in text or "dryRun" in text
    return named and "<%" in text and bool(re.search(_LASTING, text))
