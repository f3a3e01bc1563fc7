"""One genome for both sides of a symmetric robot.

Each side has its own copy of the network. The second sees the world in a mirror, and so each
drives its own motors as the other would. A motor on the middle line takes the mean of both.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from gymnasium.spaces import Box
from jaxtyping import Array, Float

from metahebb.config import Symmetry
from metahebb.errors import InputError
from metahebb.spaces import Spaces
from metahebb.spaces.normalisation import Moments


class Reflection(NamedTuple):
    """In the mirror, entry i of a vector is `sign[i] · vector[source[i]]`."""

    source: np.ndarray
    sign: np.ndarray

    @staticmethod
    def of(size: int, pairs: tuple[tuple[int, int], ...], negated: tuple[int, ...]) -> Reflection:
        source = np.arange(size)
        for first, second in pairs:
            source[[first, second]] = second, first
        flipped = np.isin(source, negated) | np.isin(np.arange(size), negated)
        return Reflection(source, np.where(flipped, -1, 1).astype(np.float32))

    @staticmethod
    def joined(parts: list[Reflection]) -> Reflection:
        """For the concatenation of the parts' vectors."""
        starts = np.cumsum([0, *(len(part.source) for part in parts[:-1])])
        sources = [part.source + start for part, start in zip(parts, starts, strict=True)]
        return Reflection(np.concatenate(sources), np.concatenate([part.sign for part in parts]))

    def __call__[A: (np.ndarray, Array)](self, vector: A) -> A:
        return vector[self.source] * self.sign


class Mirror:
    def __init__(self, symmetry: Symmetry, spaces: Spaces) -> None:
        if spaces.images or not isinstance(spaces.action, Box):
            raise InputError(f"policy.mirror needs Box actions and no images, not {spaces}")
        for name, size in ("observations", spaces.features), ("actions", spaces.outputs):
            if (last := max(symmetry.named(name), default=-1)) >= size:
                raise InputError(f"policy.symmetry names index {last} of {size} {name}")
        self.features = Reflection.of(
            spaces.features, symmetry.observations, symmetry.negated_observations
        )
        self.outputs = Reflection.of(spaces.outputs, symmetry.actions, symmetry.negated_actions)
        motors, partners = np.arange(spaces.outputs), self.outputs.source
        self._own = motors[motors <= partners]
        self.driven = len(self._own)  # by each side
        # For each motor: the output that drives it, and how much of each side's.
        self._driver = np.searchsorted(self._own, np.minimum(motors, partners))
        first = (np.sign(partners - motors) + 1) / 2
        self._shares = np.float32([first, (1 - first) * self.outputs.sign])

    def commands(self, sides: Float[Array, "2 driven"]) -> Float[Array, " motors"]:
        return jnp.sum(sides[:, self._driver] * self._shares, 0)

    def pooled(self, moments: Moments) -> Moments:
        """Of the observations and their mirror images, so that scaling keeps the symmetry."""
        image = self.features(moments.mean)
        variance = (moments.variance + moments.variance[self.features.source]) / 2
        spread = ((moments.mean - image) / 2) ** 2
        return Moments(moments.samples, (moments.mean + image) / 2, variance + spread)
