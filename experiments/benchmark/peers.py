"""Steps a second of the other ways to do this job. Only the NumPy loop has a policy."""

import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from metahebb.tasks.guards import quiet_physics

_ENVS = 32


def _drive(step: Callable[[Any], Any], space: gym.Space, count: int, seconds: float) -> float:
    """`step` takes an action for each env, and resets an env in the step after it ends."""
    space.seed(0)
    actions = np.array([[space.sample() for _ in range(count)] for _ in range(64)])
    if isinstance(space, gym.spaces.Box):
        actions *= 0.3  # about as gentle as a young population, whose episodes last
    steps, calls, began = 0, 0, time.perf_counter()
    while time.perf_counter() - began < seconds:
        _, _, terminated, truncated, _ = step(actions[calls % len(actions)])
        steps, calls = steps + count - int(np.count_nonzero(terminated | truncated)), calls + 1
    return steps / (time.perf_counter() - began)


def vector_env(name: str, kwargs: dict[str, Any], mode: str, cores: int, seconds: float) -> float:
    count = _ENVS if mode == "sync" else 4 * cores
    with quiet_physics():
        options = {"context": "spawn"} if mode == "async" else {}  # a fork beside JAX can deadlock
        envs = gym.make_vec(name, count, mode, options, disable_env_checker=True, **kwargs)
        envs.reset(seed=0)
        rate = _drive(envs.step, envs.single_action_space, count, seconds)
        envs.close()
    return rate


def envpool(name: str, cores: int, seconds: float) -> float:
    import envpool

    envs = envpool.make(name, env_type="gymnasium", num_envs=2 * _ENVS, num_threads=cores)
    envs.reset()
    return _drive(envs.step, envs.action_space, 2 * _ENVS, seconds)


def numpy_loop(name: str, kwargs: dict[str, Any], seconds: float) -> float:
    """ant-plain's policy, one individual at a time, as this method is usually written."""
    with quiet_physics():
        env: Any = gym.make(name, disable_env_checker=True, **kwargs)
    shape = env.observation_space.shape[0], env.action_space.shape[0]
    random, steps, began = np.random.default_rng(0), 0, time.perf_counter()
    while time.perf_counter() - began < seconds:
        a, b, c, d = random.normal(0, 0.05, (4, *shape))
        weights, pre, post = (
            random.uniform(-0.1, 0.1, shape),
            np.zeros((shape[0], 1)),
            np.zeros(shape[1]),
        )
        observation, _ = env.reset(seed=steps)
        for _ in range(200):
            inputs = np.clip(observation, -5, 5)
            action = np.tanh(inputs @ weights)
            pre, post = (pre + inputs[:, None]) / 2, (post + action) / 2
            weights = 0.9 * weights + 0.1 * (0.3 * (a * pre * post + b * pre + c * post) + d)
            observation, _, terminated, truncated, _ = env.step(action)
            steps += 1
            if terminated or truncated:
                break
    return steps / (time.perf_counter() - began)
