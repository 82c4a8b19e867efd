"""Runs a scene's regex scripts over texts: each text through each script, in order.

Matching goes to the engine for all texts at once. A text whose next step could depend on a variable
is set aside and finished in its turn, so the result is that of doing one text after another.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

from tavkit.base import javascript as js
from tavkit.base.errors import Finding, naming
from tavkit.base.jsonio import Json
from tavkit.macros.budget import STEP, Budget
from tavkit.macros.card import dig
from tavkit.macros.engine import Macros
from tavkit.scene import Scene
from tavkit.scripts.regexes import Regex, Split, errors, first_splits
from tavkit.scripts.script import Script

USER_INPUT, AI_OUTPUT, SLASH_COMMAND, WORLD_INFO, REASONING = 1, 2, 3, 5, 6
PLACEMENTS = {
    "input": USER_INPUT,
    "output": AI_OUTPUT,
    "command": SLASH_COMMAND,
    "lore": WORLD_INFO,
    "reasoning": REASONING,
}
_REFERENCE = 5  # What a piece of a replacement costs, even an empty one.

Passage = tuple[str, int, float | None]  # A text, its placement and its depth in the chat.


def scripts_of(scene: Scene) -> list[Json]:
    """The global scripts, then the preset's, then the card's."""
    owners = (scene.preset, scene.card.get("data"))
    groups = [scene.scripts, *(dig(owner, "extensions", "regex_scripts") for owner in owners)]
    return [s for group in groups if isinstance(group, list) for s in group if isinstance(s, dict)]


class _Job:
    """A text, and the indexes of the scripts that it has yet to go through."""

    def __init__(self, text: str, chain: list[int]) -> None:
        self.text, self.chain = text, chain


class Scripts:
    def __init__(self, macros: Macros) -> None:
        self._macros, self._budget = macros, Budget()
        self._scripts = [
            Script(record)
            for record in scripts_of(macros.scene)
            if js.truthy(record.get("findRegex")) and not js.truthy(record.get("disabled"))
        ]

    def __bool__(self) -> bool:
        return bool(self._scripts)

    @cached_property
    def writes(self) -> bool:
        """Whether the text of some script could change a variable."""
        texts = (
            text for s in self._scripts for text in (s.pattern, "$".join(s.template), *s.trims)
        )
        return any(self._macros.usage(text).written for text in texts)

    def invalid(self) -> Iterator[Finding]:
        """The scripts whose pattern does not compile. SillyTavern passes over them in silence."""
        known = [regex for regex in self._steady_regexes if regex]
        for regex, fault in zip(known, errors(self._macros.scene.js, known), strict=True):
            if fault:
                yield Finding("invalid-regex", f"never runs: {fault}", pointer=regex.label)

    def apply(
        self,
        text: str,
        placement: int,
        *,
        depth: float | None = None,
        is_prompt: bool = False,
        is_markdown: bool = False,
        is_edit: bool = False,
    ) -> str:
        passages = [(text, placement, depth)]
        return self.apply_all(
            passages, is_prompt=is_prompt, is_markdown=is_markdown, is_edit=is_edit
        )[0]

    def apply_all(
        self,
        passages: Iterable[Passage],
        *,
        is_prompt: bool = False,
        is_markdown: bool = False,
        is_edit: bool = False,
    ) -> list[str]:
        suited = [
            (index, script)
            for index, script in enumerate(self._scripts)
            if script.suits(is_prompt=is_prompt, is_markdown=is_markdown, is_edit=is_edit)
        ]
        if not suited:
            return [passage[0] for passage in passages]
        jobs = [
            _Job(text, [index for index, script in suited if script.reaches(placement, depth)])
            for text, placement, depth in passages
        ]
        self._budget.allow_for(sum(len(job.text) for job in jobs), len(jobs))
        moving = jobs
        while moving := _unfinished(moving):
            moving = self._advance(moving, in_turn=False)
        for job in jobs:
            while _unfinished([job]):
                self._advance([job], in_turn=True)
        return [job.text for job in jobs]

    def _advance(self, jobs: list[_Job], in_turn: bool) -> list[_Job]:
        """Take each text past the next script that matches it. Returns those not set aside."""
        regexes = self._steady_regexes.copy()
        first = jobs[0].chain[0]
        if in_turn and not regexes[first]:
            regexes[first] = self._regex(self._scripts[first])
        unknown = {index for index, regex in enumerate(regexes) if not regex}
        chains = [_until(job.chain, unknown) for job in jobs]
        splits = first_splits(
            self._macros.scene.js,
            [regex or Regex("", "", "") for regex in regexes],
            [(job.text, chain) for job, chain in zip(jobs, chains, strict=True)],
        )
        moving = []
        for job, chain, split in zip(jobs, chains, splits, strict=True):
            del job.chain[: split[0] if split else len(chain)]
            if split and (text := self._replaced(job, split, in_turn)) is not None:
                job.text, job.chain = text, job.chain[1:]
                moving.append(job)
        return moving

    @cached_property
    def _steady_regexes(self) -> list[Regex | None]:
        """The regex of each script, or None where it has to be made anew for each text."""
        return [
            None
            if script.expands_pattern and self._macros.usage(script.pattern)
            else self._regex(script)
            for script in self._scripts
        ]

    def _regex(self, script: Script) -> Regex:
        if not script.expands_pattern:
            return script.regex(script.pattern)
        pattern = self._macros.expand(script.pattern, label=script.label, escape=script.escape)
        return script.regex(pattern)

    def _replaced(self, job: _Job, split: Split, in_turn: bool) -> str | None:
        """The text after its next script, or None if that has to wait for the text's turn."""
        script, macros, (_, gaps, matches) = self._scripts[job.chain[0]], self._macros, split
        if not in_turn and any(map(macros.usage, script.trims)):
            return None

        def trim(group: str) -> str:
            for unwanted in script.trims:
                self._budget.spend(STEP + len(group))
                group = group.replace(macros.expand(unwanted), "")
            return group

        pieces = [gaps[0]]
        with naming(place=script.label):
            for match, gap in zip(matches, gaps[1:], strict=True):
                parts = script.replacement(match, job.text, trim)
                self._budget.spend(STEP + _REFERENCE * len(parts) + sum(map(len, parts)))
                replacement = "".join(parts)
                if not in_turn and macros.usage(replacement):
                    return None
                pieces += macros.expand(replacement), gap
                self._budget.spend(max(0, len(pieces[-2]) - len(replacement)))
        text = "".join(pieces)
        return text if text.isascii() else js.rejoined(text)


def _unfinished(jobs: list[_Job]) -> list[_Job]:
    return [job for job in jobs if job.text and job.chain]


def _until(chain: list[int], stops: set[int]) -> list[int]:
    if not stops:
        return chain
    return chain[: next((at for at, index in enumerate(chain) if index in stops), None)]
