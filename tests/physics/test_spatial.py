import mujoco
import numpy as np
import pytest

from metahebb.physics.spatial import rotation_matrix, turned
from tests.physics.models import assert_equal_in_double

QUATERNION = np.array([0.3, -1.1, 0.5, 0.7])


def test_a_quaternion_of_any_length_gives_a_rotation():
    theirs = np.zeros(9)
    mujoco.mju_quat2Mat(theirs, QUATERNION / np.linalg.norm(QUATERNION))
    assert_equal_in_double(rotation_matrix(QUATERNION).ravel(), theirs)


@pytest.mark.parametrize("rotation", [(0, 0, 0), (0.01, 0.02, -0.03), (3, -4, 5)])
def test_turning_matches(rotation):
    theirs, rotation = QUATERNION.copy(), np.array(rotation, float)
    mujoco.mju_quatIntegrate(theirs, rotation, 1)
    assert_equal_in_double(turned(QUATERNION, rotation), theirs)
