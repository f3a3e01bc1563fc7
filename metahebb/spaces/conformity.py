"""Check what an env returns, and name the part that is not what was due."""

import reprlib
from collections.abc import Mapping
from numbers import Real
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete, Tuple

from metahebb.errors import InputError

NUMERIC = "biuf"  # NumPy's kinds


def misfit(name: str, value: object, due: str) -> InputError:
    return InputError(f"{name} should be {due}, not {' '.join(reprlib.repr(value).split())}")


def number(value: object, name: str) -> float:
    """An array of one element counts as a number."""
    if isinstance(value, (float, int, np.bool, Real)):
        return float(value)
    array = _numbers(value)
    if array is None or array.size != 1:
        raise misfit(name, value, "one number")
    return float(array.item())


def conforming(space: gym.Space, value: Any, name: str = "the observation") -> Any:
    """`value` in the form of its space. A Box's bounds are advice, as they are to Gymnasium."""
    if type(space) is Box:
        if type(value) is np.ndarray and value.dtype.kind == "f" and value.shape == space.shape:
            return value
    elif isinstance(space, Discrete) and isinstance(value, int | np.integer):
        if space.start <= value < space.start + space.n:
            return int(value)
    elif isinstance(space, Dict):
        if not isinstance(value, Mapping) or value.keys() != space.spaces.keys():
            given = list(value) if isinstance(value, Mapping) else value
            raise misfit(name, given, f"a dict with the keys {list(space.spaces)}")
        return {k: _part(part, value[k], f"{name}[{k!r}]") for k, part in space.items()}
    elif isinstance(space, Tuple):
        listed = isinstance(value, tuple | list) or np.ndim(value) > 0
        if not listed or len(value) != len(space):
            raise misfit(name, value, f"a tuple of {len(space)}")
        return tuple(_part(part, value[i], f"{name}[{i}]") for i, part in enumerate(space))
    return _array(space, value, name)


def _part(space: gym.Space, value: object, name: str) -> Any:
    """Gymnasium casts a part to its space's type, which must not cut a fraction off."""
    part = conforming(space, value, name)
    if isinstance(space, Box) and np.dtype(space.dtype).kind != "f" and part.dtype != space.dtype:
        with np.errstate(invalid="ignore"):
            if (part.astype(space.dtype) != part).any():
                raise misfit(name, value, f"of its space's type, {space.dtype}")
    return part


def _array(space: Any, value: object, name: str) -> np.ndarray:
    array = _numbers(value)
    if array is None:
        raise misfit(name, value, f"numbers of the shape {space.shape}")
    if array.shape != space.shape:
        # Axes of length 1, or none at all, leave no doubt about which value is which.
        axes = tuple(length for length in space.shape if length != 1)
        if array.squeeze().shape != axes and array.shape != (np.prod(axes),):
            raise InputError(
                f"{name} has the shape {array.shape}, not the {space.shape} of {space!s:.200}"
            )
        array = array.reshape(space.shape)
    if isinstance(space, Box):
        return array
    counts = space.nvec if isinstance(space, MultiDiscrete) else space.n
    index = array - getattr(space, "start", 0)
    most = counts if isinstance(space, Discrete | MultiDiscrete) else 2
    if not ((index >= 0) & (index < most) & (index == np.floor(index))).all():
        raise misfit(name, value, f"in {space!s:.200}")
    return array.astype(space.dtype)


def _numbers(value: object) -> np.ndarray | None:
    try:
        array = np.asarray(value)
        if array.dtype == object and all(isinstance(item, Real) for item in array.flat):
            return array.astype(float)
    except TypeError, ValueError:  # it is ragged
        return None
    return array if array.dtype.kind in NUMERIC else None
