import numpy as np

from metahebb.physics.forces import motor_force, passive_force
from tests.physics.models import assert_equal_in_double, posed


def test_springs_and_dampers_match(model):
    for now in posed(model):
        ours = passive_force(now.tree, now.numbers.passive, now.data.qpos, now.speeds)
        assert_equal_in_double(ours @ now.to_world, now.data.qfrc_spring + now.data.qfrc_damper)


def test_motors_match_and_their_damping_is_their_slope(model):
    for now in posed(model):
        fixed, data = (now.tree, now.structure.driven, now.numbers.motors), now.data
        force, damping = motor_force(*fixed, data.qpos, data.qvel, data.ctrl)
        assert_equal_in_double(force, data.qfrc_actuator)
        faster, _ = motor_force(*fixed, data.qpos, data.qvel + 1e-6, data.ctrl)
        # The force is piecewise linear, so the difference has only rounding error: 1e-15 / 1e-6.
        np.testing.assert_allclose(
            np.float64((force - faster) / 1e-6), np.float64(damping), atol=1e-7
        )
