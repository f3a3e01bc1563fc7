from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

from metahebb.rollout.episodes import Block
from metahebb.rollout.runner import make_rollout
from metahebb.runs.agent import Agent
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.simulators.mujoco_batch import MujocoSimulator
from metahebb.spaces.normalisation import Normaliser
from tests.helpers import plan_for, play, toy


def population(plan, size, scale=0.3):
    return scale * np.random.default_rng(0).standard_normal((size, plan.genome.size), np.float32)


def roll(plan, genomes, spans=None, steps=60, **changes):
    plan, trials = replace(plan, **changes), plan.trials(0)
    rollout, each = make_rollout(plan, plan.make_simulator()), len(trials)
    normaliser = Normaliser.of(plan.spaces, plan.moments)
    outcomes = [
        rollout(Block(genomes[span[0] // each :], trials, span, steps, normaliser))
        for span in spans or [range(len(genomes) * each)]
    ]
    return [np.concatenate(parts) for parts in zip(*outcomes, strict=True)]


@pytest.mark.parametrize(
    ("name", "hidden"), [("CartPole-v1", []), ("Hopper-v5", []), ("CartPole-v1", [200, 90])]
)
@pytest.mark.slow
def test_refilled_lanes_match_one_agent_at_a_time(name, hidden):
    plan = plan_for(name, policy={"hidden": hidden})
    genomes = population(plan, 7)
    scores, _ = roll(plan, genomes, width=2)
    for genome, row in zip(genomes, scores, strict=True):
        agent = Agent(plan.config, plan.spaces, genome, plan.moments, 0)
        rewards, _ = play(agent, gym.make(name), plan.trials(0)[0].seed, 60)
        assert (row["steps"], row["return"]) == (len(rewards), pytest.approx(sum(rewards), 1e-3))
    assert len(set(scores["steps"])) > 1


@pytest.mark.parametrize(
    "policy", [{}, {"hidden": [5], "bound": "variance"}, {"kind": "gru"}, {"hidden": [128, 64]}]
)
@pytest.mark.slow
def test_the_cut_into_blocks_changes_no_bit(policy):
    plan = plan_for("hopper", policy=policy, task={"episodes": 2})
    genomes = population(plan, 10)
    whole = roll(plan, genomes, width=4)
    pieces = roll(plan, genomes, [range(3), range(3, 14), range(14, 20)], width=4)
    assert [part.tobytes() for part in whole] == [part.tobytes() for part in pieces]


@pytest.mark.parametrize(
    "preset", ["ant", "half-cheetah", "hopper", "humanoid", "swimmer", "walker2d"]
)
@pytest.mark.slow
def test_both_simulators_agree_on_edits_in_mid_life(preset):
    edits = [
        {"kind": "gravity", "value": 0.5, "at": 3, "until": 9},
        {"kind": "motor", "target": 1, "value": {"low": 0.1, "high": 0.6}, "at": 5},
        {"kind": "blind", "target": 2, "at": 7},
        {"kind": "rewire", "at": {"low": 1, "high": 9}},
    ]
    plan = plan_for(preset, task={"bodies": {"struck": {"split": "seen", "edits": edits}}})
    genomes = population(plan, 2, 0.05)
    assert plan.simulator is MujocoSimulator
    (fast, fast_sums), (slow, slow_sums) = (
        roll(plan, genomes, simulator=s) for s in (MujocoSimulator, GymnasiumSimulator)
    )
    np.testing.assert_array_equal(fast_sums, slow_sums)
    np.testing.assert_allclose(fast["fitness"], slow["fitness"], atol=1e-4)


@pytest.mark.slow
def test_a_nan_genome_fails_only_its_own_episode():
    plan = plan_for(toy("Target"))
    genomes = population(plan, 5)
    sound, _ = roll(plan, genomes, width=2)
    genomes[2] = np.nan
    scores, sums = roll(plan, genomes, width=2)
    assert scores["failed"].tolist() == [False, False, True, False, False]
    assert np.delete(scores, 2).tobytes() == np.delete(sound, 2).tobytes()
    assert np.isfinite(sums).all()


@pytest.mark.parametrize("fault", ["nan", "inf", "observation"])
@pytest.mark.slow
def test_values_that_are_not_finite_fail_the_episode(fault, monkeypatch):
    plan = plan_for(toy("Faulty"), task={"kwargs": {"fault": fault, "above": 2}})
    monkeypatch.setenv("PJRT_NPROC", "1")
    assert set(roll(plan, population(plan, 16, 2))[0]["failed"]) == {True, False}


@pytest.mark.parametrize(
    ("task", "fitness"),
    [({}, 5 * 0.5), ({"alive_bonus": False}, 5 * -1.5), ({"fitness": "info.action"}, 5 * 1.5)],
)
@pytest.mark.slow
def test_each_kind_of_fitness(task, fitness):
    plan = plan_for(toy("Target"), task=task, policy={"kind": "static"})
    assert roll(plan, population(plan, 1, 0))[0]["fitness"] == [fitness]


def test_an_env_that_remembers_is_rebuilt():
    plan = plan_for(toy("Leaky"), policy={"kind": "static"})
    assert set(roll(plan, population(plan, 4, 0), width=1)[0]["return"]) == {5 * 1.5}
