"""SillyTavern runs the macros of some texts again, for uses of its own that send nothing.

These stages do the same and throw the text away, so that variables count as high as they do there.
"""

from tavkit.base import javascript as js
from tavkit.lore import placement
from tavkit.prompt.draft import Draft
from tavkit.prompt.sources import AFTER_MAIN, AT_DEPTH, BEFORE_MAIN, IN_PROMPT


def story_string(draft: Draft) -> None:
    """It drafts the start of a Text Completion prompt before every request."""
    card, lore = draft.card, draft.lore_blocks
    beside_main = draft.scene.authors_note["note_position"] in (AFTER_MAIN, BEFORE_MAIN)
    blocks = [draft.note] if draft.note and beside_main else []
    blocks += [card["system"], *lore[placement.BEFORE], card["description"], card["personality"]]
    blocks += [card["scenario"], *lore[placement.AFTER]]
    blocks += [card["persona"]] if draft.scene.persona["position"] == IN_PROMPT else []
    for block in blocks:
        draft.macros.expand(block.text, label=block.source)


def itemization(draft: Draft) -> None:
    """Once the prompt is made, it lists the injections for its prompt viewer."""
    persona = draft.scene.persona
    texts = [draft.card["depth_prompt"].text, draft.note.text if draft.note else ""]
    texts += (block.text for block in draft.lore_blocks[placement.AT_DEPTH])
    texts += draft.macros.outlets.values()
    texts += [persona["description"]] if persona["position"] == AT_DEPTH else []
    draft.macros.expand("\n".join(filter(None, map(js.trim, texts))), label="the injections")
