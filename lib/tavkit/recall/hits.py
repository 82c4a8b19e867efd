"""An item that a search has read, and what it knows of it."""

from tavkit.recall.items import Item


class Hit:
    """`own` are the query's terms that it holds, and `heard` also those of the turns nearby."""

    __slots__ = ("around", "cosine", "heard", "item", "newer", "opens", "own", "parts", "score")

    def __init__(self, item: Item) -> None:
        self.item, self.score = item, 0.0
        self.own: list[str] = []
        self.heard: dict[str, float] = {}
        self.around: dict[int, Hit] = {}  # The turns of its session, by their distance.
        self.opens = False  # It is one of the first two of its session.
        self.newer: list[Hit] = []  # The hits that tell its fact anew, newest first.
        self.parts: dict[str, float] = {}  # The score is their sum.
        self.cosine: float | None = None

    def add(self, reason: str, amount: float) -> None:
        if amount:
            self.parts[reason] = amount
            self.score += amount

    def scale(self, reason: str, factor: float) -> None:
        self.parts[reason] = self.score * (factor - 1)
        self.score *= factor
