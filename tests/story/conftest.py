from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from card_making import book, card, entry
from tavkit.config import Config
from tavkit.store import story_state
from tavkit.story import state
from tavkit.workflows import memory
from tavkit.workflows.stories import facts, keeping, memories, reading, setup
from tavkit.workflows.stories.session import opened

NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)
LORE = book(entry("buoy", id=1), entry("lamp", id=2, content="The lamp burns whale oil."))
MIRA = card(alternate_greetings=["Tea first."], character_book=LORE | {"name": "coast"})


class Game:
    """One story: commands run as processes, and `session` reads and writes it in this one."""

    def __init__(self, tav, story, stack):
        self.tav, self.id, self.stack, self.findings = tav, story, stack, []
        self.config = Config(tav.env)
        opening = opened(story, self.config, self.findings.append, write=True, now=NOW)
        self.session = stack.enter_context(opening)

    def __call__(self, *args, **options):
        return self.tav(*args, "--story", self.id, **options)

    def fails(self, *args, **options):
        return self.tav.fails(*args, "--story", self.id, **options)

    def start(self, *args, **options):
        return self.tav.start(*args, "--story", self.id, **options)

    def other(self, story):
        return Game(self.tav, story, self.stack)

    def set(self, **sections):
        keeping.configure(self.session, setup.Changes(sections=sections))

    def note(self, text):
        return memories.add_note(self.session, text)

    @property
    def texts(self):
        return [message["mes"] for message in reading.line(self.session)]

    @property
    def items(self):
        return list(memory.list_items(memories.memory(self.session, self.session.view())))

    @property
    def notes(self):
        return [item["text"] for item in self.items if item["kind"] == "note"]

    @property
    def facts(self):
        return [fact["text"] for fact in facts.listed(self.session)]

    @property
    def variables(self):
        return state.variables(story_state.read(self.session.db, self.session.view()))

    @property
    def rows(self):
        """All that the store holds of stories, but for the count of numbers given out."""
        names = ["stories", "items", "sources"]
        names += [f"story_{name}" for name in ("floors", "messages", "requests", "pins", "writes")]
        return {name: self.session.db.execute(f"SELECT * FROM {name}").fetchall() for name in names}


@pytest.fixture
def games(tav):
    """Opens the story of an id, or starts one on a card."""
    with ExitStack() as stack:

        def game(source=MIRA, *assets, **sections):
            if not isinstance(source, str):
                changes = setup.Changes([setup.given("card", "mira", source), *assets], sections)
                source = keeping.new(changes, Config(tav.env), [].append, now=NOW)["story"]
            return Game(tav, source, stack)

        tav.write("mira.json", MIRA)
        yield game


@pytest.fixture
def game(tav, mock, games):
    mock.configure(tav)
    return games()


@pytest.fixture
def sent(mock):
    """The text of the last request."""
    return lambda: "\n".join(one["content"] or "" for one in mock.requests[-1]["messages"])
