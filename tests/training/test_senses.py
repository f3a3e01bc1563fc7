import gymnasium as gym
import numpy as np
import pytest

from metahebb import InputError
from tests.helpers import plan_for


@pytest.mark.slow
@pytest.mark.parametrize(("name", "hidden"), [("Ant-v5", 2), ("Hopper-v5", 1)])
def test_each_motor_starts_by_sensing_its_own_joint(name, hidden):
    plan = plan_for(name, policy={"motor_map": True}, task={"simulator": "mujoco"})
    senses = plan.policy.layout.split(plan.genome)["map/senses"]
    model = gym.make(name).unwrapped.model
    # The observation is the positions, less the first few, and then the velocities.
    velocities = model.nq - hidden + model.jnt_dofadr[model.actuator_trnid[:, 0]]
    np.testing.assert_array_equal(senses > 0, np.arange(len(senses))[:, None] == velocities)


def test_discrete_actions_are_refused():
    with pytest.raises(InputError, match="motor_map needs Box actions"):
        plan_for("CartPole-v1", policy={"motor_map": True})
