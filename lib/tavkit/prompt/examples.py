"""Example dialogues come from the card and from lore, and are sent whole or not at all."""

from collections.abc import Iterator

from tavkit.base import javascript as js
from tavkit.lore import placement
from tavkit.macros.card import example_blocks
from tavkit.prompt.blocks import NO_ROOM, Block
from tavkit.prompt.draft import Draft
from tavkit.prompt.preset import CHAT


def read_examples(draft: Draft) -> None:
    own = draft.card["mes_examples"]
    draft.examples = list(_dialogues(draft, own, own.text))
    for position in (placement.EXAMPLES_TOP, placement.EXAMPLES_BOTTOM):
        for entry in draft.lore_blocks[position]:
            text = draft.macros.expand_field(entry.text, label=entry.source)
            at = 0 if position == placement.EXAMPLES_TOP else len(draft.examples)
            draft.examples[at:at] = _dialogues(draft, entry, text)
    if draft.settings["strip_examples"]:
        leave_out(draft, "strip_examples is on")


def fit_examples(draft: Draft) -> list[Block]:
    """The dialogues up to the first that does not fit, each under its heading."""
    if not draft.examples:
        return []
    heading = draft.heading("new_example_chat_prompt")
    headed = [[_copy_for(dialogue, heading), *dialogue] for dialogue in draft.examples]
    kept: list[list[Block]] = []
    for blocks in [] if _all_give_way(draft, headed) else headed:
        if not draft.budget.fits(*blocks):
            break
        draft.budget.spend(*blocks)
        kept.append(blocks)
    leave_out(draft, NO_ROOM, first=len(kept))
    return [block for blocks in kept for block in blocks if block.text]


def leave_out(draft: Draft, reason: str, first: int = 0) -> None:
    for dialogue in draft.examples[first:]:
        draft.omit(reason, *dialogue)
    del draft.examples[first:]


def _dialogues(draft: Draft, origin: Block, text: str) -> Iterator[list[Block]]:
    """A line that opens with the other speaker's name starts a message. Other lines join one."""
    openings = {
        "example_user": f"{draft.scene.persona['name']}:",
        "example_assistant": f"{draft.scene.card['data']['name']}:",
    }
    for example in example_blocks(text):
        dialogue: list[Block] = []
        lead_in = ""  # Lines before anyone speaks go to the first who does.
        for line in example.split("\n")[1:]:
            speaker = next((name for name in openings if line.startswith(openings[name])), "")
            if speaker and not (dialogue and dialogue[-1].name == speaker):
                dialogue.append(Block(origin.source, "system", lead_in + line, origin.steady))
                dialogue[-1].name, lead_in = speaker, ""
            elif dialogue:
                dialogue[-1].text += "\n" + line
            else:
                lead_in += line + "\n"
        for block in dialogue:
            block.text = js.trim(block.text.replace(openings[block.name], "", 1))
        yield dialogue


def _copy_for(dialogue: list[Block], heading: Block) -> Block:
    steady = heading.steady and all(block.steady for block in dialogue)
    block = Block(heading.source, heading.role, heading.text, steady)
    block.heading = True
    return block


def _all_give_way(draft: Draft, examples: list[list[Block]]) -> bool:
    """In the cache layout they leave on one turn, since each that leaves ends the prefix."""
    if not draft.cached or draft.settings["pin_examples"]:
        return False
    if draft.slot(CHAT) and draft.history_start:
        return True
    return not draft.budget.fits(*(block for blocks in examples for block in blocks))
