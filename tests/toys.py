"""Envs with known answers and known faults. Tests load them as a user's file."""

import os
import time

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Target(gym.Env):
    """A constant observation; the best action is `goal`."""

    def __init__(self, goal=3.0, steps=5, size=1):
        self.observation_space = spaces.Box(-1, 1, (size,), np.float64)
        self.action_space = spaces.Box(-1, 4, (1,), np.float32)
        self.goal, self.steps = goal, steps

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.age = 0
        return np.zeros(self.observation_space.shape), {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.age += 1
        reward = -abs(float(action[0]) - self.goal)
        info = {"action": float(action[0]), "reward_survive": 2.0}
        return (
            np.zeros(self.observation_space.shape),
            reward + 2,
            False,
            self.age == self.steps,
            info,
        )


class Faulty(Target):
    """Misbehaves on actions above `above`, but only inside a worker and while `flag` exists."""

    def __init__(self, fault="nan", above=-9.0, flag=None):
        super().__init__()
        self.fault, self.above, self.flag = fault, above, flag

    def step(self, action):
        observation, reward, *rest = super().step(action)
        armed = "PJRT_NPROC" in os.environ and (self.flag is None or os.path.exists(self.flag))  # noqa: PTH110
        if armed and action[0] > self.above:
            if self.fault == "raise":
                raise KeyError("the wheel came off")
            if self.fault == "die":
                os._exit(3)
            if self.fault == "hang":
                time.sleep(600)
            if self.fault == "observation":
                observation = observation + np.inf
            else:
                reward = float(self.fault)
        return observation, reward, *rest


class Leaky(Target):
    """Remembers earlier episodes."""

    lives = 0

    def reset(self, **kwargs):
        self.lives += 1
        self.goal = self.lives
        return super().reset(**kwargs)


class Unseeded(Target):
    def reset(self, **kwargs):
        self.goal = np.random.default_rng().uniform()
        return super().reset(**kwargs)


class Mixed(gym.Env):
    """Every kind of observation at once, and no end."""

    def __init__(self):
        self.observation_space = spaces.Dict(
            camera=spaces.Box(0, 255, (3, 32, 40), np.uint8),
            gear=spaces.Discrete(3, start=-1),
            rest=spaces.Tuple([spaces.MultiBinary(2), spaces.MultiDiscrete([2, 3])]),
        )
        self.action_space = spaces.MultiDiscrete([2, 3], start=[5, -1])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        return self.observation_space.sample(), float(action.sum()), False, False, {}


class Stuck(Target):
    """Hangs in compiled code that keeps the interpreter's lock."""

    def step(self, action):
        return 10**10**10


class Chatty(Target):
    """Prints below Python, as a C library does."""

    def reset(self, **kwargs):
        os.write(1, b"hello\n")
        return super().reset(**kwargs)


class Talking(Target):
    def __init__(self):
        super().__init__()
        self.observation_space = spaces.Text(5)
