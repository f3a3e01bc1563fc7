"""A user's `JaxEnv` in the compiled loop."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from metahebb.bodies.schedule import Edits
from metahebb.config import Body
from metahebb.physics import LANES
from metahebb.simulators.gymnasium_envs import POSITION, summed_key
from metahebb.simulators.interface import JaxSimulator, Transition
from metahebb.simulators.twin import Tree, Twin
from metahebb.spaces import Spaces
from metahebb.tasks.envs import EnvMaker

type Array = np.ndarray | jax.Array


class State(NamedTuple):
    parameters: Tree
    own: Tree
    origin: Array  # NaN until the twin has given a position


type First = tuple[State, Array]  # with the first observation


class TwinSimulator(JaxSimulator[First, None, State]):
    """A body's arguments hold for a whole life, so they are in the state, and there is no world."""

    name = "jax"

    def __init__(
        self, make: EnvMaker, spaces: Spaces, width: int, *, rewarded: bool, fresh: bool = False
    ) -> None:
        twin = Twin.of(make)
        assert twin is not None
        self._twin, self._task = twin, make.task

    @classmethod
    def width(cls, make: EnvMaker, episodes: int, policy_numbers: int) -> int:
        return LANES

    def starts(self, trials: Sequence[tuple[Body, int]]) -> list[First]:
        bodies = [self._twin.parameters(self._task, body.kwargs) for body, _ in trials]
        found = self._twin.reset(bodies, [seed for _, seed in trials])
        return [
            (State(parameters, own, np.float32(info.get(POSITION, np.nan))), seen.ravel())
            for parameters, own, seen, info in found
        ]

    def world(self, edits: Edits) -> None:
        return None

    def reset(self, start: First) -> tuple[State, jax.Array]:
        return start[0], jnp.asarray(start[1], jnp.float32)

    def step(
        self, state: State, world: None, action: jax.Array, live: jax.Array
    ) -> tuple[State, Transition]:
        return jax.vmap(self._step_one, -1, -1)(state, action)

    def _step_one(self, state: State, action: jax.Array) -> tuple[State, Transition]:
        own, seen, reward, done, info = self._twin.functions.step(
            state.parameters, state.own, action
        )
        position = _entry(info, POSITION, jnp.nan)
        origin = jnp.where(jnp.isnan(state.origin), position, state.origin)
        return State(state.parameters, own, origin), Transition(
            jnp.asarray(seen, jnp.float32).ravel(),
            jnp.asarray(reward, jnp.float32),
            position - origin,
            _entry(info, summed_key(self._task, info), 0.0),
            jnp.asarray(done, bool),
            jnp.asarray(False),  # a NaN is noticed in the sums
        )

    def close(self) -> None:
        """It holds no env."""


def _entry(info: Mapping[str, jax.typing.ArrayLike], key: str, default: float) -> jax.Array:
    return jnp.asarray(info.get(key, default), jnp.float32).reshape(())
