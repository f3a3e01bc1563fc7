import json
import shutil
from pathlib import Path

import pytest

import metahebb
from metahebb import InputError, Run
from tests.helpers import QUIET, result


def test_the_run_folder(ant_run):
    rows = ant_run.metrics
    assert [row["generation"] for row in rows] == [1, 2, 3, 4]
    assert 0 < rows[0]["env_steps"] <= 12 * 2 * 30 < rows[-1]["env_steps"]
    assert [row["agent_distance"] is None for row in rows] == [True, False, True, False]
    assert json.loads(ant_run.meta_file.read_text())["versions"]["mujoco"].startswith("4.")
    assert ant_run.curve_file.read_bytes().startswith(b"\x89PNG")


def test_nothing_is_overwritten(ant_run):
    shutil.copytree(ant_run, "run")
    Path("mine").mkdir()
    Path("mine/agent.npz").write_text("precious")
    with pytest.raises(InputError, match="already holds a run"):
        metahebb.train("ant", "run")
    with pytest.raises(InputError, match="not an empty folder"):
        metahebb.train("ant", "mine")
    with pytest.raises(InputError, match="already has 4 generations"):
        metahebb.resume("run", generations=2, **QUIET)
    checkpoint = Run("run").checkpoint_file
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"checkpoint\.npz is damaged"):
        metahebb.resume("run", generations=9, **QUIET)
    checkpoint.unlink()
    with pytest.raises(InputError, match="has no checkpoint"):
        metahebb.resume("run", generations=9, **QUIET)
    assert result("run") == result(ant_run)
    assert Run("run").config == ant_run.config
