import pytest

from cjl_mm import Detector
from tests.network_cache import cached_networks  # noqa: F401


@pytest.fixture(scope="module")
def detector():
    return Detector()
