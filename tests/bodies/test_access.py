from types import SimpleNamespace

import gymnasium as gym
import mujoco
import numpy as np
import pytest
from gymnasium.envs.mujoco.hopper_v5 import HopperEnv

from metahebb.bodies.editing import BodyEditor
from metahebb.bodies.wiring import motors_of
from metahebb.config import Edit
from tests.bodies.robots import floor_gap


class Maze(gym.Env):
    """Holds another env, shows its model as its own, and moves a goal at each reset."""

    model = property(lambda self: self.robot.model)
    data = property(lambda self: self.robot.data)

    def __init__(self):
        self.robot = HopperEnv()

    def reset(self, *, seed=None, options=None):
        self.model.light_pos[0, 0] = seed
        return self.robot.reset(seed=seed)


class MjModel:
    def __init__(self, model):
        self.ptr = model


class Suite(gym.Env):
    """Keeps a wrapped model deep inside, knows no file, and loads it anew at each reset."""

    action_space = gym.spaces.Box(-1, 1, (3,))

    def __init__(self):
        self._task = SimpleNamespace(owner=self, library=np)
        self.reset()

    def reset(self, *, seed=None, options=None):
        self.model_now = lambda: model
        model = HopperEnv().model
        self._task.physics = SimpleNamespace(_m=MjModel(model), _d=mujoco.MjData(model))
        return np.zeros(1), {}


def test_an_inner_env_is_edited_as_if_it_were_alone():
    maze, alone = Maze(), HopperEnv()
    for env in (maze, alone):
        BodyEditor().apply(env, (Edit("limb", "leg_geom", 1.5), Edit("mass", "torso", 2)))
    for seed in (1, 2):
        np.testing.assert_array_equal(maze.reset(seed=seed)[0], alone.reset(seed=seed)[0])
        np.testing.assert_array_equal(maze.model.body_mass, alone.model.body_mass)
        assert floor_gap(maze) >= 0 and maze.model.light_pos[0, 0] == seed


def test_a_hidden_model_is_found_and_followed():
    env, stock = Suite(), HopperEnv().model
    assert motors_of(env)[1] == ("leg_joint", "leg")
    BodyEditor().apply(env, (Edit("limb", "leg_geom", 0.5), Edit("gravity", None, 2)))
    for seed in (1, 2):
        env.reset(seed=seed)
        model = env.model_now()
        assert model.opt.gravity[2] == 2 * stock.opt.gravity[2]
        assert model.geom("leg_geom").size[1] == pytest.approx(stock.geom("leg_geom").size[1] / 2)
