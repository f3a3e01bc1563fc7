"""A goal that switches in mid-life, and that only the reward reveals."""

from typing import Any

import gymnasium as gym
import numpy as np


class Switch(gym.Env):
    """Each of two cues has a right lever, drawn at birth. Halfway through, both are reversed.

    The reward is ±1, so chance scores 0. The observation holds the cue and the last reward, so
    that a rule without modulation has the same information as one with it.
    """

    def __init__(self, steps: int = 60) -> None:
        self.observation_space = gym.spaces.Box(-1.0, 1.0, (3,), np.float64)
        self.action_space = gym.spaces.Discrete(2)
        self._steps = steps

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self._levers = self.np_random.integers(2, size=2).tolist()
        self._cues, self._age = self.np_random.integers(2, size=self._steps + 1).tolist(), 0
        return self._observe(0.0), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        right = self._levers[self._cues[self._age]] ^ (2 * self._age >= self._steps)
        reward = 1.0 if action == right else -1.0
        self._age += 1
        return self._observe(reward), reward, False, self._age == self._steps, {}

    def _observe(self, reward: float) -> np.ndarray:
        cue = self._cues[self._age]
        return np.array([cue, 1 - cue, reward])
