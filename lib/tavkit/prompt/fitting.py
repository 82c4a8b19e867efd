"""The stage that decides what is sent: first the fixed prompts, then the chat and examples.

When the fixed prompts do not fit, what was paid for until then is the prompt, as in SillyTavern.
"""

from tavkit.base import javascript as js
from tavkit.prompt import history, knowledge, preset
from tavkit.prompt.blocks import AFTER, BEFORE, Block
from tavkit.prompt.budget import Overflow
from tavkit.prompt.draft import Draft, Slot
from tavkit.prompt.injections import injections
from tavkit.prompt.sources import AFTER_MAIN, BEFORE_MAIN

# The order of payment, which is not the order of sending.
_FIRST = (
    "worldInfoBefore",
    "main",
    "worldInfoAfter",
    "charDescription",
    "charPersonality",
    "scenario",
    "personaDescription",
)
_SECOND = ("nsfw", "jailbreak")
_KNOWLEDGE = {preset.WORLD: knowledge.world, preset.MEMORIES: knowledge.memories}


def fit(draft: Draft) -> None:
    fitting = _Fitting(draft)
    try:
        fitting.run()
    except Overflow:
        draft.warning = (
            f"the fixed prompts need more than the {draft.budget.limit} tokens that the context"
            " leaves them, so the chat is not sent"
        )
    draft.blocks = fitting.blocks()


class _Fitting:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.budget = draft, draft.budget
        self.chat = draft.slot(preset.CHAT)
        self.placed: dict[int, list[Block]] = {}  # By their slots' indexes.
        self.unmarked: list[Block] = []  # Knowledge that has no marker.

    def run(self) -> None:
        draft = self.draft
        for name in _FIRST:
            self.place(name)
        closing = self.text_of("impersonate") if draft.scene.type == "impersonate" else []
        closing += self.text_of("quietPrompt")
        self.budget.spend(*closing)
        for name in self.later_names():
            self.place(name)
        self.place_note()
        self.budget.spend(*(prefill := history.prefill(draft)))
        self.place_knowledge()
        injected = injections(draft)
        if draft.settings["pin_examples"]:
            self.place_examples()
            self.place_history(injected)
        else:
            self.place_history(injected)
            self.place_examples()
        self.budget.require()
        self.append(closing + prefill)

    def blocks(self) -> list[Block]:
        middle = self.chat.index if self.chat else len(self.draft.slots)
        for index in self.placed.keys() - {middle}:
            for block in self.placed[index]:
                block.position = BEFORE if index < middle else AFTER
        for block in self.unmarked:
            block.position = BEFORE
        self.placed[middle] = self.unmarked + self.placed.get(middle, [])
        return [block for index in sorted(self.placed) for block in self.placed[index]]

    def text_of(self, name: str) -> list[Block]:
        slot = self.draft.slot(name)
        return [block for block in slot.blocks if block.text] if slot else []

    def later_names(self) -> list[str]:
        names = list(_SECOND)
        for slot in self.draft.slots:
            if slot.filled or slot.in_chat:
                continue
            if slot.prompt.get("system_prompt") is False:
                names.append(slot.name)
            elif slot.name not in preset.BUILT_IN:
                self.draft.omit("its system_prompt is not false", *slot.blocks)
        bias = ["bias"] if js.trim(self.draft.generation.bias) else []
        return [*names, "enhanceDefinitions", *bias]

    def place(self, name: str) -> None:
        slot = self.draft.slot(name)
        if slot is None or slot.in_chat:
            return
        if name != "main" and self.draft.switches.get(name) is False:
            self.draft.omit(f"the preset's {name} is disabled", *slot.blocks)
            return
        self.require(*slot.blocks)
        self.placed[slot.index] = list(slot.blocks)

    def require(self, *blocks: Block) -> None:
        if not self.budget.fits(*blocks):
            self.draft.omit("it does not fit, and nothing after it is tried", *blocks)
        self.budget.require(*blocks)

    def append(self, blocks: list[Block]) -> None:
        """Put blocks after all that is placed so far."""
        if blocks:
            self.placed[max(self.placed, default=-1) + 1] = blocks

    def place_note(self) -> None:
        position, main = self.draft.scene.authors_note["note_position"], self.draft.slot("main")
        if position not in (BEFORE_MAIN, AFTER_MAIN):
            return
        note = self.text_of("authorsNote")
        if main is None:
            self.draft.omit("it goes beside the main prompt, which the order lacks", *note)
            return
        if main.in_chat:
            for block in note:
                block.role = main.role
        else:
            self.require(*note)
        beside = main.blocks if main.in_chat else self.placed[main.index]
        at = 0 if position == BEFORE_MAIN else len(beside)
        beside[at:at] = note

    def place_knowledge(self) -> None:
        for name, make in _KNOWLEDGE.items():
            slot, blocks = self.draft.slot(name), make(self.draft)
            if slot is None and name in self.draft.switches:
                self.draft.omit(f"the preset's {name} is off", *blocks)
            elif slot is None:
                self.budget.spend(*blocks)
                self.unmarked += blocks
            elif blocks:
                self.place_at_marker(slot, blocks)

    def place_at_marker(self, slot: Slot, blocks: list[Block]) -> None:
        for block in blocks:
            block.role = slot.role
        if slot.in_chat:
            slot.blocks, slot.filled = slot.blocks + blocks, True
        else:
            self.budget.spend(*blocks)
            self.placed.setdefault(slot.index, []).extend(blocks)

    def place_history(self, injected: list[Block]) -> None:
        if self.chat is None:
            history.leave_out(self.draft, injected)
            return
        self.budget.require()
        self.placed[self.chat.index], request = history.fit_history(self.draft, injected)
        self.append(request)

    def place_examples(self) -> None:
        draft, slot = self.draft, self.draft.slot(preset.EXAMPLES)
        waiting = draft.examples
        if slot:
            self.budget.require()
            draft.omit("the examples' marker takes its place", *self.placed.get(slot.index, []))
            self.placed[slot.index] = []
        if slot and waiting:
            heading = draft.heading("new_example_chat_prompt")
            headed = [[_copy(heading, dialogue), *dialogue] for dialogue in waiting]
            for blocks in headed if self.may_send(headed) else []:
                if not self.budget.fits(*blocks):
                    break
                self.budget.spend(*blocks)
                self.placed[slot.index] += (block for block in blocks if block.text)
                waiting = waiting[1:]
        for dialogue in waiting:
            draft.omit(
                history.NO_ROOM if slot else f"the preset has no {preset.EXAMPLES}", *dialogue
            )

    def may_send(self, examples: list[list[Block]]) -> bool:
        """In the cache layout, examples that give way to the chat all leave on one turn."""
        if not self.draft.cached or self.draft.settings["pin_examples"]:
            return True
        whole_chat = self.chat is None or self.draft.history_start == 0
        return whole_chat and self.budget.fits(*(block for one in examples for block in one))


def _copy(heading: Block, dialogue: list[Block]) -> Block:
    steady = heading.steady and all(block.steady for block in dialogue)
    block = Block(heading.source, heading.role, heading.text, steady)
    block.heading = True
    return block
