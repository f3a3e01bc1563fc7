"""The public interface by which a Gymnasium env offers a twin in JAX. See docs/jax-envs.md."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import jax
from jax.typing import ArrayLike

type Info = Mapping[str, ArrayLike]


class JaxEnv[Parameters, State](ABC):
    """The same task as a Gymnasium env, whose class holds it as `jax_twin`. It only trains.

    `reset` and `step` are pure, and are written for one episode. Parameters and states are numbers
    or arrays in any nesting, with the same shapes in every body.
    """

    @abstractmethod
    def parameters(self, *args: Any, **kwargs: Any) -> Parameters:
        """One body's numbers. This is plain Python, and is not traced.

        Name each argument of the env's constructor that the twin honours: it gets the body's value
        or the constructor's default. Raise NotImplementedError, with the reason, for a value that
        it cannot honour.
        """

    @abstractmethod
    def reset(self, parameters: Parameters, key: jax.Array) -> tuple[State, ArrayLike, Info]:
        """The first state, observation and info. It runs once for all who share the start."""

    @abstractmethod
    def step(
        self, parameters: Parameters, state: State, action: jax.Array
    ) -> tuple[State, ArrayLike, ArrayLike, ArrayLike, Info]:
        """The next state, the observation, the reward, whether the episode has ended, and info."""
