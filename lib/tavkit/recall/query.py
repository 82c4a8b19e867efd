"""A query, read against one index: its terms and their worth, and who and when it asks about."""

from datetime import datetime

from tavkit.recall.dates import periods
from tavkit.recall.index import Index, on_days
from tavkit.recall.items import ON_DAY, SPEAKER
from tavkit.recall.lexicon import ASKING_FOR, FIRST_PERSON, ROLES, SECOND_PERSON
from tavkit.recall.rank import idf
from tavkit.recall.speakers import named
from tavkit.recall.words import query_terms, stem, words

# A long query keeps its rarest terms. Each costs time in proportion to the scope's size.
_FEWEST_TERMS, _MOST_TERMS, _TERM_POSITIONS = 16, 96, 8_000_000
_SECOND_SPEAKER = 0.3  # In "What did Ann tell Bo?", Ann is the likelier speaker.
_NEAR_ENOUGH = 0.3


class Query:
    def __init__(self, text: str, index: Index, now: datetime) -> None:
        self.text, self.words = text, words(text)
        self.asked = query_terms(text)
        lowered = text.casefold()
        self.wants = {kind for kind, ways in ASKING_FOR.items() if any(w in lowered for w in ways)}

        self.total = index.visible.bit_count()
        self.counts = index.counts(self.asked)
        worth = {t: self.asked[t] * idf(count, self.total) for t, count in self.counts.items()}
        most = max(_FEWEST_TERMS, min(_MOST_TERMS, _TERM_POSITIONS // max(1, self.total)))
        rarest = sorted(worth, key=lambda term: (-worth[term], term))[:most]
        self.worth = {term: worth[term] for term in rarest}
        self.holders = {term: index.holding(term) for term in rarest}

        self.speakers: dict[str, float] = {}  # How likely each speaker is to be the one meant.
        self.names: set[str] = set()  # The terms that name them.
        self.spoken = 0  # What the likeliest one said.
        # Those who speak only on other branches are left out.
        labels = index.counts([SPEAKER + name for name in index.labels(SPEAKER)])
        known = [label.removeprefix(SPEAKER) for label in labels]
        for name, spelled in named(text, known).items():
            self.speakers[name] = _SECOND_SPEAKER if self.speakers else 1.0
            self.spoken = self.spoken or index.holding(SPEAKER + name)
            self.names.update(stem(word) for word in spelled if word not in ROLES)
        present = set(self.words)
        is_of_oneself = present & FIRST_PERSON and not present & SECOND_PERSON
        if is_of_oneself and not self.speakers and "user" in known:
            self.speakers["user"] = _SECOND_SPEAKER  # "Where do I live?"

        self.days: dict[int, float] = {}  # How near each day is to one that the query names.
        if asked := periods(text, now.date())[:8]:
            days = map(int, index.labels(ON_DAY))
            self.days = {day: max(period.nearness(day) for period in asked) for day in days}
        self.dated = on_days(index, (d for d, near in self.days.items() if near >= _NEAR_ENOUGH))

    def in_first_person(self) -> str:
        """The query as the speaker that it names would put it, which is how their turns read."""
        said = []
        for token in self.text.split():
            name, *rest = words(token) or [""]
            is_name = stem(name) in self.names and rest in ([], ["s"])
            said.append(("my" if rest else "I") if is_name else token)
        return " ".join(said)
