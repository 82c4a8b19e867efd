"""A session in a page: how it opened, how it ended, and with what tools. Masked, then clipped."""

from collections import deque
from typing import NamedTuple

from tavkit.base.jsonio import Json
from tavkit.base.text import clip, one_line
from tavkit.masking import Mask, mask_and_clip
from tavkit.sessions.transcript import Transcript


class Mode(NamedTuple):
    """How many messages of each sort a digest keeps, and how many characters of each."""

    first_prompts: int
    last_prompts: int
    conclusions: int
    prompt_width: int
    conclusion_width: int
    text_width: int


MODES = {"full": Mode(5, 3, 3, 400, 600, 6000), "brief": Mode(1, 0, 1, 120, 160, 400)}

Said = tuple[int, str]  # A message's place in its session, and its text.


class Gist:
    """What a digest keeps of a transcript, less the first `after` messages and their turns."""

    def __init__(self, transcript: Transcript, mode: Mode, after: int = 0) -> None:
        self.mode, self.after = mode, after
        self.messages = self.prompts = 0
        self.first_prompts: list[Said] = []
        self.last_prompts: deque[Said] = deque(maxlen=mode.last_prompts)
        self.conclusions: deque[Said] = deque(maxlen=mode.conclusions)
        answered_turn, earlier_turns, earlier_tools = None, 0, {}
        for self.messages, message in enumerate(transcript.messages(), 1):
            said = self.messages, message.text
            if self.messages <= after:
                earlier_turns, earlier_tools = transcript.turns, dict(transcript.tools)
            elif message.speaker == "user":
                self.prompts += 1
                first = self.prompts <= mode.first_prompts
                (self.first_prompts if first else self.last_prompts).append(said)
            elif answered_turn == transcript.turns:
                self.conclusions[-1] = said  # A turn's conclusion is its last message.
            else:
                answered_turn = transcript.turns
                self.conclusions.append(said)
        self.turns = transcript.turns - earlier_turns
        self.tools = {
            name: count - earlier_tools.get(name, 0)
            for name, count in transcript.tools.items()
            if count > earlier_tools.get(name, 0)
        }

    def digest(self, about: Json, hide: Mask) -> Json:
        """The record, given the fields that tell which session it is."""

        def shown(messages: list[Said], width: int) -> dict[int, str]:
            return {place: mask_and_clip(text, width, hide) for place, text in messages}

        mode = self.mode
        prompts = shown([*self.first_prompts, *self.last_prompts], mode.prompt_width)
        conclusions = shown(list(self.conclusions), mode.conclusion_width)
        lines = {place: f"User: {text}" for place, text in prompts.items()}
        lines |= {place: f"Assistant: {text}" for place, text in conclusions.items()}
        tools = ", ".join(f"{name} ×{count}" for name, count in self.tools.items())
        text = [self._heading(about, len(prompts)), *(lines[place] for place in sorted(lines))]
        return about | {
            "turns": self.turns,
            "user_messages": list(prompts.values())[: mode.first_prompts],
            "assistant_conclusions": list(conclusions.values()),
            "tools": self.tools,
            "text": clip("\n".join(text) + f"\nTools: {tools}" * bool(tools), mode.text_width),
        }

    def _heading(self, about: Json, prompts_shown: int) -> str:
        facts = [about["ended_at"][:10], f"{self.turns} turn" + "s" * (self.turns != 1)]
        if self.after:
            facts.append("continued")
        if prompts_shown < self.prompts:
            facts.append(f"{prompts_shown} of {self.prompts} prompts")
        title = one_line(about["title"] or "Untitled", self.mode.prompt_width // 3)
        return f"# {title} ({', '.join(facts)})"
