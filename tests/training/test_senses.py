import gymnasium as gym
import numpy as np
import pytest

from metahebb import InputError
from metahebb.spaces.normalisation import Normaliser
from metahebb.training.senses import rescale_senses
from tests.helpers import plan_for


@pytest.mark.slow
@pytest.mark.parametrize(("name", "hidden"), [("Ant-v5", 2), ("Hopper-v5", 1), ("ant", 2)])
def test_each_motor_starts_by_sensing_its_own_joint(name, hidden):
    plan = plan_for(name, policy={"motor_map": True}, task={"simulator": "mujoco"})
    senses = plan.policy.layout.split(plan.genome)["map/senses"]
    model = gym.make(plan.config.task.env).unwrapped.model
    # The observation is the positions, less the first few, and then the velocities.
    velocities = model.nq - hidden + model.jnt_dofadr[model.actuator_trnid[:, 0]]
    np.testing.assert_array_equal(senses > 0, np.arange(len(senses))[:, None] == velocities)


def test_the_effect_is_the_same_under_any_scaling():
    random = np.random.default_rng(0)
    genes = {"map/senses": random.normal(size=(3, 2)), "map/expects": random.normal(size=(4, 2))}
    old, new = (Normaliser(random.normal(size=3), random.uniform(0.5, 2, 3)) for _ in range(2))
    observations = random.normal(size=(2, 3))

    def effect(normaliser):
        before, after = normaliser(observations)
        return (after - before) @ genes["map/senses"] - np.r_[before, 1] @ genes["map/expects"]

    expected = effect(old)
    rescale_senses(genes, old, new)
    np.testing.assert_allclose(effect(new), expected, atol=1e-5)  # observations become float32


def test_discrete_actions_are_refused():
    with pytest.raises(InputError, match="motor_map needs Box actions"):
        plan_for("CartPole-v1", policy={"motor_map": True})
