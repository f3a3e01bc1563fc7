"""A small env to copy: push a puck to the origin with thrusters that may be mounted askew."""

import math
from typing import Any

import gymnasium as gym
import numpy as np


class Puck(gym.Env):
    """Each constructor argument is something that a body can change."""

    dt = 0.1  # seconds in a step; optional

    def __init__(self, mass: float = 1.0, twist: float = 0.0) -> None:
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (4,), np.float64)
        self.action_space = gym.spaces.Box(-2.0, 2.0, (2,), np.float32)
        cos, sin = math.cos(math.radians(twist)), math.sin(math.radians(twist))
        self._thrusters = np.array([[cos, -sin], [sin, cos]]) / mass

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)  # seeds self.np_random: draw all random numbers from it
        angle = self.np_random.uniform(0, 2 * math.pi)
        self._position, self._velocity = np.array([math.cos(angle), math.sin(angle)]), np.zeros(2)
        return self._observe(), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict]:
        self._velocity += self.dt * (self._thrusters @ action - 0.5 * self._velocity)
        self._position += self.dt * self._velocity
        return self._observe(), -math.hypot(*self._position), False, False, {}

    def _observe(self) -> np.ndarray:
        return np.concatenate([self._position, self._velocity])
