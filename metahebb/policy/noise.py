"""Errors in the sensors and motors during training, around any policy."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array

from metahebb.config import TaskConfig
from metahebb.policy.networks import Activity, Individual, Policy, State


class Noisy:
    """The errors follow from the episode's seed, so a whole generation meets the same ones."""

    def __init__(self, policy: Policy, task: TaskConfig) -> None:
        self._policy, self._task = policy, task

    def init(self, genome: Array, key: Array) -> tuple[Any, State]:
        traits, state = self._policy.init(genome, key)
        stream = jax.random.key_data(jax.random.fold_in(key, 3))
        return (traits, stream), state

    def step(
        self, fixed: Any, state: State, observation: Array, reward: Array | None = None
    ) -> tuple[State, Activity]:
        (traits, stream), task = fixed, self._task
        key = jax.random.wrap_key_data(stream, impl="threefry2x32")
        features, outputs = self._policy.spaces.features, self._policy.spaces.outputs
        errors = jax.random.normal(
            jax.random.fold_in(key, state.age // task.noise_steps),
            (features + outputs,),
            jnp.float32,
        )
        observation = observation.at[:features].add(task.sensor_noise * errors[:features])
        state, activity = self._policy.step(traits, state, observation, reward)
        output = jnp.clip(activity[-1] + task.motor_noise * errors[features:], -1, 1)
        return state, (*activity[:-1], output)


def in_training(policy: Policy, task: TaskConfig) -> Individual:
    return Noisy(policy, task) if task.sensor_noise or task.motor_noise else policy
