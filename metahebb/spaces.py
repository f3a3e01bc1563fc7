"""Between an env's spaces and the flat vectors that a network takes and gives."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

from metahebb.errors import InputError

MOST_VALUES = 10_000_000
_SMALLEST_IMAGE = 32
# Envs write "no bound" as the largest float32.
_HUGE = 1e30
_NEARLY_ONE = 1 - 1e-7
_SIMPLE = (Box, Discrete, MultiDiscrete, MultiBinary)


class Spaces:
    """An env's observation and action spaces, as a network meets them.

    A flat observation is Gymnasium's flattening with any images moved to the end: `features`
    numbers, then the pixels of each of `images`. An action is decoded from `outputs` numbers in
    [-1, 1].
    """

    def __init__(self, observation: gym.Space, action: gym.Space) -> None:
        self.observation, self.action = observation, action
        if not isinstance(action, _SIMPLE):
            raise InputError(
                f"the action space {type(action).__name__} is not supported; "
                "use Box, Discrete, MultiDiscrete or MultiBinary"
            )
        leaves = list(_leaves(observation))
        sizes = [gym.spaces.flatdim(leaf) for leaf in leaves]
        self.size, self.outputs = sum(sizes), gym.spaces.flatdim(action)
        _check_size(max(self.size, self.outputs))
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
        if self._is_array:
            flat = np.asarray(observation).ravel()
        else:
            flat = gym.spaces.flatten(self.observation, observation)  # type: ignore[assignment]
        if flat.size != self.size:
            raise InputError(
                f"the observation has {flat.size} values, but its space "
                f"{self.observation!s:.200} has {self.size}"
            )
        return flat if self._order is None else flat[self._order]

    def flatten_all(self, observations: Sequence[Any]) -> Any:
        """One row each."""
        if self._is_array and self._order is None:
            return np.array(observations).reshape(len(observations), self.size)
        return list(map(self.flatten, observations))

    @functools.cached_property
    def decode(self) -> Callable[[np.ndarray], np.ndarray]:
        """From finite outputs, one row a lane, to actions inside the action space."""
        space = self.action
        if isinstance(space, Box):
            return _box_decoder(space)
        if isinstance(space, Discrete):
            return lambda y: (y.argmax(1) + space.start).astype(space.dtype, copy=False)
        if isinstance(space, MultiBinary):
            return lambda y: (y > 0).astype(space.dtype).reshape(-1, *space.shape)
        assert isinstance(space, MultiDiscrete)
        cuts = np.cumsum(space.nvec)[:-1]

        def choose(outputs: np.ndarray) -> np.ndarray:
            best = np.stack([group.argmax(1) for group in np.split(outputs, cuts, 1)], 1)
            return (best.reshape(-1, *space.shape) + space.start).astype(space.dtype)

        return choose

    def fits(self, other: "Spaces") -> bool:
        """Whether a network made for these spaces has the right sizes for the other's."""
        mine, theirs = (
            (each.features, each.images, each.outputs, type(each.action), each.action.shape)
            for each in (self, other)
        )
        return mine == theirs

    def __str__(self) -> str:
        return f"{self.size} observations and {self.outputs} outputs"

    def to_data(self) -> dict[str, Any]:
        return {"observation": _to_data(self.observation), "action": _to_data(self.action)}

    @staticmethod
    def from_data(data: dict[str, Any]) -> "Spaces":
        budget = [0]
        return Spaces(_from_data(data["observation"], budget), _from_data(data["action"], budget))


def _check_size(size: int) -> None:
    if size > MOST_VALUES:
        raise InputError(f"a space has {size:,} values, and the limit is {MOST_VALUES:,}")


def _leaves(space: gym.Space) -> Iterator[Any]:
    if isinstance(space, Dict | Tuple):
        for part in space.values() if isinstance(space, Dict) else space:
            yield from _leaves(part)
    elif isinstance(space, _SIMPLE):
        yield space
    else:
        raise InputError(
            f"the observation space {type(space).__name__} is not supported; "
            "use Box, Discrete, MultiDiscrete, MultiBinary, Dict or Tuple"
        )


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


def _box_decoder(space: Box) -> Callable[[np.ndarray], np.ndarray]:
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
            free = np.arctanh(np.clip(outputs.astype(np.float64), -_NEARLY_ONE, _NEARLY_ONE))
            actions = np.select(
                [floored & capped, floored, capped],
                [actions, floor + np.logaddexp(0, free), cap - np.logaddexp(0, -free)],
                free,
            )
        actions = np.minimum(np.maximum(np.rint(actions) if whole else actions, low), high)
        return actions.astype(space.dtype).reshape(shape)

    return stretch


def _to_data(space: Any) -> dict[str, Any]:
    if isinstance(space, Dict):
        return {"type": "Dict", "parts": [[key, _to_data(part)] for key, part in space.items()]}
    if isinstance(space, Tuple):
        return {"type": "Tuple", "parts": [_to_data(part) for part in space]}
    kind = next(kind for kind in _SIMPLE if isinstance(space, kind))
    data = {"type": kind.__name__, "shape": list(space.shape), "dtype": space.dtype.name}
    fields = {Box: ("low", "high"), Discrete: ("n", "start"), MultiDiscrete: ("nvec", "start")}
    for name in fields.get(kind, ()):
        values = np.asarray(getattr(space, name))
        data[name] = values.flat[0].item() if (values == values.flat[0]).all() else values.tolist()
    return data


def _from_data(data: dict[str, Any], budget: list[int]) -> gym.Space:
    if data["type"] == "Dict":
        return Dict([(key, _from_data(part, budget)) for key, part in data["parts"]])
    if data["type"] == "Tuple":
        return Tuple([_from_data(part, budget) for part in data["parts"]])
    shape, dtype = tuple(map(int, data["shape"])), np.dtype(data["dtype"])
    budget[0] += abs(math.prod(shape))
    _check_size(budget[0])
    if dtype.kind not in "biuf":
        raise InputError(f"a space cannot hold {dtype}")

    def full(name: str) -> Any:
        return np.full(shape, data[name], dtype)

    match data["type"]:
        case "Box":
            return Box(full("low"), full("high"), shape, dtype.type)
        case "Discrete":
            return Discrete(data["n"], start=data["start"], dtype=dtype.type)
        case "MultiDiscrete":
            return MultiDiscrete(full("nvec"), dtype.type, start=full("start"))
    return MultiBinary(shape)
