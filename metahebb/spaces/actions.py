"""From a network's outputs in [-1, 1] to actions."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete

type Decoder = Callable[[Any], Any]  # of arrays from NumPy or from JAX

# Envs write "no bound" as the largest float32.
_HUGE = 1e30
_NEARLY_ONE = 1 - 1e-7


def decoder(space: gym.Space, xp: ModuleType = np) -> Decoder:
    """From finite outputs, one row a lane, to actions inside the space, in NumPy or `jax.numpy`."""
    if isinstance(space, Box):
        return _box_decoder(space, xp)
    if isinstance(space, Discrete):
        return lambda y: (y.argmax(1) + space.start).astype(space.dtype, copy=False)
    if isinstance(space, MultiBinary):
        return lambda y: (y > 0).astype(space.dtype).reshape(-1, *space.shape)
    assert isinstance(space, MultiDiscrete)
    cuts = np.cumsum(space.nvec)[:-1]

    def choose(outputs: np.ndarray) -> np.ndarray:
        best = xp.stack([group.argmax(1) for group in xp.split(outputs, cuts, 1)], 1)
        return (best.reshape(-1, *space.shape) + space.start).astype(space.dtype)

    return choose


def _box_decoder(space: Box, xp: ModuleType) -> Decoder:
    low, high = (bound.ravel().astype(np.float64) for bound in (space.low, space.high))
    shape, whole = (-1, *space.shape), np.dtype(space.dtype).kind != "f"
    if not whole and (low == -1).all() and (high == 1).all():
        return lambda y: y.astype(space.dtype).reshape(shape)
    floored, capped = low > -_HUGE, high < _HUGE
    floor, cap = np.where(floored, low, 0), np.where(capped, high, 0)
    # The extra step gives the two ends of a range of integers a share as wide as the others'.
    middle, half = (floor + cap) / 2, (cap - floor + whole) / 2
    closed = (floored & capped).all()

    def stretch(outputs: np.ndarray) -> np.ndarray:
        actions = middle + half * outputs
        if not closed:
            free = xp.arctanh(xp.clip(outputs.astype(np.float64), -_NEARLY_ONE, _NEARLY_ONE))
            actions = xp.select(
                [floored & capped, floored, capped],
                [actions, floor + xp.logaddexp(0, free), cap - xp.logaddexp(0, -free)],
                free,
            )
        actions = xp.minimum(xp.maximum(xp.rint(actions) if whole else actions, low), high)
        return actions.astype(space.dtype).reshape(shape)

    return stretch
