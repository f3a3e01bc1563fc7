import math

import numpy as np
import pytest

from metahebb.physics.control import Cells
from metahebb.physics.program import Program
from metahebb.physics.tracing import clip, operand, sin_cos, sqrt, where
from tests.physics.models import run_traced


def test_numbers_fold_and_equal_expressions_are_shared():
    x, y = Cells.argument(Program(), "ctrl", 2).get()
    assert (x * 0, x - x, 0 / x) == (0, 0, 0)
    same = [(x * 1 + 0, x), (x * y, y * x), (x - y, -(y - x)), (-x * -2, 2 * x), (2 - x, -(x - 2))]
    for a, b in [*same, (clip(x, -math.inf, math.inf), x), (where(x > y, y, y), y)]:
        assert operand(a) == operand(b)


def test_python_cannot_branch_on_a_traced_value():
    (x,) = Cells.argument(Program(), "ctrl", 1).get()
    for condition in x, x > 0:
        with pytest.raises(TypeError, match="where"):
            bool(condition)


def test_arithmetic_agrees_with_python():
    def expressions(a, b, c):
        return [
            1 - (a * b - (c * 3 - a)) - 2 * (b - 4) * c,
            -a / b + 2 / -c - a / 4,
            sqrt(abs(-a)) - clip(b, -0.5, c),
            where((a < b) & (c > 0) | (a <= -1) ^ (b > c) ^ True, -a, 2.0),
        ]

    inputs = np.random.default_rng(0).choice([-4, -2, -1, -0.25, 0.25, 1, 4], (3, 64))
    inputs[0] = np.sign(inputs[0]) * inputs[0] ** 2
    expected = np.transpose([expressions(*column) for column in inputs.T])
    # Powers of two leave nothing to round.
    np.testing.assert_array_equal(run_traced(lambda _, x: expressions(*x), inputs, 4), expected)


def test_sine_and_cosine_are_good_to_a_few_roundings():
    angles = np.linspace(-7, 7, 4096, dtype=np.float32)
    exact = [np.sin(np.float64(angles)), np.cos(np.float64(angles))]
    # One rounding of an angle near 7 is 5e-7.
    np.testing.assert_allclose(
        run_traced(lambda _, x: sin_cos(x[0]), [angles], 2), exact, atol=5e-7
    )
