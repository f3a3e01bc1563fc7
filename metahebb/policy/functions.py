"""A genome's policy as two pure functions, from raw observations to the env's actions."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from metahebb.errors import InputError
from metahebb.policy.base import Policy, State
from metahebb.policy.numerics import birth_key, default_numerics
from metahebb.spaces.actions import decoder
from metahebb.spaces.normalisation import Normaliser


class Functions(NamedTuple):
    """For one individual. Both work under `jit`, `vmap` and `scan`."""

    init: Callable[[jax.Array], State]
    step: Callable[..., tuple[State, jax.Array]]


def pure_functions(policy: Policy, genome: np.ndarray, normaliser: Normaliser) -> Functions:
    spaces, genome = policy.spaces, genome.copy()
    # As NumPy arrays they are constants, even if this is called while the user's code is traced.
    with jax.ensure_compile_time_eval(), default_numerics():
        traits = jax.device_get(policy.init(jnp.asarray(genome), birth_key(0))[0])

    def init(key: jax.Array) -> State:
        """Birth. `jax.random.key(seed)` gives the weights of `agent.reset(seed)`."""
        with default_numerics(accelerated=True):
            return policy.init(jnp.asarray(genome), key)[1]

    def step(state: State, observation: Any, reward: Any = None) -> tuple[State, jax.Array]:
        """Act and learn. A reward-modulated agent needs the reward for its last action."""
        if reward is None and policy.rewarded:
            raise InputError(
                "this agent is reward-modulated: call step(state, observation, reward)"
            )
        # In the caller's precision, which may be finer than the network's.
        inputs = normaliser.scaled(spaces.flatten_traced(observation) - normaliser.mean)
        signal = None if reward is None else jnp.asarray(reward, jnp.float32)
        with default_numerics(accelerated=True):
            state, activity = policy.step(jax.tree.map(jnp.asarray, traits), state, inputs, signal)
        return state, decoder(spaces.action, jnp)(activity[-1][None])[0]

    return Functions(init, step)
