"""Between an env's spaces and the flat vectors that a network takes and gives."""

import contextlib
import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete, Tuple

from metahebb.errors import InputError
from metahebb.spaces.actions import Decoder, decoder
from metahebb.spaces.conformity import NUMERIC, conforming
from metahebb.spaces.stored import SIMPLE, check_size, from_data, to_data

_SMALLEST_IMAGE = 32


class Spaces:
    """An env's observation and action spaces, as a network meets them.

    A flat observation is Gymnasium's flattening with any images moved to the end: `features`
    numbers, then the pixels of each of `images`. An action is decoded from `outputs` numbers in
    [-1, 1].
    """

    def __init__(self, observation: gym.Space, action: gym.Space) -> None:
        self.observation, self.action = observation, action
        if not isinstance(action, SIMPLE):
            raise InputError(
                f"the action space {type(action).__name__} is not supported; "
                "use Box, Discrete, MultiDiscrete or MultiBinary"
            )
        leaves = list(_leaves(observation))
        sizes = [gym.spaces.flatdim(leaf) for leaf in leaves]
        self.size, self.outputs = sum(sizes), gym.spaces.flatdim(action)
        check_size(max(self.size, self.outputs))
        if not self.outputs:
            raise InputError("the env's action space is empty, so there is nothing to control")
        images = [leaf for leaf in leaves if _image_axes(leaf)]
        self.features = self.size - sum(map(gym.spaces.flatdim, images))
        self._order: np.ndarray | None = None
        self.images: list[tuple[int, ...]] = []
        if images:
            indices = np.split(np.arange(self.size), np.cumsum(sizes)[:-1])
            plain, pixels = [], []
            for leaf, index in zip(leaves, indices, strict=True):
                if axes := _image_axes(leaf):
                    image = index.reshape(leaf.shape).transpose(axes)
                    self.images.append((*image.shape[:2], math.prod(image.shape[2:])))
                    pixels.append(image.ravel())
                else:
                    plain.append(index)
            self._order = np.concatenate(plain + pixels)
        self.pixel_scale = np.repeat(
            [1 / float(leaf.high.max()) for leaf in images], [leaf.low.size for leaf in images]
        )
        self._is_array = isinstance(observation, Box)

    def __reduce__(self) -> tuple[Any, ...]:
        return Spaces.from_data, (self.to_data(),)

    def flatten(self, observation: Any) -> np.ndarray:
        """Raises InputError if the observation does not fit its space."""
        value = conforming(self.observation, observation)
        flat: Any = value.ravel() if self._is_array else gym.spaces.flatten(self.observation, value)
        return flat if self._order is None else flat[self._order]

    def flatten_traced(self, observation: Any) -> jax.Array:
        """`flatten` in JAX, where only the shapes can be checked."""
        flat = jnp.concatenate(list(_traced_parts(self.observation, observation)))
        return flat if self._order is None else flat[self._order]

    def flatten_all(self, observations: Sequence[Any]) -> np.ndarray | list[np.ndarray]:
        """One row each."""
        if self._is_array and self._order is None:
            with contextlib.suppress(TypeError, ValueError):
                rows = np.array(observations)
                if rows.shape[1:] == self.observation.shape and rows.dtype.kind in NUMERIC:
                    return rows.reshape(len(rows), self.size)
        return list(map(self.flatten, observations))

    def mask(self, indices: Sequence[int]) -> np.ndarray:
        """Where these entries of a flat observation are in Gymnasium's own flattening."""
        mask = np.zeros(self.size, bool)
        mask[list(indices) if self._order is None else self._order[list(indices)]] = True
        return mask

    @functools.cached_property
    def decode(self) -> Decoder:
        """From finite outputs, one row a lane, to actions inside the action space."""
        return decoder(self.action)

    def fits(self, other: Spaces) -> bool:
        """Whether a network made for these spaces has the right sizes for the other's."""
        mine, theirs = (
            (each.features, each.images, each.outputs, type(each.action), each.action.shape)
            for each in (self, other)
        )
        return mine == theirs

    def __str__(self) -> str:
        return f"{self.size} observations and {self.outputs} outputs"

    def to_data(self) -> dict[str, Any]:
        return {"observation": to_data(self.observation), "action": to_data(self.action)}

    @staticmethod
    def from_data(data: dict[str, Any]) -> Spaces:
        budget = [0]
        return Spaces(from_data(data["observation"], budget), from_data(data["action"], budget))


def _leaves(space: gym.Space) -> Iterator[Any]:
    if isinstance(space, Dict | Tuple):
        for part in space.values() if isinstance(space, Dict) else space:
            yield from _leaves(part)
    elif isinstance(space, SIMPLE):
        yield space
    else:
        raise InputError(
            f"the observation space {type(space).__name__} is not supported; "
            "use Box, Discrete, MultiDiscrete, MultiBinary, Dict or Tuple"
        )


def _traced_parts(space: Any, value: Any) -> Iterator[jax.Array]:
    if isinstance(space, Dict | Tuple):
        for key, part in space.items() if isinstance(space, Dict) else enumerate(space):
            yield from _traced_parts(part, value[key])
        return
    array = jnp.asarray(value)
    if array.size != math.prod(space.shape):
        raise InputError(
            f"the observation has the shape {array.shape}, not {space.shape}; "
            "for several at once, use jax.vmap"
        )
    if isinstance(space, Discrete | MultiDiscrete):
        counts = np.ravel(space.n if isinstance(space, Discrete) else space.nvec).tolist()
        yield from map(jax.nn.one_hot, array.ravel() - np.ravel(space.start), counts, strict=True)
    else:
        yield array.ravel().astype(float)


def _image_axes(space: gym.Space) -> tuple[int, ...]:
    """The order of axes that puts height and width first, or () if the space is no image."""
    if not isinstance(space, Box) or space.low.ndim < 2 or space.low.min() != 0:
        return ()
    if space.high.min() != space.high.max() or space.high.max() not in (1, 255):
        return ()
    for first in range(space.low.ndim - 1):
        if min(space.shape[first : first + 2]) >= _SMALLEST_IMAGE:
            rest = [axis for axis in range(space.low.ndim) if axis not in (first, first + 1)]
            return (first, first + 1, *rest)
    return ()
