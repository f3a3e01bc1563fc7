import gymnasium as gym
import numpy as np
import pytest

from metahebb.config import FROM_PYTHON, Body, TaskConfig
from metahebb.errors import InputError
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.simulators.trials import trial_episode
from metahebb.spaces import Spaces
from metahebb.tasks.envs import EnvMaker
from tests import toys
from tests.helpers import toy


def simulate(task, width=1, factory=None):
    make = EnvMaker(task, factory)
    with make() as env:
        spaces = Spaces(env.observation_space, env.action_space)
    return GymnasiumSimulator(make, spaces, width, fresh=False), spaces


def step_thrice(width, part, value):
    task = TaskConfig(FROM_PYTHON)
    simulator, _ = simulate(task, width, lambda: toys.Returning(part, value, at=3))
    for lane in range(width):
        simulator.reset(lane, Body(), (), lane, 9)
    for _ in range(3):
        ended = simulator.step(np.arange(width), np.zeros((width, 1)))
    return simulator, ended, simulator.totals(0)


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize(
    ("part", "value", "message"),
    [
        (0, [np.zeros(2)], r"observation has the shape \(2,\)"),
        (0, [None], "observation should be numbers"),
        (0, [["1"]], "observation should be numbers"),
        (0, [np.array([1j])], "observation should be numbers"),
        (1, [np.ones(2)], "reward should be one number"),
        (1, [None], "reward should be one number"),
        (1, ["1.0"], "reward should be one number"),
        (2, [[False, False]], "terminated should be one number"),
        (3, ["False"], "truncated should be one number"),
        (3, [], "step must return"),
        (4, [None], "info should be a dict"),
        (4, [{"x_position": [1, 2]}], r'info\["x_position"\] should be one number'),
    ],
)
def test_a_wrong_part_of_a_late_step_is_named(width, part, value, message):
    with pytest.raises(InputError, match=message):
        step_thrice(width, part, value)


@pytest.mark.parametrize("width", [1, 2])
def test_one_number_may_come_in_any_wrapping(width):
    assert step_thrice(width, 0, [4])[0].observation.tolist() == [[4]] * width
    assert step_thrice(width, 1, [np.float16([[2]])])[0].reward.tolist() == [2] * width
    assert step_thrice(width, 2, [[False]])[1] == []
    assert step_thrice(width, 2, [np.array([True])])[1] == list(range(width))


@pytest.mark.filterwarnings("ignore:.*out of date")
@pytest.mark.parametrize(
    ("env", "alive_bonus", "left_out"),
    [
        ("Ant-v5", None, 5),
        ("Ant-v5", True, 0),
        ("Hopper-v4", None, 5),
        ("InvertedPendulum-v5", None, 0),  # where surviving is the task
    ],
)
def test_a_locomotion_task_does_not_pay_for_standing_still(env, alive_bonus, left_out):
    simulator, spaces = simulate(TaskConfig(env, alive_bonus=alive_bonus))
    trial_episode(simulator, spaces, Body(), 0, 5, still=True)
    stock = gym.make(env)
    stock.reset(seed=0)
    rewards = [stock.step(np.zeros(spaces.outputs))[1] for _ in range(5)]
    totals = simulator.totals(0)
    assert (totals.reward, totals.summed) == (pytest.approx(sum(rewards)), left_out)


@pytest.mark.parametrize(
    ("task", "kwargs", "steps"),
    [
        (TaskConfig("Pendulum-v1", max_steps=40), {"max_episode_steps": 7}, 7),
        (TaskConfig(toy("timed")), {"horizon": 7}, 7),
        (TaskConfig(toy("timed"), max_steps=40), {"horizon": 7}, 40),
        (TaskConfig(toy("timed")), {}, 40),
    ],
)
def test_a_bodys_episode_ends_at_its_own_limit(task, kwargs, steps):
    assert len(trial_episode(*simulate(task), Body(kwargs=kwargs), 0, 40).rewards) == steps
