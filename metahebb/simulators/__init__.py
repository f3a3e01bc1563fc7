"""Simulators hold one episode in each of several lanes, and step any subset of them."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from metahebb.bodies import Edits
from metahebb.config import Body

# MuJoCo warns only beyond 1e10, and a body that flies apart can end its episode before that.
BLOW_UP_SPEED = 1e4


class Tally(NamedTuple):
    """An episode so far. What the simulator does not measure is NaN."""

    fitness: float
    reward: float
    distance: float
    failed: bool


class Simulator(ABC):
    """`observation` (flat) and `reward` have one row a lane, and are current after each call."""

    observation: np.ndarray
    reward: np.ndarray

    @abstractmethod
    def reset(self, lane: int, body: Body, edits: Edits, seed: int, steps: int) -> None:
        """Start an episode of at most `steps` steps, with the edits that hold at birth."""

    @abstractmethod
    def strike(self, lane: int, edits: Edits) -> None:
        """Replace a lane's edits in mid-life."""

    @abstractmethod
    def step(self, lanes: np.ndarray, actions: np.ndarray) -> list[int]:
        """Step these lanes only. Returns those whose episode has ended."""

    @abstractmethod
    def tally(self, lane: int) -> Tally: ...

    @abstractmethod
    def close(self) -> None: ...
