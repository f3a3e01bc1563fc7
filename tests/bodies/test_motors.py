import mujoco
import numpy as np
import pytest

from metahebb.config import Edit
from metahebb.errors import InputError
from tests.bodies.robots import Robot

ACTUATORS = [
    '<motor joint="a" gear="3" forcerange="-.3 .3"/>',
    '<motor joint="capped" gear="30"/>',
    '<motor jointinparent="a"/>',
    '<motor tendon="capped" gear="1"/>',
    '<position joint="a" kp="5" dampratio="1" timeconst=".01"/>',
    '<intvelocity joint="a" kp="5" actrange="-1 1"/>',
    '<damper joint="a" kv="2" ctrlrange="0 1"/>',
    '<cylinder joint="a" area="2" bias="1 2 3"/>',
    '<muscle joint="a"/>',
    '<muscle joint="a" force="40"/>',
    '<pid joint="a" kp="5" kv="1" ki="3"/>',
    '<orientation joint="ball" kp="5" kv="1"/>',
    '<dcmotor joint="a" motorconst=".5" resistance="2"/>',
    '<dcmotor joint="a" motorconst=".5" resistance="2" inductance=".01" cogging=".1 6 1"'
    ' thermal="2 .1 0 .004 25 25" lugre="100 1 .1 .2 .1"/>',
    '<dcmotor joint="a" motorconst=".5" resistance="2" input="pos" controller="5 1 1 0 0 9"/>',
]
PLUGIN = '<plugin joint="a" plugin="mujoco.pid"><config key="kp" value="4"/></plugin>'


def arm(actuator):
    return f"""<mujoco><extension><plugin plugin="mujoco.pid"/></extension><worldbody><body>
        <joint name="a" range="-90 90"/><joint name="capped" axis="1 0 0" actuatorfrcrange="-2 2"/>
        <geom size=".1"/><body><joint name="ball" type="ball"/><geom size=".1"/></body>
        </body></worldbody>
        <tendon><fixed name="capped" actuatorfrcrange="-.1 .1"><joint joint="a" coef="1"/></fixed>
        </tendon><actuator>{actuator}</actuator></mujoco>"""


def forces(actuator, *edits):
    """While the arm is led along one path, under one series of controls."""
    env, found = Robot(arm(actuator), *edits), []
    for step in range(20):
        env.data.qpos[:], env.data.qvel[:] = env.model.qpos0, 0.2
        env.data.qpos[0], env.data.ctrl[:] = 0.01 * step, 0.2 + 0.03 * step
        mujoco.mj_step(env.model, env.data)
        found.append(env.data.qfrc_actuator.copy())
    return np.array(found)


@pytest.mark.parametrize("actuator", ACTUATORS)
def test_each_type_of_actuator_gives_its_share_of_force(actuator):
    stock = forces(actuator)
    assert abs(stock).max() > 0.01
    for factor in (0, 0.3, 2):
        found = forces(actuator, Edit("motor", 0, factor))
        np.testing.assert_allclose(found, factor * stock, atol=1e-8)


@pytest.mark.parametrize("actuator", [PLUGIN, '<pid joint="a" kp="5" input="pos ff"/>'])
def test_a_force_that_cannot_be_scaled_can_only_be_killed(actuator):
    assert forces(actuator).any() and not forces(actuator, Edit("motor", "a", 0)).any()
    with pytest.raises(InputError, match="cannot scale"):
        forces(actuator, Edit("motor", "a", 0.5))


def test_a_heavier_link_has_the_same_muscles():
    muscle = '<muscle joint="a"/>'
    np.testing.assert_allclose(forces(muscle, Edit("mass", None, 4)), forces(muscle))


def test_an_index_counts_actuators_and_not_controls():
    both = '<pid joint="a" kp="5" input="pos vel"/><motor joint="capped"/>'
    found, stock = forces(both, Edit("motor", 1, 0.5)), forces(both)
    np.testing.assert_allclose(found[:, :2], stock[:, :2] * [1, 0.5])
    with pytest.raises(InputError, match='unknown motor "2"'):
        forces(both, Edit("motor", 2, 0.5))
