"""The stages that make blocks of the card, the lore, the author's note and the persona."""

from collections import defaultdict
from typing import Any

from tavkit.base import javascript as js
from tavkit.lore import placement
from tavkit.lore.scan import activate
from tavkit.macros.card import raw_field
from tavkit.prompt.blocks import ROLES, Block, Omission, by_steadiness, joined
from tavkit.prompt.draft import Draft

# Positions of the author's note, and of the persona.
AFTER_MAIN, IN_CHAT, BEFORE_MAIN = 0, 1, 2
IN_PROMPT, ABOVE_NOTE, BELOW_NOTE, AT_DEPTH = 0, 2, 3, 4
_CARD_NOTE_DEPTH = 4


def read_card(draft: Draft) -> None:
    for name, text in draft.generation.fields.items():
        steady = draft.steadiness.judge(raw_field(draft.scene, name))
        draft.card[name] = Block(f"card:{name}", "system", text, steady)


def scan_lore(draft: Draft) -> None:
    draft.lore = activate(draft.generation, explain=draft.explained, forced=draft.forced)
    for placed in draft.lore.placed:
        entry = placed.entry
        steady = draft.steadiness.judge(
            entry.content, entry.steady and entry.id not in draft.unsteady
        )
        block = Block(f"lore:{entry.book}#{entry.uid}", role_of(placed.role), placed.text, steady)
        block.depth = placed.depth if placed.position == placement.AT_DEPTH else None
        draft.lore_blocks[placed.position].append(block)
    for row in draft.lore.explanation or []:
        if row["reason"] == "budget":
            draft.omissions.append(Omission(f"lore:{row['book']}#{row['uid']}", row["why"]))


def open_outlets(draft: Draft) -> None:
    texts = defaultdict(list)
    for placed in draft.lore.at(placement.OUTLET):
        texts[placed.outlet].append(placed.text)
    draft.macros.outlets = {name: "\n".join(lines) for name, lines in texts.items()}


def gather_asides(draft: Draft) -> None:
    """Their order here is their order within a message."""
    draft.note = _note(draft)
    if draft.note and draft.scene.authors_note["note_position"] == IN_CHAT:
        draft.asides.append(draft.note.at(draft.scene.authors_note["note_depth"]))
    if draft.card["depth_prompt"].text:
        draft.asides.append(_card_note(draft))
    persona = draft.scene.persona
    if persona["description"] and persona["position"] == AT_DEPTH:
        steady = draft.steadiness.judge(persona["description"])
        block = Block("persona", role_of(persona["role"]), persona["description"], steady)
        draft.asides.append(block.at(persona["depth"]))
    spots = defaultdict(list)
    for block in draft.lore_blocks[placement.AT_DEPTH]:
        spots[block.depth, block.role].append(block)
    for (depth, _), blocks in spots.items():
        draft.asides += (block.at(depth) for block in by_steadiness(blocks))


def role_of(value: Any) -> str:
    """A role given by its name or its number."""
    if value in ROLES:
        return str(value)
    return ROLES[int(value)] if value in range(len(ROLES)) else "system"


def _note(draft: Draft) -> Block | None:
    """The author's note, if it is due, with the lore and the persona that go around it."""
    role = role_of(draft.scene.authors_note["note_role"])
    top, bottom = (draft.lore_blocks[at] for at in (placement.NOTE_TOP, placement.NOTE_BOTTOM))
    own = Block("note", role, draft.generation.note or draft.scene.authors_note["note_prompt"])
    persona = draft.scene.persona
    about = Block("persona", role, persona["description"])
    above, below = (
        [about] if about.text and persona["position"] == at else []
        for at in (ABOVE_NOTE, BELOW_NOTE)
    )
    if draft.generation.note is None:
        for block in (*above, *top, own, *bottom, *below):
            draft.omit("the author's note is not due on this turn", block)
        return None
    own.text = draft.generation.note
    note = joined([*above, *top, own, *bottom, *below])
    # The user rewrites the note as the story goes, so it is never steady.
    note.role, note.steady = role, draft.steadiness.judge(note.text, always_sent=False)
    return note if note.text else None


def _card_note(draft: Draft) -> Block:
    block = draft.card["depth_prompt"]
    given = draft.scene.card["data"]["extensions"]["depth_prompt"]
    block.role = role_of(given.get("role"))
    depth = given.get("depth")
    return block.at(_CARD_NOTE_DEPTH if depth is None else js.number(depth))
