from pathlib import Path

import numpy as np
import pytest

import metahebb
from tests.helpers import plan_for, toy


def outputs(seed, steps, **task):
    """Of a network whose one weight is 0.01, on an input of 0."""
    policy = {"kind": "static", "hidden": [], "bias": False}
    lanes = plan_for(toy("Target"), task=task | {"lanes": 1}, policy=policy).make_lanes()
    lanes.give_birth(0, np.array([0.01], np.float32), seed)
    return np.array([lanes.step(np.zeros((1, 1), np.float32), None).item() for _ in range(steps)])


@pytest.mark.slow
@pytest.mark.parametrize(("key", "scale"), [("motor_noise", 1), ("sensor_noise", 0.01)])
def test_errors_have_their_deviation_and_last_their_time(key, scale):
    errors = outputs(1, 3000, **{key: 0.2}, noise_steps=3).reshape(-1, 3) / scale
    assert (errors == errors[:, :1]).all() and len(set(errors[:, 0])) > 990
    assert (errors.mean(), errors.std()) == pytest.approx((0, 0.2), abs=0.02)


@pytest.mark.slow
def test_the_seed_decides_the_errors_and_outputs_stay_in_range():
    first, again, other = (outputs(seed, 20, motor_noise=3) for seed in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()
    assert np.abs(first).max() == 1


@pytest.mark.slow
def test_nothing_that_serves_training_reaches_a_score():
    task = {"sensor_noise": 1, "motor_noise": 1, "training_kwargs": {"goal": -50.0}}
    run = metahebb.train(toy("Target"), generations=2, task=task, workers=1, quiet=True)
    assert run.metrics[-1]["fitness_best"] < -200
    Path("plain.toml").write_text(f"task = {{ env = '{toy('Target')}', max_steps = 1000 }}")
    assert run.scores() == metahebb.evaluate(run) == metahebb.evaluate(run, env="plain.toml")
