from datetime import UTC, datetime

import pytest

from tavkit.base.errors import fail_on_errors, ignore
from tavkit.config import Config
from tavkit.recall.items import Filters, Scope
from tavkit.store.database import open_store
from tavkit.store.memory import Memory
from tavkit.workflows.memory import add_note
from tavkit.workflows.memory_ingest import ingest_records
from tavkit.workflows.memory_search import Searcher

NOW = datetime(2026, 6, 1, tzinfo=UTC)


class Library:
    """One scope of a real store, through the library."""

    def __init__(self, db, config, name):
        self.config, self.memory = config, Memory(db, Scope(workspace=name))

    def other(self, name):
        return Library(self.memory.db, self.config, name)

    def ingest(self, *batches):
        for records in batches:
            counts = ingest_records(self.memory, self.config, records, fail_on_errors(ignore))
        return counts

    def add(self, text, now=NOW, **choices):
        return add_note(self.memory, self.config, text, now=now, **choices)

    def search(self, query, k=10, half_life=None, **filters):
        return self._searcher(half_life, filters).search(self.memory, query, k)

    def recall(self, query, k=5, budget=1200, **filters):
        return self._searcher(None, filters).recall(self.memory, query, k, budget)

    def _searcher(self, half_life, filters):
        choices = {"filters": Filters(**filters), "half_life": half_life, "explain": True}
        return Searcher(self.config, ignore, now=NOW, **choices)


@pytest.fixture
def library(tav):
    config = Config(tav.env)
    with open_store(config, write=True) as db:
        db.execute("PRAGMA synchronous = OFF")
        yield Library(db, config, str(tav.cwd.resolve()))


@pytest.fixture
def memory(tav):
    """Runs `tav memory ...`, which must succeed."""
    return lambda *args, **options: tav("memory", *args, **options)
