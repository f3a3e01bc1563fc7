"""A gymnax env as a Gymnasium env with a twin in JAX. Both call the env's own two functions.

The fields of its parameters are the arguments of the Gymnasium env, so they can make bodies.
"""

import dataclasses
import inspect
from typing import Any, ClassVar

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np

from metahebb.errors import InputError, unknown
from metahebb.system.extras import require
from metahebb.tasks.jax_env import Info, JaxEnv

type State = tuple[jax.Array, Any]  # the bits of a key, and the env's own state


def is_gymnax(env: object) -> bool:
    """Whether this is such an env, or a class of them. It does not import gymnax."""
    return all(hasattr(env, name) for name in ("reset_env", "step_env", "default_params"))


def registered(name: str) -> Any:
    gymnax = require("gymnax", f"gymnax:{name}", "gymnax")
    if name not in gymnax.registered_envs:
        raise unknown("gymnax env", name, gymnax.registered_envs)
    return gymnax.make(name)[0]


def as_gymnasium(env: Any) -> type[GymnaxEnv]:
    twin = _Twin(env() if isinstance(env, type) else env)
    members = {"jax_twin": twin, "__signature__": inspect.signature(twin.parameters)}
    return type(type(twin.env).__name__, (GymnaxEnv,), members)


class _Twin(JaxEnv[Any, State]):
    def __init__(self, env: Any) -> None:
        self.env, self._defaults = env, env.default_params
        self._shape = tuple(env.observation_space(self._defaults).shape)
        self.jitted_step = jax.jit(self.step)
        self.jitted_reset = jax.jit(lambda given, bits: self.reset(given, _key(bits)))

        def parameters(**given: Any) -> Any:
            return _Twin.parameters(self, **given)

        # A twin says which arguments it honours by its signature, and these vary with the env.
        fields = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=value)
            for name, value in vars(self._defaults).items()
        ]
        parameters.__signature__ = inspect.Signature(fields)  # type: ignore[attr-defined]
        self.parameters = parameters  # type: ignore[method-assign]

    def parameters(self, **given: Any) -> Any:
        defaults, values = vars(self._defaults), {}
        for name, value in given.items():
            if name not in defaults:
                raise unknown(f"parameter of {type(self.env).__name__}", name, defaults)
            values[name] = _like(defaults[name], value, name)
        return dataclasses.replace(self._defaults, **values)

    def reset(self, parameters: Any, key: jax.Array) -> tuple[State, jax.Array, Info]:
        now, later = jax.random.split(key)
        observation, state = self.env.reset_env(now, parameters)
        return (jax.random.key_data(later), state), jnp.reshape(observation, self._shape), {}

    def step(
        self, parameters: Any, state: State, action: jax.Array
    ) -> tuple[State, jax.Array, jax.Array, jax.Array, Info]:
        now, later = jax.random.split(_key(state[0]))
        observation, own, reward, done, info = self.env.step_env(now, state[1], action, parameters)
        # Some envs let a number change its type, or gain an axis, at the first step.
        own = jax.tree.map(
            lambda new, old: jnp.asarray(new, jnp.result_type(old)).reshape(jnp.shape(old)),
            own,
            state[1],
        )
        # From gymnax 1.0 on, `done` leaves out the time limit.
        done = jnp.logical_or(done, own.time >= parameters.max_steps_in_episode)
        return (
            (jax.random.key_data(later), own),
            jnp.reshape(observation, self._shape),
            jnp.reshape(reward, ()),
            done.reshape(()),
            dict(info),
        )


def _key(bits: jax.Array) -> jax.Array:
    return jax.random.wrap_key_data(bits, impl="threefry2x32")


def _like(default: Any, value: Any, name: str) -> Any:
    """The value in its default's type, so that `gravity = 20` compiles as 9.8 does."""
    if value is default or not isinstance(default, float | np.ndarray | jax.Array):
        return value
    try:
        return np.broadcast_to(np.asarray(value, np.result_type(default)), np.shape(default))
    except TypeError, ValueError:
        raise InputError(f"{name} should be like {default}, not {value!r}") from None


class GymnaxEnv(gym.Env):
    """One episode at a time, through compiled functions that all instances share."""

    jax_twin: ClassVar[_Twin]

    def __init__(self, **given: Any) -> None:
        from gymnax.environments.spaces import gymnax_space_to_gym_space as converted

        env, parameters = self.jax_twin.env, self.jax_twin.parameters(**given)
        self.observation_space = converted(env.observation_space(parameters))
        self.action_space = converted(env.action_space(parameters))
        self.limit = int(parameters.max_steps_in_episode)
        self._parameters = jax.device_put(parameters)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        bits = self.np_random.integers(2**32, size=2, dtype=np.uint32)
        self._state, observation, _ = self.jax_twin.jitted_reset(self._parameters, bits)
        self._age = 0
        return self._on_host(observation), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._state, observation, reward, done, info = self.jax_twin.jitted_step(
            self._parameters, self._state, np.asarray(action, self.action_space.dtype)
        )
        self._age += 1
        late = self._age >= self.limit
        info = {key: np.asarray(value)[()] for key, value in info.items()}
        return self._on_host(observation), float(reward), bool(done) and not late, late, info

    def _on_host(self, observation: jax.Array) -> Any:
        return np.array(observation, self.observation_space.dtype)[()]
