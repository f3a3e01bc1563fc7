"""What a step and an episode mean. The host loop and the scan both call this.

A step's functions take one lane or a row for each, from NumPy or from `jax.numpy`.
"""

from collections.abc import Sequence
from types import ModuleType
from typing import NamedTuple

import jax
import numpy as np

from metahebb.bodies.schedule import Edits, blinded
from metahebb.bodies.wiring import Wiring
from metahebb.config import TaskConfig
from metahebb.rollout.episodes import SCORES, Outcome
from metahebb.simulators.interface import Totals
from metahebb.spaces.normalisation import Normaliser

# An index into the observation, and the least and greatest value that it may have.
type Limits = Sequence[tuple[int, tuple[float, float]]]


class Endings[A](NamedTuple):
    """How some episodes ended, one row each."""

    totals: Totals[A]
    steps: A
    lost: A  # whether the last output was NaN, so that its step was never taken
    observed: A  # the sum of the last observation
    sums: A  # of each centred feature, and of its square


def blindness(edits: Edits, size: int) -> np.ndarray:
    """Which observations read zero."""
    mask = np.zeros(size, bool)
    mask[blinded(edits)] = True
    return mask


def sense[A: (np.ndarray, jax.Array)](
    observation: A, blind: A | None, normaliser: Normaliser, features: int, xp: ModuleType = np
) -> tuple[A, A]:
    """The policy's inputs, and the centred features from which the statistics grow."""
    if blind is not None:
        observation = xp.where(blind, 0, observation)
    centred = observation - normaliser.mean
    return normaliser.scaled(centred), centred[..., :features]


def drive[A: (np.ndarray, jax.Array)](
    outputs: A, wiring: Wiring[A] | None, xp: ModuleType = np
) -> A:
    """What each motor gets, on the scale of the outputs."""
    if wiring is None:
        return outputs
    return wiring.sign * xp.take_along_axis(outputs, wiring.source, -1)


def lost[A: (np.ndarray, jax.Array)](outputs: A, xp: ModuleType = np) -> A:
    """Whether the policy has no action to give."""
    return xp.isnan(outputs).any(-1)


def strayed[A: (np.ndarray, jax.Array)](observation: A, fences: Limits) -> A:
    """Whether an observation is outside any of the fences, of which there is at least one."""
    first, *others = (
        (observation[..., target] < low) | (observation[..., target] > high)
        for target, (low, high) in fences
    )
    for outside in others:
        first = first | outside
    return first


def conclude(task: TaskConfig, endings: Endings[np.ndarray]) -> Outcome:
    """Each episode's fitness, and whether it failed. A failed one adds nothing to the sums."""
    totals, sums = endings.totals, np.asarray(endings.sums, float)
    scores = np.zeros(len(sums), SCORES)
    scores["return"], scores["distance"] = totals.reward, totals.distance
    scores["steps"] = endings.steps - endings.lost
    with np.errstate(all="ignore"):
        if task.info_key:
            scores["fitness"] = totals.summed
        elif task.fitness == "distance":
            scores["fitness"] = totals.distance
        else:
            scores["fitness"] = totals.reward - totals.summed
        finite = np.isfinite(scores["fitness"] + sums.sum((1, 2)) + endings.observed)
    scores["failed"] = totals.failed.astype(bool) | endings.lost | ~finite
    return Outcome(scores, np.where(scores["failed"][:, None, None], 0, sums))
