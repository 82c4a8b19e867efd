"""Why an entry did or did not fire: each reason, and the sentence that tells it."""

from tavkit.base.jsonio import Json
from tavkit.lore.entries import Entry
from tavkit.lore.matching import MESSAGE, Piece

FIRED = {
    "key": "key {key} is in {where}",
    "constant": "is constant",
    "decorator": "has the decorator @@activate",
    "sticky": "is sticky until the chat has {detail} messages",
    "forced": "was forced to fire",
}
NOT_FIRED = {
    "disabled": "is disabled",
    "replaced": "is replaced or invalidated by a world-state fact",
    "trigger": "is not for generations of type {detail}",
    "character-filter": "its character filter shuts out {detail}",
    "delay": "is delayed until the chat has {detail} messages",
    "cooldown": "is cooling down until the chat has {detail} messages",
    "dont-activate": "has the decorator @@dont_activate",
    "keyless": "has no keys and is not constant",
    "no-key": "none of its keys is in the scanned text",
    "out-of-depth": "key {key} is in {where}, beyond its scan depth of {detail}",
    "whole-word": "key {key} is in {where}, but not as a whole word",
    "case": "key {key} is in {where}, but in another case",
    "secondary": "key {key} is in {where}, but {detail}",
    "delayed-until-recursion": "waits for recursion level {detail}, which was never scanned",
    "excluded-from-recursion": "is excluded from recursion, and had not fired before it",
    "not-recursed": "key {key} is in {where}, but {detail}",
    "step-limit": "key {key} is in {where}, but the scan stopped after {detail} steps",
    "group": "{detail}",
    "probability": "failed its roll of {detail}%",
    "budget": "did not fit in the budget of {detail} tokens",
    "duplicate-uid": "another entry with its uid fired",
}


class Verdict:
    """`step` counts the passes over the entries, from 0. `piece` is where `key` was found."""

    def __init__(
        self, reason: str, detail: object = "", key: str = "", piece: Piece | None = None
    ) -> None:
        self.reason, self.detail, self.key, self.piece = reason, detail, key, piece
        self.step: int | None = None

    @property
    def fired(self) -> bool:
        return self.reason in FIRED

    def overrule(self, reason: str, detail: object = "") -> None:
        """Stop an entry that matched. What it matched is kept."""
        self.reason, self.detail = reason, detail

    def to_json(self) -> Json:
        origin = self.piece.origin if self.piece else None
        source: Json = {self.piece.kind: origin} if self.piece else {}
        if isinstance(origin, Entry):
            where, source = origin.name, {"entry": {"book": origin.book, "uid": origin.uid}}
        else:
            where = f"message {origin}" if MESSAGE in source else f"the {origin}".replace("_", " ")
        detail = f"{self.detail:g}" if isinstance(self.detail, float) else self.detail
        sentence = (FIRED if self.fired else NOT_FIRED)[self.reason]
        return {
            "fired": self.fired,
            "reason": self.reason,
            "why": sentence.format(key=f'"{self.key}"', where=where, detail=detail),
            "step": self.step,
            "key": self.key or None,
            "source": source or None,
        }
