"""Errors in the sensors and motors during training, around any policy."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array

from metahebb.config import TaskConfig
from metahebb.policy.base import Activity, Individual, Policy, State, Traits


class Noisy:
    """The errors follow from the episode's seed, so a whole generation meets the same ones."""

    def __init__(self, policy: Policy, task: TaskConfig) -> None:
        self._policy, self._task = policy, task

    def init(self, genome: Array, key: Array) -> tuple[Any, State]:
        traits, state = self._policy.init(genome, key)
        return (traits, jax.random.key_data(self.stream(key))), state

    def step(
        self, fixed: Any, state: State, observation: Array, reward: Array | None = None
    ) -> tuple[State, Activity]:
        key = jax.random.wrap_key_data(fixed[1], impl="threefry2x32")
        errors = self.errors(key, state.age // self._task.noise_steps)
        return self.step_with(errors, fixed[0], state, observation, reward)

    def stream(self, birth: Array) -> Array:
        """The key of a life's errors."""
        return jax.random.fold_in(birth, 3)

    def errors(self, stream: Array, period: Array) -> Array:
        """Standard normal, for each feature and then each output, in one period of a life."""
        spaces, key = self._policy.spaces, jax.random.fold_in(stream, period)
        return jax.random.normal(key, (spaces.features + spaces.outputs,), jnp.float32)

    def step_with(
        self, errors: Array, traits: Traits, state: State, observation: Array, reward: Array | None
    ) -> tuple[State, Activity]:
        task, features = self._task, self._policy.spaces.features
        observation = observation.at[:features].add(task.sensor_noise * errors[:features])
        state, activity = self._policy.step(traits, state, observation, reward)
        output = jnp.clip(activity[-1] + task.motor_noise * errors[features:], -1, 1)
        return state, (*activity[:-1], output)


def in_training(policy: Policy, task: TaskConfig) -> Individual:
    return Noisy(policy, task) if task.sensor_noise or task.motor_noise else policy
