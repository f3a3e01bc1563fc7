import sys

import pytest

import metahebb
from metahebb.system.files import read_json
from tests.helpers import ROOT


@pytest.mark.slow
def test_it_trains_but_gives_no_score(monkeypatch):
    monkeypatch.setitem(sys.modules, "pybullet", None)
    small = {"search.population": 4, "task.max_steps": 20, "task.episode_steps": 10}
    spec = ROOT / "envs/quadruped/quadruped-plain.toml"
    with pytest.warns(match=r"saved, but not scored.*\[bullet\]"):
        run = metahebb.train(spec, "run", generations=2, workers=1, quiet=True, **small)
    assert read_json(run.meta_file)["simulator"] == "jax"
    assert metahebb.load(run).genome.any() and not run.scores_file.exists()
    with pytest.raises(metahebb.InputError, match=r"\[bullet\]"):
        metahebb.evaluate(run, workers=1)
