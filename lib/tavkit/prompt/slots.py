"""The stage that fills the preset's order with text.

Macros have effects, so it matters that they run here in SillyTavern's order, and as often as there.
"""

from collections.abc import Iterator

from tavkit.base import javascript as js
from tavkit.base.jsonio import Json
from tavkit.lore import placement
from tavkit.prompt import preset
from tavkit.prompt.blocks import Block, by_steadiness
from tavkit.prompt.draft import Draft
from tavkit.prompt.sources import IN_PROMPT

# A prompt of the preset, and the card field that replaces it.
_OVERRIDES = {"main": "system", "jailbreak": "jailbreak"}


def fill_slots(draft: Draft) -> None:
    fillings = dict(_fillings(draft))
    prompts, order = preset.definitions(draft.preset), preset.order(draft.preset)
    draft.switches = {
        item.get("identifier") or "": bool(item.get("enabled")) for item in order[::-1]
    }
    for item in order:
        if prompt := prompts.get(item.get("identifier") or ""):
            _add_prompt(draft, prompt, bool(item.get("enabled")))
    for name, blocks in fillings.items():
        _fill_marker(draft, name, blocks)
    for name, field in _OVERRIDES.items():
        _override(draft, name, draft.card[field])
    for prompt in draft.preset["prompts"]:
        if prompt.get("identifier") not in draft.switches:
            draft.omit("it is not in the preset's order", _own_text(prompt))


def _own_text(prompt: Json) -> Block:
    name = prompt.get("identifier")
    label = name if name in preset.BUILT_IN else prompt.get("name") or name
    return Block(f"preset:{label}", prompt.get("role") or "system", prompt.get("content") or "")


def _add_prompt(draft: Draft, prompt: Json, enabled: bool) -> None:
    name, own = prompt["identifier"], _own_text(prompt)
    triggers = prompt.get("injection_trigger")
    triggered = not isinstance(triggers, list) or not triggers or draft.scene.type in triggers
    if enabled and triggered:
        draft.add_slot(name, prompt, [draft.expanded(own.source, own.role, own.text)])
        return
    draft.omit(f"its triggers leave out {draft.scene.type}" if enabled else "it is disabled", own)
    if name == "main":  # Its place is kept, for the author's note.
        draft.add_slot(name, prompt, [Block(own.source, own.role, "")])


def _fillings(draft: Draft) -> Iterator[tuple[str, list[Block]]]:
    """What goes at each marker. The formats run before any prompt of the preset does."""
    scenario = _formatted(draft, "scenario")
    personality = _formatted(draft, "personality")
    nudge, impersonation = (
        draft.expanded(f"preset:{key}", "system", draft.preset[key], steady=False)
        for key in ("group_nudge_prompt", "impersonation_prompt")
    )
    yield "worldInfoBefore", _lore(draft, placement.BEFORE)
    yield "worldInfoAfter", _lore(draft, placement.AFTER)
    yield "charDescription", [draft.card["description"]]
    yield "charPersonality", [personality]
    yield "scenario", [scenario]
    yield "impersonate", [impersonation]
    yield "quietPrompt", [Block("quiet_prompt", "system", draft.generation.quiet_prompt, False)]
    yield "groupNudge", [nudge]
    yield "bias", [Block("bias", "assistant", draft.generation.bias, False)]
    if note := draft.note:
        yield "authorsNote", [Block(note.source, note.role, note.text, note.steady)]
    persona = draft.scene.persona
    if persona["description"] and persona["position"] == IN_PROMPT:
        steady = draft.card["persona"].steady
        yield "personaDescription", [Block("persona", "system", persona["description"], steady)]


def _formatted(draft: Draft, field: str) -> Block:
    block, layout = draft.card[field], draft.preset[f"{field}_format"]
    return draft.expanded(block.source, block.role, layout) if block.text and layout else block


def _lore(draft: Draft, position: int) -> list[Block]:
    layout = draft.preset["wi_format"]
    blocks = by_steadiness(draft.lore_blocks[position])
    for block in blocks:
        block.role = "system"
        if js.trim(layout):
            block.text = layout.replace("{0}", block.text)
            block.steady &= draft.steadiness.judge(layout)
    return blocks or [Block("lore", "system", "")]


def _fill_marker(draft: Draft, name: str, blocks: list[Block]) -> None:
    """A marker that the order lacks, or that its triggers left out, goes at the very end."""
    slot = draft.slot(name) or draft.add_slot(name, {}, [])
    slot.blocks, slot.filled = blocks, True
    for block in blocks:
        block.role = slot.prompt.get("role") or block.role
        block.text = draft.macros.expand(block.text, label=block.source)


def _override(draft: Draft, name: str, block: Block) -> None:
    slot = draft.slot(name)
    if not block.text:
        return
    if slot is None or not draft.switches[name]:
        draft.omit(f"the preset's {name} prompt, which it would replace, is off", block)
    elif slot.prompt.get("forbid_overrides") is True:
        draft.omit(f"the preset's {name} prompt forbids overrides", block)
    else:
        [original] = slot.blocks
        if "original" in block.text.lower():
            block.steady &= original.steady
        else:
            draft.omit("the card replaces it", original)
        block.role = original.role
        block.text = draft.macros.expand(block.text, label=block.source, original=original.text)
        slot.blocks = [block]
