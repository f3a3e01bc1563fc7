import mujoco
import numpy as np

from metahebb.physics.dynamics import bias_force, inertias, mass_matrix
from tests.physics.models import assert_equal_in_double, posed


def test_the_mass_matrix_matches(model):
    theirs = np.zeros((model.nv, model.nv))
    for now in posed(model):
        for row, unit in zip(theirs, np.eye(model.nv), strict=True):
            mujoco.mj_mulM(model, now.data, row, unit)
        inertia = inertias(now.numbers.segments, now.pose)
        ours = mass_matrix(now.tree, now.pose, inertia, now.numbers.armature)
        assert_equal_in_double(now.to_world.T @ ours @ now.to_world, theirs)


def test_the_bias_force_matches(model):
    for now in posed(model):
        inertia, gravity = inertias(now.numbers.segments, now.pose), now.numbers.gravity
        ours = bias_force(now.tree, now.pose, inertia, now.speeds, now.velocity, gravity)
        assert_equal_in_double(ours @ now.to_world, now.data.qfrc_bias)
