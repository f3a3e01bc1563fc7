import signal

import jax
import pytest
from hypothesis import settings

import metahebb
from tests.helpers import SMALL_ANT

# A shell's background job ignores Ctrl-C, and the processes that tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def explicit_ranks():
    """Not for every test, because evosax itself promotes ranks."""
    with jax.numpy_rank_promotion("raise"):
        yield


@pytest.fixture(scope="session")
def ant_run(tmp_path_factory):
    """A short run of the ant preset. Tests must copy it before changing it."""
    return metahebb.train("ant", tmp_path_factory.mktemp("ant"), workers=1, quiet=True, **SMALL_ANT)
