"""A prompt in the making. Each stage reads what the stages before it left here."""

from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tavkit.base.jsonio import Json
from tavkit.lore.generation import Generation
from tavkit.lore.scan import Activation
from tavkit.prompt import preset, settings
from tavkit.prompt.blocks import Block, Omission, sources
from tavkit.prompt.budget import Budget
from tavkit.prompt.steadiness import Steadiness
from tavkit.scene import Scene
from tavkit.templates.entries import Survey
from tavkit.templates.settings import setting
from tavkit.templates.syntax import inert

if TYPE_CHECKING:
    from tavkit.prompt.scripted import Scripting


class Slot:
    """A place in the preset's order: its prompt's definition, and the blocks that fill it."""

    def __init__(self, index: int, name: str, prompt: Json, blocks: list[Block]) -> None:
        self.index, self.name, self.prompt, self.blocks = index, name, prompt, blocks
        self.role: str = prompt.get("role") or "system"
        position = prompt.get("injection_position")
        self.in_chat = position == 1 and position is not True
        self.filled = False  # A marker, whose text is not its own.


class Retry:
    """What the templates of one draft ask of the next."""

    def __init__(self) -> None:
        self.due = False
        self.rounds = 0  # Drafts that were thrown away.
        self.wanted: dict[tuple[str, str], bool] = {}  # Entries by book and slot: whether by force.
        self.held = 0  # Tokens by which the output outgrows the source.
        self.seed: int | None = None


class Draft:
    scripting: "Scripting | None" = None
    # Left by the stages, in this order.
    survey: Survey
    lore: Activation
    note: Block | None  # The author's note, its macros not yet run.
    switches: dict[str, bool]  # Whether each prompt in the preset's order is enabled.
    blocks: list[Block]  # What is sent, in order.
    messages: list[Json]
    params: Json

    def __init__(
        self, scene: Scene, retry: Retry, *, cached: bool, explained: bool, trial: bool
    ) -> None:
        self.cached, self.explained, self.trial = cached, explained, trial
        self.retry, self.whole_chat = retry, scene.chat
        self.forced: list[tuple[str, Any]] = []  # Entries that fire whatever their keys,
        self.unsteady: set[str] = set()  # and those that a decorator may change on any turn.
        self.preset = preset.with_defaults(scene.preset)
        self.settings = settings.with_defaults(scene.settings)
        self.generation = Generation(replace(scene, preset=self.preset))
        self.scene, self.macros = self.generation.scene, self.generation.macros
        if setting(scene, "templates"):
            self.macros.quoted = inert
        self.budget = Budget(scene.tokenizer, self.generation.context)
        self.steadiness = Steadiness(self.macros, judging=cached)
        self.card: dict[str, Block] = {}  # By the name of the field.
        self.lore_blocks: dict[int, list[Block]] = defaultdict(list)  # By World Info position.
        self.examples: list[list[Block]] = []
        self.asides: list[Block] = []  # What goes into the chat from outside the preset.
        self.slots: list[Slot] = []
        self._first_slots: dict[str, Slot] = {}  # An order may name a prompt twice.
        self.omissions: list[Omission] = []
        self.history_start = len(scene.chat)
        self.warning = ""

    def expanded(self, source: str, role: str, text: str, steady: bool = True) -> Block:
        """A block of a text with its macros run."""
        steady = self.steadiness.judge(text, steady)
        return Block(source, role, self.macros.expand(text, label=source), steady)

    def heading(self, key: str) -> Block:
        block = self.expanded(f"preset:{key}", "system", self.preset[key])
        block.heading = True
        return block

    def add_slot(self, name: str, prompt: Json, blocks: list[Block]) -> Slot:
        self.slots.append(slot := Slot(len(self.slots), name, prompt, blocks))
        self._first_slots.setdefault(name, slot)
        return slot

    def slot(self, name: str) -> Slot | None:
        return self._first_slots.get(name)

    def omit(self, reason: str, *blocks: Block) -> None:
        """Note why some blocks of one source are not sent."""
        if filled := tuple(block for block in blocks if block.text):
            self.omissions.append(Omission(sources(filled), reason, filled))
