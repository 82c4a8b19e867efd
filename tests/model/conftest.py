import pytest

from tavkit.config import Config
from tavkit.workflows.model import open_model


@pytest.fixture
def notes():
    """What the client has reported."""
    return []


@pytest.fixture
def connect(tav, mock, notes):
    """Declare the mock as a channel with these fields, and give a client for it."""

    def client(effort=None, **fields):
        mock.configure(tav, **fields)
        return open_model(Config(tav.env), notes.append, effort=effort)

    return client
