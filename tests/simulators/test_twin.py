from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import metahebb
from metahebb.rollout.runner import EpisodeRunner
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.spaces.normalisation import Normaliser
from metahebb.system.files import read_json
from tests.helpers import plan_for, result

pytestmark = pytest.mark.slow

TWINS = Path(__file__).with_name("twins.py")
BLIND = [{"kind": "blind", "target": 0, "at": 3}]
BODIES = {
    "intact": {"split": "seen"},
    "windy": {"split": "seen", "kwargs": {"wind": {"low": 0.5, "high": 1.5}}, "edits": BLIND},
}


def plan_of(name="Slide", **task):
    return plan_for(f"{TWINS}:{name}", kernel=True, task={"max_steps": 12} | task)


def play(plan, genomes, trials, own=None):
    normaliser = Normaliser.of(plan.spaces, plan.moments)
    return EpisodeRunner(plan, None).play(genomes, trials, 12, normaliser, (), own).scores


def population(plan, size):
    return np.random.default_rng(0).standard_normal((size, plan.genome.size), np.float32)


@pytest.mark.parametrize("fitness", ["return", "info.effort"])
def test_lives_in_the_twin_are_those_of_the_env(fitness):
    plan = plan_of(bodies=BODIES, fitness=fitness)
    assert plan.simulator.name == "jax"
    lives = population(plan, 21), plan.trials(0)
    found = play(plan, *lives)
    expected = play(replace(plan, simulator=GymnasiumSimulator, width=1), *lives)
    assert len(set(expected["steps"])) > 2
    for name in found.dtype.names:
        np.testing.assert_allclose(found[name], expected[name], rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("simulator", ["cpu", "mujoco"])
def test_each_individual_can_have_trials_of_its_own(simulator, monkeypatch):
    plan = plan_of(bodies=BODIES, kwargs={"spread": 0.3}, simulator=simulator)
    genomes, own = population(plan, 7), [plan.trials(0, individual=i) for i in range(7)]
    alone = [play(plan, genome[None], each) for genome, each in zip(genomes, own, strict=True)]
    # Blocks that begin within a genome's episodes, and a last one that needs padding.
    spans = [range(5), range(5, 13), range(13, 14)]
    monkeypatch.setattr("metahebb.rollout.runner.cut", lambda *_: spans)
    trials = [trial for each in own for trial in each]
    assert len({trial.seed for trial in trials}) == 14
    found = play(plan, genomes, trials, own=2)
    np.testing.assert_allclose(found["return"], np.concatenate(alone)["return"], rtol=1e-5)


def test_the_twin_trains_the_env_scores_and_a_resume_changes_nothing():
    settings = {"task": {"max_steps": 12, "shared_seeds": False}, "search": {"population": 8}}
    spec, quick = f"{TWINS}:Flattering", {"workers": 1, "quiet": True}
    whole = metahebb.train(spec, "whole", generations=4, **settings, **quick)
    assert read_json(whole.meta_file)["simulator"] == "jax"
    assert whole.metrics[-1]["fitness_mean"] > 100
    assert whole.scores()["bodies"]["intact"]["return_mean"] < 0
    broken = metahebb.train(spec, "broken", generations=2, **settings, **quick)
    assert result(metahebb.resume(broken, generations=4, **quick)) == result(whole)


@pytest.mark.parametrize(
    ("name", "task", "reason"),
    [
        ("Slide", {"kwargs": {"colour": "blue"}}, 'does not take the argument "colour"'),
        ("Slide", {"kwargs": {"wind": 6.0}}, "the wind is too strong"),
        ("Slide", {"wrappers": [{"name": "ClipAction"}]}, "has a wrapper"),
        ("Slide", {"simulator": "mujoco"}, "task.simulator"),
        ("Heir", {}, "only inherits it"),
        ("Silent", {"fitness": "info.effort"}, 'no "effort"'),
        ("CallingBack", {}, "calls back into Python"),
    ],
)
def test_the_env_trains_where_its_twin_would_be_another_task(name, task, reason):
    plan = plan_of(name, **task)
    assert plan.simulator is GymnasiumSimulator and reason in plan.fallback


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Short", "must return .state, observation, reward"),
        ("Growing", "turns its state"),
        ("Flat", r"observation must be an array of shape \(1,\)"),
        ("Uncalled", "an instance of metahebb.JaxEnv"),
    ],
)
def test_a_twin_that_breaks_the_contract_is_an_error(name, message):
    with pytest.raises(metahebb.InputError, match=message):
        plan_of(name)
