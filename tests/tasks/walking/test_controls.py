import mujoco
import numpy as np
import pytest

from metahebb.errors import InputError
from tests.tasks.walking.models import SERVOS, walker

KEY = '<keyframe><key qpos="0 0 1 1 0 0 0 .2 .2 -.2 -.2"/></keyframe>'


def with_first(motor, **kwargs):
    others = SERVOS.partition("/>")[2]
    return walker({"motors": f'<{motor} joint="hip0"/>{others}', "top": KEY}, **kwargs)


def torque(env, action, angle=0.2, speed=0.0):
    """What MuJoCo says that the first joint feels."""
    env.reset(seed=0)
    env.data.qpos[7], env.data.qvel[6] = angle, speed
    env.data.ctrl = env.terms.controls(np.eye(env.model.nu)[0] * action)
    mujoco.mj_forward(env.model, env.data)
    return env.data.qfrc_actuator[6]


@pytest.mark.parametrize(
    "motor",
    [
        'position kp="50"',
        'position kp="50" gear="-3"',
        'general gainprm="7" biastype="affine" biasprm="2 -50 0"',
        'pid kp="50" kv="1"',
    ],
)
def test_a_servo_holds_the_pose_at_zero_and_swings_at_one(motor):
    env = with_first(motor)
    assert torque(env, 0) == pytest.approx(0, abs=1e-9)
    assert torque(env, 1, 0.2 + 0.6 * np.sign(torque(env, 1))) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("motor", "most"),
    [
        ('motor gear="30" ctrlrange="-2 2"', 60),
        ('motor gear="3" forcerange="-5 5"', 15),
        ('motor gear="3"', 10 * 9.81 * (0.3 * np.cos(0.2) + 0.05) / 2),
    ],
)
def test_a_motor_rests_at_zero_and_gives_its_all_at_one(motor, most):
    env = with_first(motor)
    assert torque(env, 0) == 0 and torque(env, 1) == pytest.approx(most, rel=1e-3)
    assert torque(with_first(motor, action_scale=0.5), 1) == pytest.approx(most / 2, rel=1e-3)


def test_a_speed_is_asked_of_a_velocity_servo():
    env = with_first('velocity kv="2" gear="2"')
    assert torque(env, 0) == 0 and torque(env, 1, speed=10) == pytest.approx(0)


def test_a_filter_starts_where_it_holds_the_pose():
    assert torque(with_first('position kp="50" timeconst=".1"'), 0) == pytest.approx(0, abs=1e-9)


def test_any_other_actuator_spans_its_range_and_needs_one():
    terms = with_first('damper kv="1" ctrlrange="0 4"').terms
    assert (terms.centre[0], terms.reach[0]) == (2, 2)
    with pytest.raises(InputError, match="give it a ctrlrange"):
        with_first('general gaintype="affine"')
