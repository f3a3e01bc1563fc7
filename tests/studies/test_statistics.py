import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from metahebb.studies.statistics import difference_interval, mean_interval, worst_quarter


def test_a_textbook_interval():
    # The standard deviation is 1, and t(0.975) with two degrees of freedom is 4.3027.
    assert mean_interval([1, 2, 3]) == (2, pytest.approx((2 - 2.4841, 2 + 2.4841), abs=1e-4))


@given(st.integers(0, 999), st.integers(3, 9), st.integers(3, 9))
def test_differences_are_welchs(seed, n, m):
    random = np.random.default_rng(seed)
    first, second = random.normal(0, 1, n), random.normal(1, 5, m)
    expected = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert difference_interval(first, second).interval == pytest.approx(tuple(expected))


def test_intervals_cover_the_truth_95_times_in_100():
    samples = np.random.default_rng(0).normal(size=(3000, 3))
    covered = [low < 0 < high for _, (low, high) in map(mean_interval, samples)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.012)


def test_too_few_seeds_get_no_interval():
    assert mean_interval([1, 3]) == (2, None)
    assert difference_interval([1, 3], [1, 1, 1]) == (1, None)
    assert difference_interval([2, 2, 2], [1, 1, 1]) == (1, (1, 1))


def test_the_worst_quarter():
    assert worst_quarter([8, 1, 7, 3, 6, 5, 9, 4]) == 2
    assert worst_quarter([5, 4]) == 4
