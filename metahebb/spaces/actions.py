"""From a network's outputs in [-1, 1] to actions."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import gymnasium as gym
import jax
import numpy as np
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete

from metahebb.errors import InputError

type Decoder = Callable[[Any], Any]  # of arrays from NumPy or from JAX

# Envs write "no bound" as the largest float32.
_HUGE = 1e30
_NEARLY_ONE = 1 - 1e-7


def decoder(space: gym.Space, xp: ModuleType = np) -> Decoder:
    """From finite outputs, one row a lane, to actions inside the space, in NumPy or `jax.numpy`."""
    if isinstance(space, Box):
        return _box_decoder(space, xp)
    dtype = _available(space.dtype, xp)
    if isinstance(space, Discrete):
        return lambda y: (y.argmax(1) + space.start).astype(dtype, copy=False)
    if isinstance(space, MultiBinary):
        return lambda y: (y > 0).astype(dtype).reshape(-1, *space.shape)
    assert isinstance(space, MultiDiscrete)
    cuts = np.cumsum(space.nvec)[:-1]

    def choose(outputs: np.ndarray) -> np.ndarray:
        best = xp.stack([group.argmax(1) for group in xp.split(outputs, cuts, 1)], 1)
        return (best.reshape(-1, *space.shape) + space.start).astype(dtype)

    return choose


def rerouted(space: gym.Space, action: Any, source: np.ndarray, sign: np.ndarray) -> Any:
    """What `action` becomes if the outputs that gave it are reordered, and then given a sign."""
    if isinstance(space, Discrete):
        outputs = np.arange(space.n) == action - space.start
    elif isinstance(space, MultiBinary):
        outputs = np.ravel(action) > 0
    elif not isinstance(space, Box):
        raise InputError(f"the actions of {space} cannot be rewired, outside the network")
    elif (space.low == -space.high).all() and (space.high == space.high.flat[0]).all():
        return (sign * np.ravel(action)[source]).reshape(space.shape).astype(space.dtype)
    else:
        outputs = _outputs_for(space, np.ravel(action))
    return decoder(space)((sign * outputs[source])[None])[0]


def _outputs_for(space: Box, action: np.ndarray) -> np.ndarray:
    """The inverse of `_box_decoder`."""
    floored, capped, floor, cap, middle, half = _ranges(space)
    with np.errstate(all="ignore"):
        above, below = (np.log(np.expm1(np.maximum(x, 0))) for x in (action - floor, cap - action))
        free = np.tanh(np.select([floored, capped], [above, -below], action))
        return np.where(floored & capped, np.nan_to_num((action - middle) / half), free)


def _ranges(space: Box) -> tuple[np.ndarray, ...]:
    """Whether each action has a floor and a cap; those two; its middle, and half its range."""
    low, high = (bound.ravel().astype(np.float64) for bound in (space.low, space.high))
    floored, capped = low > -_HUGE, high < _HUGE
    floor, cap = np.where(floored, low, 0), np.where(capped, high, 0)
    # The extra step gives the two ends of a range of integers a share as wide as the others'.
    whole = np.dtype(space.dtype).kind != "f"
    return floored, capped, floor, cap, (floor + cap) / 2, (cap - floor + whole) / 2


def _available(dtype: Any, xp: ModuleType) -> Any:
    """JAX has no 64-bit types unless it is told."""
    return dtype if xp is np else jax.dtypes.canonicalize_dtype(dtype)


def _box_decoder(space: Box, xp: ModuleType) -> Decoder:
    low, high = (bound.ravel().astype(np.float64) for bound in (space.low, space.high))
    shape, whole = (-1, *space.shape), np.dtype(space.dtype).kind != "f"
    dtype, finest = _available(space.dtype, xp), _available(np.float64, xp)
    if not whole and (low == -1).all() and (high == 1).all():
        return lambda y: y.astype(dtype).reshape(shape)
    floored, capped, floor, cap, middle, half = _ranges(space)
    closed = (floored & capped).all()

    def stretch(outputs: np.ndarray) -> np.ndarray:
        actions = middle + half * outputs
        if not closed:
            free = xp.arctanh(xp.clip(outputs.astype(finest), -_NEARLY_ONE, _NEARLY_ONE))
            actions = xp.select(
                [floored & capped, floored, capped],
                [actions, floor + xp.logaddexp(0, free), cap - xp.logaddexp(0, -free)],
                free,
            )
        actions = xp.minimum(xp.maximum(xp.rint(actions) if whole else actions, low), high)
        return actions.astype(dtype).reshape(shape)

    return stretch
