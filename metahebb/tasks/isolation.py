"""Keep one env from affecting another.

No trial can show that an env shares nothing with its siblings, or that its `reset` clears all.
So unless that is known, an env lives alone in its process, for one episode.
"""

import gc
import random
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import gymnasium as gym
import numpy as np

from metahebb.config import TaskConfig

# The modules whose envs are known to share nothing, and to read no file but their model's.
STOCK = "gymnasium.envs.", "gymnasium.wrappers", "metahebb.tasks.walking"
# Gymnasium's wrappers that carry nothing from one episode to the next.
_FORGETFUL = (
    gym.wrappers.DelayObservation,
    gym.wrappers.FrameStackObservation,
    gym.wrappers.OrderEnforcing,
    gym.wrappers.RecordEpisodeStatistics,
    gym.wrappers.StickyAction,
    gym.wrappers.TimeAwareObservation,
    gym.wrappers.TimeLimit,
    gym.wrappers.TransformAction,
    gym.wrappers.TransformObservation,
    gym.wrappers.TransformReward,
)
_BULLET_CLIENTS = 1024
# Envs with a `__del__`, which may tear down a world that their successor is using.
_finalising = weakref.WeakValueDictionary[int, gym.Env]()


def wrappers(env: gym.Env) -> list[gym.Wrapper]:
    return [env, *wrappers(env.env)] if isinstance(env, gym.Wrapper) else []


def is_stock(task: TaskConfig, env: gym.Env) -> bool:
    """Whether all of the code that built the env, and that runs it, is Gymnasium's or ours."""
    home, _, name = task.env.rpartition(":")
    if name in gym.registry and not home.lower().endswith(".py"):
        entry = gym.registry[name].entry_point
        home = entry if isinstance(entry, str) else getattr(entry, "__module__", "")
    homes = [home, *(type(layer).__module__ for layer in (*wrappers(env), env.unwrapped))]
    homes += [wrapper.name for wrapper in task.wrappers if ":" in wrapper.name]
    return all(home.startswith(STOCK) for home in homes)


def remembers(env: gym.Env) -> bool:
    """Whether a stock env's episode can depend on earlier ones. Box2D keeps old contacts."""
    box2d = type(getattr(env.unwrapped, "world", None)).__module__.startswith("Box2D")
    return box2d or not all(isinstance(layer, _FORGETFUL) for layer in wrappers(env))


class GlobalRandom:
    """The state of `np.random` and `random`, from which many envs draw, as it is now."""

    def __init__(self) -> None:
        self._numpy, self._python = np.random.get_state(), random.getstate()

    def restore(self) -> None:
        np.random.set_state(self._numpy)
        random.setstate(self._python)


def seed_globals(seed: int) -> None:
    np.random.seed(seed)
    random.seed(seed)


@contextmanager
def keeping_globals() -> Iterator[None]:
    """Leave the random numbers of the user's own program as they were."""
    before = GlobalRandom()
    try:
        yield
    finally:
        before.restore()


def tidily(build: Callable[[], gym.Env]) -> gym.Env:
    """Build an env once its predecessors are gone, and so that closing it frees its world."""
    if _finalising:
        gc.collect()
    before = _bullet_clients()
    env = build()
    if hasattr(env.unwrapped, "__del__"):
        _finalising[id(env.unwrapped)] = env.unwrapped
    opened = _bullet_clients() - before
    return _Disconnecting(env, opened) if opened else env


def _bullet_clients() -> set[int]:
    bullet = sys.modules.get("pybullet")
    return set(filter(bullet.isConnected, range(_BULLET_CLIENTS))) if bullet else set()


class _Disconnecting(gym.Wrapper):
    """Many PyBullet envs never disconnect, and the next one would then use their world."""

    def __init__(self, env: gym.Env, clients: set[int]) -> None:
        super().__init__(env)
        self._clients = clients

    def close(self) -> None:
        super().close()
        for client in self._clients & _bullet_clients():
            sys.modules["pybullet"].disconnect(client)
        self._clients = set()
