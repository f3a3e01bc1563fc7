"""What a block of episodes asks for, and what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from metahebb.config import Body, Fence
from metahebb.policy.probes import Controls
from metahebb.spaces.normalisation import Normaliser

SCORES = np.dtype(
    [("fitness", float), ("return", float), ("distance", float), ("failed", bool), ("steps", int)]
)


class Trial(NamedTuple):
    """What one episode asks of an individual. The seed decides both the start and the birth."""

    body: Body
    seed: int
    controls: Controls | None = None


@dataclass(frozen=True)
class Block:
    """Some consecutive episodes, in which each genome meets its trials in turn.

    Episode e runs in lane e % width however a generation is cut into blocks, so that the cut
    cannot change a result.
    """

    genomes: np.ndarray  # from the individual of the first episode on
    trials: Sequence[Trial]
    episodes: range
    steps: int
    normaliser: Normaliser
    fences: Sequence[Fence] = ()
    # How many trials each genome has to itself; they too begin with the first individual's. If
    # None, all genomes meet all trials.
    own: int | None = None

    @property
    def each(self) -> int:
        """Episodes for each genome."""
        return self.own or len(self.trials)


class Outcome(NamedTuple):
    """One row an episode."""

    scores: np.ndarray
    sums: np.ndarray  # of each centred feature, and of its square


def masked(scores: np.ndarray, name: str) -> np.ndarray:
    """A column of `SCORES`, with NaN for each failed episode: what a blow-up pays is noise."""
    return np.where(scores["failed"], np.nan, scores[name])
