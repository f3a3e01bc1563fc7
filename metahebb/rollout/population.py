"""The policies of a compiled loop's lanes."""

import math, os

import jax
import jax.numpy as jnp

from metahebb.policy.noise import Noisy, in_training
from metahebb.policy.numerics import birth_key
from metahebb.rollout.jobs import Job, Tree
from metahebb.rollout.plan import Plan


class Population:
    def __init__(self, plan: Plan, job: Job) -> None:
        self._plan, self._job, task = plan, job, plan.config.task
        self._keys = jax.vmap(birth_key)(job.seeds)
        self._individual = noisy = in_training(plan.policy, task)
        if isinstance(noisy, Noisy):
            periods = jnp.arange(math.ceil(plan.steps(task.growth) / task.noise_steps))
            self._errors = jax.vmap(
                lambda key: jax.vmap(noisy.errors, (None, 0))(noisy.stream(key), periods)
            )(self._keys)
        each = jax.vmap(plan.policy.init, (None, 0))
        self._births = jax.vmap(each, (0, None))(job.genomes, self._keys)

    def empty(self):
        return jax.tree.map(lambda x: jnp.zeros((self._plan.width, *x.shape[2:]), x.dtype), self._births)

    def give_birth(self, lanes, episode, traits, state):
        row, trial = jnp.divmod(episode, len(self._keys))
        def pick(table, old):
            return jnp.where(lanes.reshape(-1, *[1] * (old.ndim - 1)), table[row, trial], old)
        return jax.tree.map(pick, self._births, (traits, state))

    def step(self, traits, state, inputs, reward, trial, age, live):
        noisy = self._individual
        if isinstance(noisy, Noisy):
            errors = self._errors[trial, age // self._plan.config.task.noise_steps]
            state, activity = jax.vmap(noisy.step_with)(errors, traits, state, inputs, reward)
        else:
            state, activity = jax.vmap(noisy.step)(traits, state, inputs, reward)
        return state, activity[-1]
