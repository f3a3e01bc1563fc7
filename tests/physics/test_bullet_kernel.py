"""What holds without PyBullet. tests/envs/test_quadruped.py compares the two step by step."""

import functools

import jax
import mujoco
import numpy as np
import pytest

from metahebb import BulletKernel
from metahebb.physics import KernelError

pytestmark = pytest.mark.slow

DURATION, TIMESTEP = 0.02, 0.005
STILL = np.zeros(7)


def ball(mass=2, joint="", timestep=TIMESTEP):
    """With a flywheel inside, which cannot reach the floor."""
    return mujoco.MjModel.from_xml_string(f"""<mujoco><option timestep="{timestep}"/>
        <worldbody><geom type="plane" size="0 0 1"/>
        <body><freejoint/><geom size="0.2" mass="{mass}" conaffinity="0" margin="0.01"/>
        <body><joint name="wheel" {joint}/><geom size="0.1" mass="1" conaffinity="0"/>
        </body></body></worldbody><actuator><motor joint="wheel"/></actuator></mujoco>""")


@functools.cache
def kernel():
    return BulletKernel([ball(), ball(mass=3)], DURATION, sweeps=5, contact_erp=0.9)


def start(height, qvel=STILL):
    return kernel().state(np.array([0, 0, height, 1, 0, 0, 0, 0]), qvel)


def after(steps, state):
    step, parameters = jax.jit(kernel().step), kernel().parameters(ball())
    for _ in range(steps):
        state = step(state, np.zeros(1), parameters)
    return [np.asarray(kernel().read(state, name)) for name in ("qpos", "qvel", "touching")]


def test_it_falls_against_bullets_drag_and_rests_on_the_floor():
    speed = 0
    for _ in range(40):
        speed += TIMESTEP * (9.81 - 0.04 * speed * (1 + speed))
    _, qvel, touching = after(10, start(1))
    assert qvel[2] == pytest.approx(-speed, rel=1e-5) and not touching.any()
    qpos, qvel, touching = after(100, start(1))
    assert (qpos[2], qvel[2]) == pytest.approx((0.2, 0), abs=1e-4)
    assert touching.tolist() == [0, 1, 0]


def test_friction_turns_a_slide_into_a_roll():
    _, qvel, _ = after(20, start(0.2, np.eye(7)[0]))
    assert 0.5 < qvel[0] < 0.9 and qvel[0] == pytest.approx(0.2 * qvel[4], rel=1e-3)


def test_a_robot_steps_alike_alone_and_among_any_number():
    random = np.random.default_rng(0)
    states = np.array([start(z, random.normal(size=7)) for z in np.linspace(0.19, 0.25, 19)])
    ctrl = random.normal(size=(19, 1))
    parameters = np.array([kernel().parameters(ball(mass)) for mass in np.linspace(1, 5, 19)])
    alone = list(map(jax.jit(kernel().step), states, ctrl, parameters, strict=True))
    np.testing.assert_array_equal(jax.vmap(kernel().step)(states, ctrl, parameters), alone)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"joint": 'damping="1"'}, "dof_damping"),
        ({"joint": 'type="slide"'}, "free robot of hinges"),
        ({"joint": 'range="-9 9"'}, "differ in their joints"),
        ({"timestep": 0.003}, "whole number"),
        ({"timestep": 0.01}, "a number that they all share"),
    ],
)
def test_it_says_why_it_cannot_step_a_model(changes, reason):
    with pytest.raises(KernelError, match=reason):
        kernel().parameters(ball(**changes))


def test_an_array_of_the_wrong_size_never_reaches_the_compiled_code():
    with pytest.raises(ValueError, match="ctrl has shape"):
        kernel().step(start(1), np.zeros(2), kernel().parameters(ball()))
