"""A policy jitted and vmapped over a fixed number of lanes, each of which holds one life."""

from typing import Any

import jax
import numpy as np

from metahebb.config import Probe
from metahebb.policies import Policy
from metahebb.probes import Controls, Probed, controls


class Lanes:
    """`width` lives side by side. A lane can be reborn while the others go on.

    With `recorded`, `activity` holds every layer after a step; otherwise only the output.
    """

    def __init__(
        self, policy: Policy, width: int, *, probed: bool = False, recorded: bool = False
    ) -> None:
        self.policy, self.width = policy, width
        self.activity: tuple[Any, ...] = ()
        individual: Any = Probed(policy) if probed else policy

        def init(genome: Any, seed: Any, *controls: Controls) -> Any:
            return individual.init(genome, jax.random.key(seed, impl="threefry2x32"), *controls)

        def give_birth(block: Any, lane: Any, *birth: Any) -> Any:
            return jax.tree.map(lambda lanes, new: lanes.at[lane].set(new), block, init(*birth))

        def step(*arguments: Any) -> Any:
            state, activity = individual.step(*arguments)
            return state, activity if recorded else activity[-1:]

        self._give_birth = jax.jit(give_birth, donate_argnums=0)
        self._step = jax.jit(jax.vmap(step), donate_argnums=1)
        genome = jax.ShapeDtypeStruct((policy.layout.size,), np.float32)
        extra = [controls(Probe(), policy, None)] if probed else []
        # The simulators are on the host, so a trip to a GPU at each step would only cost time.
        self._traits, self._state = jax.tree.map(
            lambda one: jax.numpy.zeros(
                (width, *one.shape), one.dtype, device=jax.devices("cpu")[0]
            ),
            jax.eval_shape(init, genome, np.uint32(0), *extra),
        )

    def give_birth(self, lane: int, genome: np.ndarray, seed: int, *controls: Controls) -> None:
        self._traits, self._state = self._give_birth(
            (self._traits, self._state), lane, genome, np.uint32(seed), *controls
        )

    def step(self, inputs: np.ndarray, reward: np.ndarray) -> np.ndarray:
        """Advance every lane by one step, and return the outputs."""
        signal = reward.astype(np.float32) if self.policy.config.modulated else None
        self._state, self.activity = self._step(self._traits, self._state, inputs, signal)
        return np.asarray(self.activity[-1])

    def rehearse(self) -> None:
        """Trace a step without running it, so that a faulty rule raises now."""
        inputs = np.zeros((self.width, self.policy.spaces.size), np.float32)
        jax.eval_shape(self._step, self._traits, self._state, inputs, inputs[:, 0])

    def weights(self, lane: int) -> tuple[np.ndarray, ...]:
        return tuple(np.array(matrix)[lane] for matrix in self._state.weights)
