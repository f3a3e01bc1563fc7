import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import metahebb
from metahebb import InputError
from metahebb.tasks.guards import quiet_physics
from tests.helpers import ROOT, toy

PUCK = ROOT / "envs/puck/puck.toml"


def stock_ant():
    return gym.make("Ant-v5", include_cfrc_ext_in_observation=False)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*WARN")  # of Ant's unbounded spaces, and of any wrapper
@pytest.mark.parametrize(
    ("source", "body"),
    [
        ("demo", "front-left-hip-dies-midlife"),
        ("ant", {"edits": [{"kind": "rewire"}, {"kind": "limb", "target": 4, "value": 0.5}]}),
        (PUCK, "askew"),
        (
            toy("Mixed"),
            {"edits": [{"kind": "blind", "target": 3}, {"kind": "blind", "target": 99}]},
        ),
    ],
)
def test_gymnasiums_checker_passes(source, body):
    with metahebb.make_env(source, body) as env:
        check_env(env)
        assert env.observation_space.contains(env.reset()[0])


@pytest.mark.slow
def test_edits_strike_and_heal_as_they_would_by_hand():
    edits = [
        {"kind": "motor", "target": "hip_1", "value": 0, "at": 3, "until": 6},
        {"kind": "blind", "target": 5, "at": 4},
        {"kind": "reverse", "target": 0, "at": 8},
        {"kind": "rewire", "value": [1, 0, 2, 3, 4, 5, 6, 7], "at": 10},
    ]
    ours, stock = metahebb.make_env("ant", {"edits": edits}), stock_ant()
    for seed in 0, 1:
        assert (ours.reset(seed=seed)[0] == stock.reset(seed=seed)[0]).all()
        for age, action in enumerate(np.random.default_rng(0).uniform(-1, 1, (12, 8)).astype("f4")):
            sent = action[[1, 0, *range(2, 8)]] if age >= 10 else action.copy()
            sent[0] *= -1 if age >= 8 else 1
            stock.unwrapped.model.actuator_gear[2, 0] = 0 if 3 <= age < 6 else 150
            wanted, found = stock.step(sent), ours.step(action)
            wanted[0][5] *= age + 1 < 4
            assert (found[0] == wanted[0]).all() and found[1:4] == wanted[1:4]


def test_a_body_is_drawn_for_each_episode_and_has_the_tasks_length():
    with metahebb.make_env(PUCK, "askew") as env:
        with pytest.raises(gym.error.ResetNeeded):
            env.step(env.action_space.sample())
        bodies = [env.reset(seed=seed) and env.body for seed in (0, None, 0, None)]
        assert bodies[:2] == bodies[2:] and bodies[0] != bodies[1]
        ends = [env.step(np.zeros(2, "f4"))[3] for _ in range(100)]
        assert ends == [False] * 99 + [True]


def test_a_blow_up_ends_the_episode_and_pays_nothing():
    with metahebb.make_env("ant") as env, quiet_physics():
        env.reset(seed=0)
        env.unwrapped.data.qvel[:] = 1e11
        _, reward, terminated, _, info = env.step(np.zeros(8))
    assert (reward, terminated, info["failed"]) == (0, True, True)


@pytest.mark.parametrize(
    ("source", "body", "message"),
    [
        ("ant", "front-lefft", 'did you mean "front-left"'),
        ("ant", {"edits": [{"kind": "motor", "target": "hip", "value": 0}]}, "unknown motor"),
        ("CartPole-v1", {"edits": [{"kind": "blind", "target": 0, "at": 600}]}, "never strikes"),
        ("FrozenLake-v1", {"edits": [{"kind": "blind", "target": 0}]}, "can read zero"),
    ],
)
def test_a_wrong_body_is_refused(source, body, message):
    with pytest.raises(InputError, match=message):
        metahebb.make_env(source, body)
