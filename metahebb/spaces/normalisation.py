"""Running statistics of the observations, and the frozen scaling that they give."""

from typing import NamedTuple

import jax
import numpy as np

from metahebb.spaces.vectors import Spaces

# Spread below this share of a feature's size is rounding error.
_RESOLUTION = 1e-12


class Moments(NamedTuple):
    """Count, mean and variance of each feature."""

    samples: float
    mean: np.ndarray
    variance: np.ndarray

    @staticmethod
    def of(features: np.ndarray) -> Moments:
        centred = features - features[0]  # exact for a constant feature
        return Moments(len(features), features[0] + centred.mean(0), centred.var(0))

    def add(self, samples: float, total: np.ndarray, squares: np.ndarray) -> Moments:
        """Take in more samples, given as the sums of (x − mean) and (x − mean)²."""
        count = self.samples + samples
        shift = total / count
        variance = (self.samples * self.variance + squares) / count - shift**2
        return Moments(count, self.mean + shift, np.maximum(variance, 0))


class Normaliser(NamedTuple):
    """Scales flat observations. It works in float64, so that a large offset costs no precision."""

    mean: np.ndarray
    scale: np.ndarray

    @staticmethod
    def of(spaces: Spaces, moments: Moments | None) -> Normaliser:
        """Without moments the features pass unchanged. Pixels always go to [0, 1]."""
        mean, scale = np.zeros(spaces.size), np.ones(spaces.size)
        scale[spaces.features :] = spaces.pixel_scale
        if moments is not None:
            deviation = np.sqrt(moments.variance)
            varies = deviation > _RESOLUTION * np.abs(moments.mean)
            mean[: spaces.features] = moments.mean
            scale[: spaces.features] = 1 / np.where(varies, deviation, 1)
        return Normaliser(mean, scale)

    def __call__(self, observation: np.ndarray) -> np.ndarray:
        return self.scaled(observation - self.mean)

    def scaled[A: (np.ndarray, jax.Array)](self, centred: A) -> A:
        return (centred * self.scale).astype(np.float32)
