"""Any Gymnasium env, through its own `step`."""

import math
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np

from metahebb.bodies import Edits
from metahebb.config import Body
from metahebb.simulators import BLOW_UP_SPEED, Simulator, Tally
from metahebb.spaces import Spaces
from metahebb.surgery import Surgeon
from metahebb.tasks import EnvMaker, mujoco_model, time_limits

POSITION = "x_position"
ALIVE_BONUS = "reward_survive"


class _Episode:
    """One lane's env and running totals."""

    def __init__(self, env: gym.Env, kwargs: dict[str, Any]) -> None:
        self.env, self.kwargs = env, kwargs
        self.limits = [(limit, limit._max_episode_steps) for limit in time_limits(env)]
        self.data: Any = getattr(env.unwrapped, "data", None) if mujoco_model(env) else None
        self.warnings = None if self.data is None else self.data.warning.number
        self.reward = self.summed = 0.0
        self.origin = math.nan
        self.info: dict[str, Any] = {}
        self.failed = False


class GeneralSimulator(Simulator):
    """With `fresh`, each episode gets a newly built env."""

    def __init__(self, make: EnvMaker, spaces: Spaces, width: int, *, fresh: bool) -> None:
        self._make, self._flatten, self._fresh = make, spaces.flatten, fresh
        self._fitness = make.task.fitness
        self._summed_key = self._fitness.partition("info.")[2] or None
        if self._fitness == "return" and not make.task.alive_bonus:
            self._summed_key = ALIVE_BONUS
        self._surgeon = Surgeon()
        self._episodes: dict[int, _Episode] = {}
        self._idle: list[_Episode] = []
        self.observation, self.reward = np.zeros((width, spaces.size)), np.zeros(width)

    def env(self, lane: int) -> gym.Env:
        return self._episodes[lane].env

    def reset(self, lane: int, body: Body, edits: Edits, seed: int, steps: int) -> None:
        episode = self._episodes[lane] = self._take(lane, body.kwargs)
        for limit, stock in episode.limits:
            limit._max_episode_steps = max(stock, steps)
        self.strike(lane, edits)
        observation, episode.info = episode.env.reset(seed=seed)
        episode.origin = episode.info.get(POSITION, math.nan)
        episode.reward = episode.summed = self.reward[lane] = 0.0
        episode.failed = False
        self.observation[lane] = self._flatten(observation)

    def _take(self, lane: int, kwargs: dict[str, Any]) -> _Episode:
        if lane in self._episodes:
            self._idle.append(self._episodes.pop(lane))
        for index in reversed(range(0 if self._fresh else len(self._idle))):
            if self._idle[index].kwargs == kwargs:
                return self._idle.pop(index)
        # Sampled bodies never come back, so their envs must not pile up.
        while len(self._idle) > (0 if self._fresh else len(self.reward) + 8):
            self._idle.pop(0).env.close()
        return _Episode(self._make(**kwargs), kwargs)

    def strike(self, lane: int, edits: Edits) -> None:
        self._surgeon.operate(self.env(lane), edits)

    def step(self, lanes: np.ndarray, actions: np.ndarray) -> list[int]:
        ended, flatten, key = [], self._flatten, self._summed_key
        observations, rewards, episodes = self.observation, self.reward, self._episodes
        for lane in lanes.tolist():
            episode = episodes[lane]
            try:
                observation, reward, terminated, truncated, info = episode.env.step(actions[lane])
            except mujoco.FatalError:
                episode.failed = True
                ended.append(lane)
                continue
            observations[lane] = flatten(observation)
            rewards[lane] = reward = _number(reward)
            episode.reward += reward
            episode.info = info
            if key is not None:
                episode.summed += _number(info.get(key, 0.0))
            if episode.origin != episode.origin:  # an env that gives no position at reset
                episode.origin = info.get(POSITION, math.nan)
            if episode.warnings is not None and any(episode.warnings.tolist()):
                episode.failed = True
            if terminated or truncated or episode.failed:
                ended.append(lane)
        return ended

    def tally(self, lane: int) -> Tally:
        episode = self._episodes[lane]
        distance = float(episode.info.get(POSITION, math.nan) - episode.origin)
        fitness = {"distance": distance, "return": episode.reward - episode.summed}
        exploded = episode.data is not None and not (abs(episode.data.qvel) < BLOW_UP_SPEED).all()
        return Tally(
            fitness.get(self._fitness, episode.summed),
            episode.reward,
            distance,
            episode.failed or exploded,
        )

    def close(self) -> None:
        for episode in [*self._episodes.values(), *self._idle]:
            episode.env.close()
        self._episodes, self._idle = {}, []


def _number(value: Any) -> float:
    try:
        return float(value)
    except TypeError:  # some envs return an array of one element
        return float(np.asarray(value).item())
