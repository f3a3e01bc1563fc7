import gymnasium as gym
import numpy as np
import pytest

import metahebb
from metahebb import InputError
from metahebb.config import TaskConfig
from metahebb.tasks.envs import EnvMaker, stock_steps
from tests.helpers import QUIET, plan_for, play

pytestmark = pytest.mark.slow


def test_the_pendulum_is_gymnasiums_under_another_gravity():
    ours = EnvMaker(TaskConfig("gymnax:Pendulum-v1"))(g=4, max_steps_in_episode=30)
    theirs = gym.make("Pendulum-v1", g=4)
    cos, sin, speed = ours.reset(seed=0)[0]
    theirs.reset()
    theirs.unwrapped.state = np.array([np.arctan2(sin, cos), speed])
    for step in range(1, 31):
        action = np.float32([np.sin(step)])
        found, wanted = ours.step(action), theirs.step(action)
        np.testing.assert_allclose([*found[0], found[1]], [*wanted[0], wanted[1]], atol=1e-3)
        assert found[2:4] == (False, step == 30)
    assert stock_steps(ours) == 30


def test_it_trains_in_the_compiled_loop_and_learns():
    bodies = {"intact": {"split": "seen"}, "weak": {"split": "seen", "kwargs": {"force_mag": 6}}}
    task = {"bodies": bodies, "max_steps": 100, "eval_episodes": 3}
    policy = {"kind": "static", "hidden": []}
    run = metahebb.train("gymnax:CartPole-v1", generations=15, task=task, policy=policy, **QUIET)
    assert '"simulator": "jax"' in run.meta_file.read_text()
    assert run.scores()["bodies"]["weak"]["return_mean"] > 90
    assert sum(play(metahebb.load(run), gym.make("CartPole-v1"), 0, 100)[0]) > 90


def test_a_class_is_a_spec_and_wrong_names_are_refused():
    from gymnax.environments import Catch

    with metahebb.make_env(Catch) as env:
        assert env.reset(seed=0)[0].shape == (10, 5)
    with pytest.raises(InputError, match='did you mean "CartPole-v1"'):
        plan_for("gymnax:Cartpole-v0")
    with pytest.raises(InputError, match='did you mean "gravity"'):
        plan_for("gymnax:CartPole-v1", task={"kwargs": {"gravty": 1.0}})
