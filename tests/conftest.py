import pytest
from hypothesis import HealthCheck, settings

from mock_model import mock  # noqa: F401
from running import Tav

# Property tests are seeded and quick, and never timed.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def tav(tmp_path):
    return Tav(tmp_path)
