"""Estimates over seeds. A seed is the unit: its episodes and bodies are not independent."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

FEWEST_SEEDS = 3


class Estimate(NamedTuple):
    """A mean, with its 95% interval if there are enough seeds for one."""

    mean: float
    interval: tuple[float, float] | None


def mean_interval(values: Sequence[float]) -> Estimate:
    """Student's t interval. With a handful of seeds, a bootstrap's is far too narrow."""
    mean = float(np.mean(values))
    if len(values) < FEWEST_SEEDS:
        return Estimate(mean, None)
    return _around(mean, _squared_error(values), len(values) - 1)


def difference_interval(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """Welch's interval on mean(first) − mean(second)."""
    mean = float(np.mean(first) - np.mean(second))
    if min(len(first), len(second)) < FEWEST_SEEDS:
        return Estimate(mean, None)
    a, b = _squared_error(first), _squared_error(second)
    if a + b == 0:
        return Estimate(mean, (mean, mean))
    return _around(mean, a + b, (a + b) ** 2 / (a**2 / (len(first) - 1) + b**2 / (len(second) - 1)))


def worst_quarter(values: Sequence[float]) -> float:
    """The mean of the lowest quarter, rounded up to a whole number of values."""
    return float(np.mean(np.sort(values)[: math.ceil(len(values) / 4)]))


def _squared_error(values: Sequence[float]) -> float:
    return float(np.var(values, ddof=1)) / len(values)


def _around(mean: float, squared_error: float, freedom: float) -> Estimate:
    from scipy import special  # slow to import, and few commands need it

    half = float(special.stdtrit(freedom, 0.975)) * math.sqrt(squared_error)
    return Estimate(mean, (mean - half, mean + half))
