"""The locomotion tasks, over any physics that runs in JAX."""

import functools
from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from metahebb.bodies.schedule import Edits, physical, stages
from metahebb.config import Body
from metahebb.simulators.interface import BLOW_UP_SPEED, JaxSimulator, Transition
from metahebb.simulators.starts import Start, Starts
from metahebb.spaces import Spaces
from metahebb.tasks.envs import EnvMaker

type Array = np.ndarray | jax.Array


class World[Model](NamedTuple):
    model: Model
    masses: Array


class State[Physics](NamedTuple):
    physics: Physics
    landmarks: Array
    origin: Array


type First[Physics] = tuple[State[Physics], Array]  # with the first observation


class JaxLocomotion[Model, Physics](JaxSimulator[First[Physics], World[Model], State[Physics]]):
    """A subclass supplies the physics: its model, its first state, and a step."""

    def __init__(
        self, make: EnvMaker, spaces: Spaces, width: int, *, rewarded: bool, fresh: bool = False
    ) -> None:
        self._starts, self._rewarded = Starts(make), rewarded
        self._fields = self._starts.task.fields(rewarded)
        self._masses = functools.lru_cache(maxsize=256)(
            lambda edits: self._starts.model(edits).body_mass.copy()
        )

    @abstractmethod
    def _model(self, edits: Edits) -> Model: ...

    @abstractmethod
    def _at_rest(self, start: Start) -> Physics: ...

    @abstractmethod
    def _advance(
        self, physics: Physics, model: Model, ctrl: jax.Array, live: jax.Array
    ) -> tuple[Physics, dict[str, jax.Array]]:
        """One step of the env. Also returns `_fields`, as MjData has them after it."""

    def starts(self, trials: Sequence[tuple[Body, int]]) -> list[First[Physics]]:
        return [self._first(physical(stages(body)[0]), seed) for body, seed in trials]

    def _first(self, edits: Edits, seed: int) -> First[Physics]:
        start = self._starts.start(edits, seed)
        return State(self._at_rest(start), start.landmarks, start.position), start.observation

    def world(self, edits: Edits) -> World[Model]:
        return World(self._model(edits), self._masses(edits))

    def reset(self, start: First[Physics]) -> tuple[State[Physics], jax.Array]:
        return start[0], jnp.asarray(start[1])  # the stock env's own reset has done the work

    def step(
        self, state: State[Physics], world: World[Model], action: jax.Array, live: jax.Array
    ) -> tuple[State[Physics], Transition]:
        ctrl = jax.vmap(self._starts.task.controls, -1, -1)(action)
        physics, arrays = self._advance(state.physics, world.model, ctrl, live)
        landmarks, transition = jax.vmap(self._judge, -1, -1)(
            arrays | {"body_mass": jnp.asarray(world.masses)},
            jnp.asarray(state.landmarks),
            jnp.asarray(state.origin),
            action,
        )
        return State(physics, landmarks, state.origin), transition

    def _judge(
        self, arrays: dict[str, jax.Array], before: jax.Array, origin: jax.Array, action: jax.Array
    ) -> tuple[jax.Array, Transition]:
        task = self._starts.task
        healthy, landmarks, reward = task.healthy(arrays, jnp), before, jnp.float32(jnp.nan)
        if self._rewarded:
            reward = task.reward(arrays, before, action, healthy, jnp)
            landmarks = task.landmarks(arrays)
        return landmarks, Transition(
            task.observation(arrays, jnp),
            reward,
            task.position(arrays) - origin,
            self._starts.unearned * healthy,
            task.terminated(healthy),
            ~(jnp.abs(arrays["qvel"]) < BLOW_UP_SPEED).all(),
        )

    def close(self) -> None:
        self._starts.close()
