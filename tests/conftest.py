import os
import signal
import tempfile

import jax
import numpy as np
import pytest
from hypothesis import settings

import metahebb
from tests.helpers import COMPILED, SMALL_ANT, random_agent

# A shell's background job ignores Ctrl-C, and the processes that tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Compiling is half of a short run, so all processes of one test session share theirs."""
    if COMPILED not in os.environ:
        folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        config.add_cleanup(folder.cleanup)
        os.environ[COMPILED] = os.environ["METAHEBB_CACHE"] = folder.name
        os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"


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
    """A short run of the Ant. Tests must copy it before changing it."""
    return metahebb.train(
        "ant-two-bodies", tmp_path_factory.mktemp("ant"), workers=1, quiet=True, **SMALL_ANT
    )


@pytest.fixture(scope="session")
def hopper_study(tmp_path_factory):
    """The agents of two arms × three seeds, laid out as in a study. No search was needed."""
    folder = tmp_path_factory.mktemp("study")
    for kind in ("plastic", "static"):
        task = {"max_steps": 15, "eval_episodes": 2, "fitness": "distance"}
        agent = random_agent("Hopper-v5", task=task, policy={"kind": kind, "hidden": []})
        for seed in range(3):
            agent.genome = np.roll(agent.genome, 1)
            (folder / kind / f"seed-{seed}").mkdir(parents=True)
            agent.save(folder / kind / f"seed-{seed}" / "agent.npz")
    return folder
