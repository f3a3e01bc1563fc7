"""What a simulator is. Each holds one episode in each of several lanes, and is of one of two kinds.

A host simulator is stepped from Python. A JAX simulator is two pure functions, so that whole
lives run in one compiled loop. Neither knows of fences, noise, blindness or fitness.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Self

import jax
import numpy as np

from metahebb.bodies.schedule import Edits
from metahebb.config import Body
from metahebb.spaces import Spaces
from metahebb.tasks.envs import EnvMaker

# MuJoCo warns only beyond 1e10, and a body that flies apart can end its episode before that.
BLOW_UP_SPEED = 1e4


class Totals[T](NamedTuple):
    """An episode so far. What the simulator does not measure is NaN."""

    reward: T
    distance: T
    summed: T  # the key of `info` that is the fitness, or the bonus that fitness leaves out
    failed: T


class Transition(NamedTuple):
    """One step of a JAX simulator."""

    observation: jax.Array
    reward: jax.Array
    distance: jax.Array  # from the start
    summed: jax.Array  # this step's part
    terminated: jax.Array
    failed: jax.Array


class Simulator(ABC):
    """Rewards may be skipped unless `rewarded`. With `fresh`, no env serves two episodes."""

    name: ClassVar[str]
    # One that drives an accelerator takes a whole generation, in the driver's process.
    uses_workers: ClassVar[bool] = True

    @abstractmethod
    def __init__(
        self, make: EnvMaker, spaces: Spaces, width: int, *, rewarded: bool, fresh: bool
    ) -> None: ...

    @classmethod
    def unsupported(cls, make: EnvMaker, spaces: Spaces, *, rewarded: bool) -> str | None:
        """Why it cannot train this task, or None if it can."""
        return None

    @abstractmethod
    def close(self) -> None: ...


class HostSimulator(Simulator):
    """`observation` (flat) and `reward` have one row a lane, and are current after each call."""

    observation: np.ndarray
    reward: np.ndarray

    @abstractmethod
    def reset(self, lane: int, body: Body, edits: Edits, seed: int, steps: int) -> None:
        """Start an episode of at most `steps` steps, with the edits that hold at birth."""

    @abstractmethod
    def set_edits(self, lane: int, edits: Edits) -> None:
        """Replace a lane's edits in mid-life."""

    @abstractmethod
    def step(self, lanes: np.ndarray, actions: np.ndarray) -> list[int]:
        """Step these lanes only. Returns those whose episode has ended."""

    @abstractmethod
    def totals(self, lane: int) -> Totals[float]: ...

    def rest(self) -> None:
        """No episode is running. An env that must live alone is closed; `totals` stay."""


class JaxSimulator[Start, World, State](Simulator):
    """`starts` and `world` run on the host. A start or a world describes one lane.

    `reset` and `step` are pure. Each array that they take or give has the lanes on its last axis.
    """

    @classmethod
    @abstractmethod
    def width(cls, make: EnvMaker, episodes: int, policy_numbers: int) -> int:
        """Lanes for a generation of this many episodes, if each policy holds this many numbers."""

    def covering(self, bodies: Sequence[Edits]) -> Self:
        """A simulator whose `world` takes all of these. It is compiled anew if it is another."""
        return self

    @abstractmethod
    def starts(self, trials: Sequence[tuple[Body, int]]) -> list[Start]:
        """What `reset` needs for each of these sampled bodies and seeds."""

    @abstractmethod
    def world(self, edits: Edits) -> World:
        """The numbers of one body. A lane's world can change between any two steps."""

    @abstractmethod
    def reset(self, start: Start) -> tuple[State, jax.Array]:
        """The first state and observation."""

    @abstractmethod
    def step(
        self, state: State, world: World, action: jax.Array, live: jax.Array
    ) -> tuple[State, Transition]:
        """What it gives for a lane that is not `live` is never read."""
