"""The stage that decides what is sent: first the fixed prompts, then the chat and examples.

When the fixed prompts do not fit, what was paid for until then is the prompt, as in SillyTavern.
"""

from tavkit.base import javascript as js
from tavkit.prompt import examples, history, knowledge, preset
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
        self.closing: list[Block] = []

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
        self.closing = closing + prefill

    def blocks(self) -> list[Block]:
        middle = self.chat.index if self.chat else len(self.draft.slots)
        before: list[Block] = []
        after: list[Block] = []
        for index in sorted(self.placed.keys() - {middle}):
            (before if index < middle else after).extend(self.placed[index])
        before += self.unmarked
        after += self.closing
        for position, blocks in ((BEFORE, before), (AFTER, after)):
            for block in blocks:
                block.position = position
        return before + self.placed.get(middle, []) + after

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
        # It follows what is placed so far. Examples that come later may take that very place.
        self.placed[max(self.placed) + 1] = request

    def place_examples(self) -> None:
        slot = self.draft.slot(preset.EXAMPLES)
        if slot is None:
            examples.leave_out(self.draft, f"the preset has no {preset.EXAMPLES}")
            return
        self.budget.require()
        self.draft.omit("the examples take its place", *self.placed.get(slot.index, []))
        self.placed[slot.index] = examples.fit_examples(self.draft)
