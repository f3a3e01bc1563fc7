import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.mujoco.hopper_v5 import HopperEnv

from metahebb.bodies.editing import BodyEditor
from metahebb.config import Edit


def test_edits_are_undone_and_the_envs_own_changes_kept():
    env, editor = gym.make("Hopper-v5"), BodyEditor()
    model = env.unwrapped.model
    model.dof_damping[3] = 7
    before = model.body_mass.copy()
    editor.apply(env, (Edit("limb", "leg_geom", 0.5),))
    assert model.dof_damping[3] == 7 and model.body_mass.sum() < before.sum()
    editor.apply(env, ())
    np.testing.assert_array_equal(model.body_mass, before)


def test_edits_scale_what_the_env_set_after_loading():
    env = gym.make("Hopper-v5")
    model = env.unwrapped.model
    model.body_mass[1], model.opt.gravity[2], model.actuator_gainprm[0, 0] = 7, -1.6, 3
    edits = Edit("mass", "torso", 2), Edit("gravity", None, 2), Edit("motor", 0, 2)
    BodyEditor().apply(env, edits)
    assert (model.body_mass[1], model.opt.gravity[2], model.actuator_gainprm[0, 0]) == (14, -3.2, 6)


class Restless(HopperEnv):
    """Gives its torso a mass at each reset, and observes it. `factor` stands in for an edit."""

    def __init__(self, how, factor=1):
        super().__init__()
        self.how, self.factor, self.resets = how, factor, 0

    def reset_model(self):
        self.resets += 1
        if self.how == "replaces":
            self.model, self.data = self._initialize_simulation()
        self.nominal = vars(self).get("nominal", self.model.body_mass[1])
        draw = self.np_random.uniform(1, 2)
        if self.how == "compounds":
            self.model.body_mass[1] *= draw * (self.factor if self.resets == 1 else 1)
        else:
            self.model.body_mass[1] = self.nominal * draw * self.factor
        return np.append(super().reset_model(), self.data.cinert[1, 9])


@pytest.mark.parametrize("how", ["sets", "compounds", "replaces"])
def test_edits_scale_what_the_env_sets_at_each_reset(how):
    env, plain = Restless(how), Restless(how, 3)
    BodyEditor().apply(env, (Edit("mass", "torso", 3),))
    for seed in range(3):
        np.testing.assert_allclose(env.reset(seed=seed)[0], plain.reset(seed=seed)[0])
        np.testing.assert_allclose(env.model.body_mass, plain.model.body_mass)
    assert env.resets == 3
    BodyEditor().apply(env, ())
    assert env.model.body_mass[1] == pytest.approx(plain.model.body_mass[1] / 3)


def test_edits_outlast_a_wrapper_that_writes_to_the_model():
    class Windy(gym.Wrapper):
        def reset(self, *, seed=None, options=None):
            start = super().reset(seed=seed)
            self.unwrapped.model.opt.gravity[:] = seed, 0, -5
            return start

    env = Windy(gym.make("Hopper-v5"))
    BodyEditor().apply(env, (Edit("gravity", None, 2),))
    for seed in (1, 2):
        env.reset(seed=seed)
        assert env.unwrapped.model.opt.gravity.tolist() == [2 * seed, 0, -10]
