import numpy as np

from metahebb.physics.linear import solve
from tests.physics.models import assert_equal_in_double


def test_a_sparse_system_is_solved_from_its_lower_triangle():
    rng = np.random.default_rng(0)
    root = rng.normal(size=(9, 9)) * (rng.random((9, 9)) < 0.2)
    matrix, right = root @ root.T + np.eye(9), rng.normal(size=9)
    assert_equal_in_double(solve(np.tril(matrix), right), np.linalg.solve(matrix, right))
