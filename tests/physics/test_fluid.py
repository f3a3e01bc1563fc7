import numpy as np
import pytest

from metahebb.physics.fluid import fluid_force
from metahebb.physics.kinematics import velocities
from tests.physics.models import NAMES, assert_equal_in_double, load, posed

WET = [name for name in NAMES if load(name).opt.density]


def drag(now, speeds):
    velocity = velocities(now.tree, now.pose, speeds)
    return fluid_force(now.tree, now.numbers.links, now.numbers.fluid, now.pose, velocity)


@pytest.mark.parametrize("name", WET)
def test_drag_matches_and_its_damping_is_its_slope(name):
    for now in posed(load(name)):
        force, damping = drag(now, now.speeds)
        assert_equal_in_double(force @ now.to_world, now.data.qfrc_fluid)
    step = 1e-5 * np.random.default_rng(0).normal(size=now.tree.nv)
    change = drag(now, now.speeds - step)[0] - drag(now, now.speeds + step)[0]
    # A central difference is exact for a quadratic.
    assert_equal_in_double(change / 2, np.float64(damping @ step))
