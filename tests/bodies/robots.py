"""Envs and measures that the tests of edits share."""

from pathlib import Path

import gymnasium as gym
import mujoco
import numpy as np

from metahebb.bodies.editing import BodyEditor


class Robot(gym.Env):
    """The least that can be edited: a model, its data and its file."""

    def __init__(self, xml, *edits):
        self.fullpath = "robot.xml"
        Path(self.fullpath).write_text(xml)
        self.model = mujoco.MjModel.from_xml_path(self.fullpath)
        self.data = mujoco.MjData(self.model)
        BodyEditor().apply(self, edits)

    def reset(self, *, seed=None, options=None):
        mujoco.mj_resetData(self.model, self.data)
        mujoco.mj_forward(self.model, self.data)
        return self.data.qpos.copy(), {}


def edited(name, *edits):
    env = gym.make(name)
    BodyEditor().apply(env, edits)
    return env.unwrapped


def assert_same_mechanics(found, expected):
    for field in ("body_mass", "body_inertia", "body_ipos", "body_pos", "geom_size", "geom_pos"):
        np.testing.assert_allclose(getattr(found, field), getattr(expected, field), atol=1e-9)


def floor_gap(env):
    """From the floor, which is geom 0, up to the robot's lowest point."""
    model, data = env.model, mujoco.MjData(env.model)
    data.qpos = env.data.qpos
    mujoco.mj_forward(model, data)
    return min(mujoco.mj_geomDistance(model, data, 0, g, 9, None) for g in range(1, model.ngeom))
