"""A space as plain data, for an agent's file."""

import math
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

from metahebb.errors import InputError

MOST_VALUES = 10_000_000
SIMPLE = (Box, Discrete, MultiDiscrete, MultiBinary)


def check_size(size: int) -> None:
    if size > MOST_VALUES:
        raise InputError(f"a space has {size:,} values, and the limit is {MOST_VALUES:,}")


def to_data(space: Any) -> dict[str, Any]:
    if isinstance(space, Dict):
        return {"type": "Dict", "parts": [[key, to_data(part)] for key, part in space.items()]}
    if isinstance(space, Tuple):
        return {"type": "Tuple", "parts": [to_data(part) for part in space]}
    kind = next(kind for kind in SIMPLE if isinstance(space, kind))
    data = {"type": kind.__name__, "shape": list(space.shape), "dtype": space.dtype.name}
    fields = {Box: ("low", "high"), Discrete: ("n", "start"), MultiDiscrete: ("nvec", "start")}
    for name in fields.get(kind, ()):
        values = np.asarray(getattr(space, name))
        data[name] = values.flat[0].item() if (values == values.flat[0]).all() else values.tolist()
    return data


def from_data(data: dict[str, Any], budget: list[int]) -> gym.Space:
    if data["type"] == "Dict":
        return Dict([(key, from_data(part, budget)) for key, part in data["parts"]])
    if data["type"] == "Tuple":
        return Tuple([from_data(part, budget) for part in data["parts"]])
    shape, dtype = tuple(map(int, data["shape"])), np.dtype(data["dtype"])
    budget[0] += abs(math.prod(shape))
    check_size(budget[0])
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
        case "MultiBinary":
            return MultiBinary(shape)
    raise ValueError(f"it has a space of the unknown type {data['type']!s:.20}")
