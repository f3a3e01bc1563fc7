import pytest

from metahebb.physics.cache import CACHE_VARIABLE
from tests.physics.models import NAMES, load


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))


@pytest.fixture(params=NAMES)
def model(request):
    """Each shipped robot and each random tree. Tests must copy it before changing it."""
    return load(request.param)
