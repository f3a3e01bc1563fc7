"""Make parts of a raw observation read zero. The indices are those of the flat one."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict, MultiBinary, Tuple

from metahebb.errors import InputError
from metahebb.spaces.vectors import Spaces


def blind(spaces: Spaces, observation: Any, indices: Sequence[int]) -> Any:
    if not indices:
        return observation
    return _blind(spaces.observation, observation, spaces.mask(indices))


def with_zeros(spaces: Spaces, indices: Sequence[int]) -> gym.Space:
    """The observation space, with its bounds widened to take in those zeros."""
    return _widened(spaces.observation, spaces.mask(indices))


def _parts(space: Dict | Tuple, mask: np.ndarray) -> list[tuple[Any, gym.Space, np.ndarray]]:
    named = list(space.items() if isinstance(space, Dict) else enumerate(space))
    masks = np.split(mask, np.cumsum([gym.spaces.flatdim(part) for _, part in named])[:-1])
    return [(*each, own) for each, own in zip(named, masks, strict=True)]


def _blind(space: gym.Space, value: Any, mask: np.ndarray) -> Any:
    if not mask.any():
        return value
    if isinstance(space, Dict | Tuple):
        parts = {key: _blind(part, value[key], own) for key, part, own in _parts(space, mask)}
        return parts if isinstance(space, Dict) else tuple(parts.values())
    value = np.array(value)
    value[mask.reshape(value.shape)] = 0
    return value


def _widened(space: gym.Space, mask: np.ndarray) -> gym.Space:
    if not mask.any() or isinstance(space, MultiBinary):
        return space
    if isinstance(space, Dict | Tuple):
        parts = [(key, _widened(part, own)) for key, part, own in _parts(space, mask)]
        return Dict(parts) if isinstance(space, Dict) else Tuple(part for _, part in parts)
    if not isinstance(space, Box):
        raise InputError(f"a value of {space} has no part that can read zero, outside the network")
    hit = mask.reshape(space.shape)
    low, high = (
        np.where(hit & (space.low > 0), 0, space.low),
        np.where(hit & (space.high < 0), 0, space.high),
    )
    return Box(low, high, dtype=space.dtype.type)
