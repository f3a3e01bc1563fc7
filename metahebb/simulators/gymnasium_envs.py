"""Any Gymnasium env, through its own `step`."""

import math
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np

from metahebb.bodies.editing import BodyEditor
from metahebb.bodies.schedule import Edits
from metahebb.config import Body
from metahebb.simulators.interface import BLOW_UP_SPEED, HostSimulator, Totals
from metahebb.spaces import Spaces
from metahebb.tasks.envs import EnvMaker, time_limits
from metahebb.tasks.models import mujoco_model

POSITION = "x_position"
ALIVE_BONUS = "reward_survive"


class _Episode:
    """One lane's env. `step` is the env's own, unless something must be watched at each step."""

    def __init__(self, env: gym.Env, kwargs: dict[str, Any], summed_key: str | None) -> None:
        self.env, self.kwargs, self._key = env, kwargs, summed_key
        self._limits = [(limit, limit._max_episode_steps) for limit in time_limits(env)]
        self._data: Any = getattr(env.unwrapped, "data", None) if mujoco_model(env) else None
        self._warnings = None if self._data is None else self._data.warning.number
        # The rollout keeps time and order itself, and on a cheap env these two wrappers show.
        while type(env) in (gym.wrappers.TimeLimit, gym.wrappers.OrderEnforcing):
            env = env.env  # type: ignore[attr-defined]
        self._step = env.step

    def reset(self, seed: int, steps: int) -> tuple[Any, dict[str, Any]]:
        for limit, stock in self._limits:
            limit._max_episode_steps = max(stock, steps)
        self._observation, info = self.env.reset(seed=seed)
        self.origin, self.summed, self._warned = info.get(POSITION), 0.0, False
        self._plain = self._key is None and self._data is None
        self.step: Any = self._watched_step
        return self._observation, info

    def _watched_step(self, action: Any) -> tuple[Any, ...]:
        try:
            observation, reward, terminated, truncated, info = self._step(action)
        except mujoco.FatalError:
            self._warned = True
            return self._observation, 0.0, True, False, {}
        if self.origin is None:  # the env gave no position at reset
            self.origin = info.get(POSITION, math.nan)
        if self._key is not None:
            self.summed += _number(info.get(self._key, 0.0))
        if self._warnings is not None:
            self._warned = any(self._warnings.tolist())
        if self._plain:
            self.step = self._step
        return observation, reward, terminated or self._warned, truncated, info

    @property
    def failed(self) -> bool:
        return self._warned or not (
            self._data is None or (abs(self._data.qvel) < BLOW_UP_SPEED).all()
        )


class GymnasiumSimulator(HostSimulator):
    name = "gymnasium"

    def __init__(
        self, make: EnvMaker, spaces: Spaces, width: int, *, rewarded: bool = True, fresh: bool
    ) -> None:
        self._make, self._spaces, self._fresh = make, spaces, fresh
        self._summed_key = make.task.info_key or None
        if make.task.fitness == "return" and not make.task.alive_bonus:
            self._summed_key = ALIVE_BONUS
        self._editor = BodyEditor()
        self._episodes: dict[int, _Episode] = {}
        self._idle: list[_Episode] = []
        self._infos: dict[int, dict[str, Any]] = {}
        self.observation = np.zeros((width, spaces.size))
        self.reward, self._total = np.zeros((2, width))

    @classmethod
    def unsupported(cls, make: EnvMaker, spaces: Spaces) -> None:
        return None

    def env(self, lane: int) -> gym.Env:
        return self._episodes[lane].env

    def reset(self, lane: int, body: Body, edits: Edits, seed: int, steps: int) -> None:
        episode = self._episodes[lane] = self._take(lane, body.kwargs)
        self.set_edits(lane, edits)
        observation, self._infos[lane] = episode.reset(seed, steps)
        self.reward[lane] = self._total[lane] = 0.0
        self.observation[lane] = self._spaces.flatten(observation)

    def _take(self, lane: int, kwargs: dict[str, Any]) -> _Episode:
        if lane in self._episodes:
            self._idle.append(self._episodes.pop(lane))
        for index in reversed(range(0 if self._fresh else len(self._idle))):
            if self._idle[index].kwargs == kwargs:
                return self._idle.pop(index)
        # Sampled bodies never come back, so their envs must not pile up.
        while len(self._idle) > (0 if self._fresh else len(self.reward) + 8):
            self._idle.pop(0).env.close()
        return _Episode(self._make(**kwargs), kwargs, self._summed_key)

    def set_edits(self, lane: int, edits: Edits) -> None:
        self._editor.apply(self.env(lane), edits)

    def step(self, lanes: np.ndarray, actions: np.ndarray) -> list[int]:
        order, episodes = lanes.tolist(), self._episodes
        results = [episodes[lane].step(actions[lane]) for lane in order]
        if not results:
            return []
        observations, rewards, terminated, truncated, infos = zip(*results, strict=True)
        self.observation[lanes] = self._spaces.flatten_all(observations)
        try:
            self.reward[lanes] = list(map(float, rewards))
        except TypeError:  # some envs return an array of one element
            self.reward[lanes] = list(map(_number, rewards))
        self._total += self.reward
        self._infos.update(zip(order, infos, strict=True))
        if not (any(terminated) or any(truncated)):
            return []
        return [lane for lane, *ends in zip(order, terminated, truncated, strict=True) if any(ends)]

    def totals(self, lane: int) -> Totals[float]:
        episode, reward = self._episodes[lane], self._total[lane]
        position = _number(self._infos[lane].get(POSITION, math.nan))
        distance = position - (math.nan if episode.origin is None else _number(episode.origin))
        return Totals(reward, distance, episode.summed, episode.failed)

    def close(self) -> None:
        for episode in [*self._episodes.values(), *self._idle]:
            episode.env.close()
        self._episodes, self._idle = {}, []


def _number(value: Any) -> float:
    return float(np.asarray(value).item())
