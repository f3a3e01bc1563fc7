import gymnasium as gym
import numpy as np
import pytest

from metahebb.bodies.editing import BodyEditor
from metahebb.config import Edit
from metahebb.errors import InputError
from tests.bodies.robots import Robot, floor_gap


@pytest.mark.parametrize(
    ("name", "limb", "factor"), [("Hopper-v5", "leg_geom", 1.5), ("Ant-v5", "left_ankle_geom", 20)]
)
def test_a_long_limb_starts_on_the_floor(name, limb, factor):
    env, stock, lifted = gym.make(name), gym.make(name), 0
    BodyEditor().apply(env, (Edit("limb", limb, factor),))
    for seed in range(10):
        observation, expected = env.reset(seed=seed)[0], stock.reset(seed=seed)[0]
        gap = floor_gap(env.unwrapped)
        assert gap >= 0 and observation[0] in env.unwrapped.data.qpos
        np.testing.assert_array_equal(observation[1:], expected[1:])
        if observation[0] != expected[0]:
            lifted += 1
            assert gap < 0.03  # the geoms' margins
    assert lifted


def test_a_start_that_the_env_itself_puts_in_the_floor_is_kept():
    env, stock, gaps = gym.make("HalfCheetah-v5"), gym.make("HalfCheetah-v5"), []
    BodyEditor().apply(env, (Edit("limb", "fshin", 0.6),))
    for seed in range(40):
        np.testing.assert_array_equal(env.reset(seed=seed)[0], stock.reset(seed=seed)[0])
        gaps.append(floor_gap(env.unwrapped))
    assert min(gaps) < -0.01


def test_a_limb_that_grows_in_mid_life_does_not_launch_the_robot():
    env = gym.make("Hopper-v5").unwrapped
    env.reset(seed=0)
    for step in range(30):
        BodyEditor().apply(env, (Edit("limb", "leg_geom", 1.5),) * (step >= 20))
        env.step(np.zeros(3))
        assert env.data.qvel[1] < 0.3


def post(joint):
    return f"""<mujoco><worldbody><geom type="box" size="9 9 .02" pos="0 0 -.02"/>
        <body pos="0 0 1">{joint}<geom type="capsule" size=".05" fromto="0 0 0 0 0 -.9"/></body>
        </worldbody></mujoco>"""


def test_a_limb_is_lifted_out_of_a_slab_or_refused():
    env = Robot(post("<freejoint/>"), Edit("limb", 1, 2))
    env.reset()
    assert env.data.qpos[2] == pytest.approx(1.85, abs=0.06) and floor_gap(env) > -1e-6
    with pytest.raises(InputError, match="inside the floor"):
        Robot(post('<joint axis="0 1 0"/>'), Edit("limb", 1, 2)).reset()
