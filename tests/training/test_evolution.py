import time

import numpy as np
import pytest

import metahebb
from tests.helpers import QUIET, toy


@pytest.mark.slow
def test_failed_episodes_are_counted_and_rank_last():
    task = {"kwargs": {"fault": "inf", "above": 2.0}}
    run = metahebb.train(toy("Faulty"), generations=15, task=task, search={"sigma": 1}, **QUIET)
    assert run.metrics[0]["failed"] > 0
    assert max(row["fitness_best"] for row in run.metrics) <= 5 * 1.0


@pytest.mark.slow
def test_defaults_learn_an_off_centre_action_from_a_constant_observation():
    run = metahebb.train(toy("Target"), generations=40, task={"kwargs": {"steps": 30}}, **QUIET)
    agent = metahebb.load(run)
    agent.reset(seed=0)
    assert [agent.act([0.0])[0] for _ in range(30)][-1] == pytest.approx(3, abs=0.25)


@pytest.mark.slow
def test_the_worst_body_pulls_the_action_to_the_middle_of_the_goals():
    # The mean of the distances would be least at their median, 0.
    goals = {"intact": 0.0, "near": -0.5, "far": 3.5}
    bodies = {name: {"split": "seen", "kwargs": {"goal": goal}} for name, goal in goals.items()}
    task = {"bodies": bodies, "combine": "worst", "episodes": 2, "eval_episodes": 1}
    settings = {"policy": {"kind": "static", "hidden": []}, "search": {"population": 16}}
    run = metahebb.train(toy("Target"), generations=25, task=task, workers=1, **settings)
    agent = metahebb.load(run)
    agent.reset(0)
    assert agent.act(np.zeros(1)) == pytest.approx(1.5, abs=0.1)


@pytest.mark.slow
def test_a_time_budget():
    rows = metahebb.train(toy("Target"), seconds=0.001, **QUIET).metrics
    assert len(rows) == 1


@pytest.mark.slow
def test_the_clock_starts_with_the_first_generation():
    began, ends = time.monotonic(), []
    run = metahebb.train(
        toy("Target"), generations=2, callback=lambda _: ends.append(time.monotonic()), **QUIET
    )
    # Starting a worker and compiling take seconds, and 320 steps some milliseconds.
    assert run.metrics[0]["seconds"] < (ends[0] - began) / 5
