"""Envs with known answers and known faults. Tests load them as a user's file."""

import gc
import os
import random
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


class Cart(gym.Env):
    """Should sit at zero. Its subclasses keep or share state in the ways that people do."""

    def __init__(self):
        self.observation_space = spaces.Box(-np.inf, np.inf, (1,), np.float64)
        self.action_space = spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.age = self.noise(), 0
        return self.observe(), self.info()

    def step(self, action):
        self.x += 0.1 * (float(action[0]) + self.noise())
        self.age += 1
        return self.observe(), -abs(self.x), False, False, self.info()

    def noise(self):
        return self.np_random.uniform(-1, 1)

    def observe(self):
        return np.array([self.x])

    def info(self):
        return {"x_position": self.x}


WORLD = {"x": 0.0, "observation": np.zeros(1), "info": {"x_position": np.zeros(1)}}


class SharedWorld(Cart):
    x = property(lambda self: WORLD["x"], lambda self, x: WORLD.update(x=x))


class SharedBuffers(Cart):
    def observe(self):
        WORLD["observation"][0] = self.x
        return WORLD["observation"]

    def info(self):
        WORLD["info"]["x_position"][0] = self.x
        return WORLD["info"]


class Global(Cart):
    def noise(self):
        return np.random.uniform(-1, 1) + random.random()


class SeedsGlobal(Global):
    def reset(self, *, seed=None, options=None):
        np.random.seed(seed + 1)
        random.seed(seed + 2)
        return super().reset(seed=seed)


class LateLeak(Cart):
    wear = 0

    def noise(self):
        self.wear += getattr(self, "age", 0) == 110
        return super().noise() + self.wear


class LateClassLeak(LateLeak):
    def noise(self):
        LateClassLeak.wear += getattr(self, "age", 0) == 110
        return self.wear


class Finalised(SharedWorld):
    """Its destructor, which only the garbage collector reaches, wrecks the shared world."""

    def __init__(self):
        super().__init__()
        self.cycle = self

    def __del__(self):
        WORLD["x"] = 99.0

    def observe(self):
        gc.collect(1)
        return super().observe()


class Littering(Cart):
    def __init__(self):
        super().__init__()
        self.litter = WORLD["litter"] = WORLD.get("litter", 0) + 1

    def noise(self):
        return self.litter


class Returning(Cart):
    """Returns `value` as one part of its step, from the step `at` on."""

    def __init__(self, part, value, at):
        super().__init__()
        self.part, self.value, self.at = part, value, at

    def step(self, action):
        result = list(super().step(action))
        if self.age >= self.at:
            result[self.part : self.part + 1] = self.value
        return tuple(result)


def timed(horizon=20):
    return gym.wrappers.TimeLimit(Cart(), horizon)
