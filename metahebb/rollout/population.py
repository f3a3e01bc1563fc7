"""The policies in a compiled loop's lanes. Here the lanes are on the first axis."""

import jax
import jax.numpy as jnp

from metahebb.policy.base import State
from metahebb.policy.noise import Noisy, in_training
from metahebb.policy.numerics import birth_key
from metahebb.rollout.fused import Fused, fused
from metahebb.rollout.jobs import Job, Tree
from metahebb.rollout.plan import Plan


class Population:
    """What follows from a genome or from a trial's seed is worked out once, as a row of a table.

    Lanes read those rows in place, so the lanes of one individual share its coefficients in the
    processor's cache. `individual` and `trial` give each lane's rows.
    """

    def __init__(self, plan: Plan, job: Job) -> None:
        task = plan.config.task
        self._policy = policy = fused(plan.policy, paired=len(task.seen) * task.episodes > 1)
        self._noise_steps = plan.config.task.noise_steps
        keys = jax.vmap(birth_key)(job.seeds)
        self._traits, own = jax.vmap(policy.init, (0, None))(job.genomes, keys[0])
        self._inherited = own.weights[: policy.inherited]
        self._births = jax.vmap(policy.init, (None, 0))(job.genomes[0], keys)[1]
        self._noisy = noisy = in_training(policy, plan.config.task)
        if isinstance(noisy, Noisy):
            over_life = jax.vmap(noisy.errors, (None, 0))
            self._errors = jax.vmap(lambda key: over_life(noisy.stream(key), job.periods))(keys)

    def newborn(self, individual: jax.Array, trial: jax.Array) -> State:
        state, inherited = _rows(self._births, trial), _rows(self._inherited, individual)
        return state._replace(weights=inherited + state.weights[len(inherited) :])

    def step(
        self,
        individual: jax.Array,
        trial: jax.Array,
        state: State,
        inputs: jax.Array,
        reward: jax.Array,
        live: jax.Array,
    ) -> tuple[State, jax.Array]:
        """Returns the outputs too. A lane that is not live may come back holding anything."""
        if isinstance(self._policy, Fused):
            layers = self._policy.layers(self._traits.coefficients, individual, live)
            traits = _rows(self._traits._replace(coefficients=None), individual)
            traits = traits._replace(coefficients=layers)
        else:
            traits = _rows(self._traits, individual)
        arguments = traits, state, inputs, reward
        if isinstance(self._noisy, Noisy):
            errors = self._errors.at[trial, state.age // self._noise_steps].get(mode="clip")
            state, activity = jax.vmap(self._noisy.step_with)(errors, *arguments)
        else:
            state, activity = jax.vmap(self._policy.step)(*arguments)
        return state, activity[-1]


def _rows(tables: Tree, rows: jax.Array) -> Tree:
    return jax.tree.map(lambda table: jnp.take(table, rows, 0, mode="clip"), tables)
