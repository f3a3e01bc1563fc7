"""A policy jitted and vmapped over a fixed number of lanes, each of which holds one life."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from metahebb.config import Probe
from metahebb.policy.base import Individual, Policy
from metahebb.policy.numerics import QUICK_COMPILE, birth_key, default_numerics
from metahebb.policy.probes import Controls, Probed, controls

# Numbers that a block's lanes may hold between them, so as to stay in the processor's cache.
_BLOCK_NUMBERS = 2**21
# Above this much work, skipping idle lanes saves more than one wide vmap does.
_GROUP_NUMBERS = 2**17


def lanes_within(policy: Policy, numbers: int) -> int:
    """The largest power of two of lanes that hold no more than this many numbers; at least 1."""
    each = max(policy.layout.size, policy.synapses) + policy.synapses + policy.spaces.size
    return 2 ** (max(1, numbers // each).bit_length() - 1)


def block_width(policy: Policy, episodes: int, most: int) -> int:
    """Lanes in a block. It follows from the config alone, because it can change rounding."""
    half = 2 ** (max(1, episodes // 2).bit_length() - 1)
    return min(2 ** (most.bit_length() - 1), half, lanes_within(policy, _BLOCK_NUMBERS))


class Lanes:
    """`width` lives side by side. A lane can be reborn while the others go on.

    `individual` stands in for the policy, as `Probed` and `Noisy` do.
    With `recorded`, `activity` holds every layer after a step; otherwise only the output.
    """

    @default_numerics()
    def __init__(
        self,
        policy: Policy,
        width: int,
        individual: Individual | Probed | None = None,
        *,
        recorded: bool = False,
    ) -> None:
        self.policy, self.width = policy, width
        self.activity: tuple[jax.Array, ...] = ()
        individual = individual or policy

        def init(genome: Any, seed: Any, *controls: Controls) -> Any:
            return individual.init(genome, birth_key(seed), *controls)

        genome = jax.ShapeDtypeStruct((policy.layout.size,), np.float32)
        extra = [controls(Probe(), policy, None)] if isinstance(individual, Probed) else []
        # Traits and state are kept as lists of arrays: named tuples cost a fifth of a small step.
        traits, state = jax.eval_shape(init, genome, np.uint32(0), *extra)
        as_traits = functools.partial(jax.tree.unflatten, jax.tree.structure(traits))
        self._as_state = as_state = functools.partial(jax.tree.unflatten, jax.tree.structure(state))

        def give_birth(block: Any, lane: Any, *birth: Any) -> Any:
            born = tuple(map(jax.tree.leaves, init(*birth)))
            return jax.tree.map(lambda lanes, new: lanes.at[lane].set(new), block, born)

        @default_numerics()  # when it is traced, which costs a step nothing
        def step(traits: Any, state: Any, *inputs: Any) -> Any:
            state, activity = individual.step(as_traits(traits), as_state(state), *inputs)
            return jax.tree.leaves(state), activity if recorded else activity[-1:]

        self._give_birth = jax.jit(give_birth, donate_argnums=0, compiler_options=QUICK_COMPILE)
        self._group = min(width, lanes_within(policy, _GROUP_NUMBERS))
        stepper = jax.vmap(step)
        if self._group < width:
            stepper = _in_groups(stepper, self._group)
        self._step = jax.jit(stepper, donate_argnums=1)
        self.set_live(np.arange(width))
        # The simulators are on the host, so a trip to a GPU at each step would only cost time.
        self._traits, self._state = jax.tree.map(
            lambda one: jax.device_put(
                np.zeros((width, *one.shape), one.dtype), jax.devices("cpu")[0], may_alias=False
            ),
            (jax.tree.leaves(traits), jax.tree.leaves(state)),
        )

    @default_numerics()
    def give_birth(self, lane: int, genome: np.ndarray, seed: int, *controls: Controls) -> None:
        self._traits, self._state = self._give_birth(
            (self._traits, self._state), lane, genome, np.uint32(seed), *controls
        )

    def set_live(self, live: np.ndarray) -> None:
        """Say which lanes are in use. The others' outputs mean nothing."""
        self._busy = []
        if self._group < self.width:
            starts = sorted({lane - lane % self._group for lane in live.tolist()})
            self._busy = [np.resize(np.array([len(starts), *starts], np.int32), self.width + 1)]

    def step(self, inputs: np.ndarray, reward: np.ndarray) -> np.ndarray:
        """Advance the lanes by one step, and return the outputs."""
        signal = reward.astype(np.float32) if self.policy.rewarded else None
        self._state, self.activity = self._step(
            self._traits, self._state, inputs, signal, *self._busy
        )
        return np.asarray(self.activity[-1])

    def trace_step(self) -> None:
        """Trace a step without running it, so that a faulty rule raises now."""
        inputs = np.zeros((self.width, self.policy.spaces.size), np.float32)
        jax.eval_shape(self._step, self._traits, self._state, inputs, inputs[:, 0], *self._busy)

    def weights(self, lane: int) -> tuple[np.ndarray, ...]:
        return tuple(np.array(matrix)[lane] for matrix in self._as_state(self._state).weights)

    def set_weights(self, lane: int, matrices: Sequence[np.ndarray]) -> None:
        state = self._as_state(self._state)
        pairs = zip(state.weights, matrices, strict=True)
        weights = tuple(old.at[lane].set(new) for old, new in pairs)
        self._state = jax.tree.leaves(state._replace(weights=weights))

    def arrays(self) -> list[np.ndarray]:
        """A copy of all that the lanes hold."""
        return list(map(np.array, jax.tree.leaves((self._traits, self._state))))

    def restore(self, arrays: list[np.ndarray]) -> None:
        held = jax.tree.unflatten(jax.tree.structure((self._traits, self._state)), arrays)
        self._traits, self._state = jax.device_put(held, jax.devices("cpu")[0], may_alias=False)


def _in_groups(step: Callable[..., Any], size: int) -> Callable[..., Any]:
    """Apply a vmapped step to some groups of lanes: `busy` is their count, then their starts."""

    def grouped(traits: Any, state: Any, inputs: Any, reward: Any, busy: Any) -> Any:
        def one(index: Any, carry: Any) -> Any:
            start = busy[index + 1]
            part = jax.tree.map(
                lambda lanes: jax.lax.dynamic_slice_in_dim(lanes, start, size),
                (traits, carry[0], inputs, reward),
            )
            return jax.tree.map(
                lambda lanes, new: jax.lax.dynamic_update_slice_in_dim(lanes, new, start, 0),
                carry,
                step(*part),
            )

        activity = jax.eval_shape(step, traits, state, inputs, reward)[1]
        return jax.lax.fori_loop(
            0, busy[0], one, (state, jax.tree.map(jax.numpy.zeros_like, activity))
        )

    return grouped
