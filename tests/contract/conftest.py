import pytest

from everyday import furnish
from mock_model import MockModel


@pytest.fixture(scope="session")
def new_home(tmp_path_factory):
    """A function that gives the furnished home as it was."""
    with MockModel() as mock:
        yield furnish(tmp_path_factory.mktemp("furnished"), mock)


@pytest.fixture
def home(new_home):
    return new_home()
