"""Any Gymnasium env, through its own `step`."""

import math
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np

from metahebb.bodies.editing import BodyEditor
from metahebb.bodies.schedule import Edits
from metahebb.config import Body, TaskConfig
from metahebb.errors import InputError
from metahebb.simulators.interface import BLOW_UP_SPEED, HostSimulator, Totals
from metahebb.spaces import Spaces
from metahebb.spaces.conformity import misfit, number
from metahebb.tasks.envs import EnvMaker, stock_steps, time_limits
from metahebb.tasks.isolation import is_stock, seed_globals
from metahebb.tasks.models import mujoco_model

POSITION = "x_position"
ALIVE_BONUS = "reward_survive"

# The types in a step's reward, endings and info that need no closer look.
_NUMBERS = frozenset({float, int, bool, np.float64, np.float32, np.int64, np.bool})

type Info = Mapping[str, Any]
type Step = tuple[Any, Any, Any, Any, Info]


def checked_reset(env: gym.Env, seed: int, options: Any = None) -> tuple[Any, Info]:
    start: Any = env.reset(seed=seed, **({} if options is None else {"options": options}))
    if not (isinstance(start, tuple) and len(start) == 2 and isinstance(start[1], Mapping)):
        raise InputError("the env's reset must return (observation, info)")
    return start


def checked_step(result: Any) -> Step:
    """What `step` returned, with plain numbers. The observation is left to its space."""
    if not (isinstance(result, tuple | list) and len(result) == 5):
        raise InputError(
            "the env's step must return (observation, reward, terminated, truncated, info)"
        )
    observation, reward, terminated, truncated, info = result
    if not isinstance(info, Mapping):
        raise misfit("the env's info", info, "a dict")
    return (
        observation,
        number(reward, "the env's reward"),
        number(terminated, "the env's terminated"),
        number(truncated, "the env's truncated"),
        info,
    )


def summed_key(task: TaskConfig, keys: Container[str]) -> str:
    """For an env with these keys of info: the one that is the fitness, or that it leaves out."""
    kept = POSITION not in keys if task.alive_bonus is None else task.alive_bonus
    return ALIVE_BONUS if task.fitness == "return" and not kept else task.info_key


def _entry(info: Info, key: str, default: float) -> float:
    value = info.get(key, default)
    return float(value) if type(value) in _NUMBERS else number(value, f'the env\'s info["{key}"]')


class EnvEpisode:
    """One lane's env. `step` is the env's own, unless something must be watched at each step."""

    step: Callable[[Any], Step]

    def __init__(self, env: gym.Env, kwargs: dict[str, Any], task: TaskConfig) -> None:
        self.env, self.kwargs, self._task, self.open = env, kwargs, task, True
        self._limits = []
        if not _keeps_limit(task, kwargs, env):
            self._limits = [(limit, limit._max_episode_steps) for limit in time_limits(env)]
            # The rollout keeps time and order itself, and on a cheap env these two wrappers show.
            while type(env) in (gym.wrappers.TimeLimit, gym.wrappers.OrderEnforcing):
                env = env.env  # type: ignore[attr-defined]
        self._step = env.step
        # Gymnasium's v4 tasks pay the bonus without reporting it.
        self._unreported = type(env.unwrapped).__module__.endswith("_v4")

    def reset(self, seed: int, steps: int, options: Any = None) -> tuple[Any, Info]:
        for limit, stock in self._limits:
            limit._max_episode_steps = max(stock, steps)
        self._observation, info = checked_reset(self.env, seed, options)
        # An env may load another model at each reset.
        inner = self.env.unwrapped
        self._data: Any = getattr(inner, "data", None) if mujoco_model(self.env) else None
        self._warnings = None if self._data is None else self._data.warning.number
        self.origin, self.summed, self._warned = _entry(info, POSITION, math.nan), 0.0, False
        self._first, self._key = True, ""
        self.step = self._watched_step
        return self._observation, info

    def _watched_step(self, action: Any) -> Step:
        try:
            result: Step = self._step(action)
        except mujoco.FatalError:
            self._warned = True
            return self._observation, 0.0, True, False, {}
        if not (type(result) is tuple and len(result) == 5 and type(result[4]) is dict):
            result = checked_step(result)
        if self._first:
            self._meet(result[4])
        if self._key:
            unreported = self._unreported and self._key == ALIVE_BONUS
            absent = getattr(self.env.unwrapped, "healthy_reward", 0.0) if unreported else 0.0
            self.summed += _entry(result[4], self._key, absent)
        if self._warnings is not None and any(self._warnings.tolist()):
            self._warned = True
            return result[0], result[1], True, False, result[4]
        return result

    def _meet(self, info: Info) -> None:
        """Learn from the first step what the others need."""
        task, self._first = self._task, False
        if math.isnan(self.origin):  # the env gave no position at reset
            self.origin = _entry(info, POSITION, math.nan)
        self._key = summed_key(task, info)
        if not self._key and self._data is None:
            self.step = self._step

    @property
    def failed(self) -> bool:
        return self._warned or not (
            self._data is None or (abs(self._data.qvel) < BLOW_UP_SPEED).all()
        )

    def totals(self, reward: float, latest: Info) -> Totals[float]:
        distance = _entry(latest, POSITION, math.nan) - self.origin
        return Totals(reward, distance, self.summed, self.failed)

    def close(self) -> None:
        """Let go of the env. The episode's totals stay."""
        if self.open:
            env, self.open, self._limits = self.env, False, []
            del self.env, self._step
            vars(self).pop("step", None)
            env.close()


def _keeps_limit(task: TaskConfig, kwargs: dict[str, Any], env: gym.Env) -> bool:
    """Whether a body's episode ends at its env's time limit, though the rollout would go on."""
    outlasts = task.max_steps or (task.episode_steps or 0) > stock_steps(env)
    return "max_episode_steps" in kwargs or bool(kwargs and not outlasts)


class GymnasiumSimulator(HostSimulator):
    """With `fresh`, a lane's env is closed before its next is built.

    After a reset, `alone` says whether the env must be the only one open, in whichever lane.
    """

    name = "gymnasium"

    def __init__(
        self, make: EnvMaker, spaces: Spaces, width: int, *, rewarded: bool = True, fresh: bool
    ) -> None:
        self._make, self._spaces, self._fresh = make, spaces, fresh
        self._editor, self.alone = BodyEditor(), False
        self._episodes: dict[int, EnvEpisode] = {}
        self._idle: list[EnvEpisode] = []
        self._infos: dict[int, Info] = {}
        self.observation = np.zeros((width, spaces.size))
        self.reward, self._total = np.zeros((2, width))

    def env(self, lane: int) -> gym.Env:
        return self._episodes[lane].env

    def reset(self, lane: int, body: Body, edits: Edits, seed: int, steps: int) -> None:
        episode = self._episodes[lane] = self._take(lane, body.kwargs)
        try:
            self.set_edits(lane, edits)
            if self._fresh:
                seed_globals(seed)
            observation, self._infos[lane] = episode.reset(seed, steps)
            self.observation[lane] = self._spaces.flatten(observation)
        except BaseException:
            self.rest()
            raise
        self.reward[lane] = self._total[lane] = 0.0

    def _take(self, lane: int, kwargs: dict[str, Any]) -> EnvEpisode:
        if self.alone:
            self.rest()
        if lane in self._episodes:
            self._idle.append(self._episodes.pop(lane))
        for index in reversed(range(0 if self._fresh else len(self._idle))):
            if self._idle[index].kwargs == kwargs:
                return self._idle.pop(index)
        # Sampled bodies never come back, so their envs must not pile up.
        while len(self._idle) > (0 if self._fresh else len(self.reward) + 8):
            self._idle.pop(0).close()
        env, task = self._make(**kwargs), self._make.task
        self.alone = self._fresh and not (task.isolated or is_stock(task, env))
        return EnvEpisode(env, kwargs, task)

    def set_edits(self, lane: int, edits: Edits) -> None:
        self._editor.apply(self.env(lane), edits)

    def step(self, lanes: np.ndarray, actions: np.ndarray) -> list[int]:
        order, episodes = lanes.tolist(), self._episodes
        if len(order) == 1:
            return order if self._step_one(order[0], actions) else []
        results = [episodes[lane].step(actions[lane]) for lane in order]
        if not results:
            return []
        observations, rewards, terminated, truncated, infos = _columns(results)
        self.observation[lanes] = self._spaces.flatten_all(observations)
        self.reward[lanes] = rewards
        self._total += self.reward
        self._infos.update(zip(order, infos, strict=True))
        if not (any(terminated) or any(truncated)):
            return []
        return [lane for lane, *ends in zip(order, terminated, truncated, strict=True) if any(ends)]

    def _step_one(self, lane: int, actions: np.ndarray) -> bool:
        """Arrays of one row would cost more than a cheap env's step."""
        result = checked_step(self._episodes[lane].step(actions[lane]))
        observation, self.reward[lane], terminated, truncated, self._infos[lane] = result
        self.observation[lane] = self._spaces.flatten(observation)
        self._total[lane] += result[1]
        return bool(terminated or truncated)

    def totals(self, lane: int) -> Totals[float]:
        return self._episodes[lane].totals(self._total[lane], self._infos[lane])

    def rest(self) -> None:
        if self._fresh:
            for episode in self._episodes.values():
                episode.close()

    def close(self) -> None:
        for episode in [*self._episodes.values(), *self._idle]:
            episode.close()
        self._episodes, self._idle = {}, []


def _columns(results: list[Step]) -> Sequence[Sequence[Any]]:
    """Each part of the lanes' steps. One cheap test for all of them comes first."""
    try:
        _, rewards, terminated, truncated, infos = columns = list(zip(*results, strict=True))
        plain = _NUMBERS.issuperset(map(type, rewards + terminated + truncated))
        if plain and set(map(type, infos)) == {dict}:
            return columns
    except TypeError, ValueError:
        pass
    return list(zip(*map(checked_step, results), strict=True))
