"""Models and start states from the stock env's own `reset`, for simulators that step without it."""

import copy
import functools
from typing import Any, NamedTuple, cast

import mujoco
import numpy as np

from metahebb.bodies import Edits
from metahebb.locomotion import Locomotion
from metahebb.simulators.steppers import STATE
from metahebb.surgery import Surgeon
from metahebb.tasks import EnvMaker


class Start(NamedTuple):
    state: np.ndarray
    qpos: np.ndarray
    qvel: np.ndarray
    observation: np.ndarray
    progress: float


class Stock:
    """`model(edits)` and `start(edits, seed)` are cached: a generation's individuals share them."""

    def __init__(self, make: EnvMaker) -> None:
        self._env, self._surgeon = make(), Surgeon()
        self._inner = cast(Any, self._env.unwrapped)
        task = Locomotion.of(self._env)
        assert task is not None
        self.task, self.dt, self.frame_skip = task, self._inner.dt, self._inner.frame_skip
        # The part of a healthy step's reward that does not count towards fitness.
        self.unearned = 0.0 if make.task.alive_bonus else task.options.get("healthy_reward", 0.0)
        self.model = functools.lru_cache(maxsize=64)(self._model)
        self.start = functools.lru_cache(maxsize=1024)(self._start)
        self.close = self._env.close

    def _model(self, edits: Edits) -> mujoco.MjModel:
        self._surgeon.operate(self._env, edits)
        return copy.copy(self._inner.model)

    def _start(self, edits: Edits, seed: int) -> Start:
        self._surgeon.operate(self._env, edits)
        observation, _ = self._env.reset(seed=seed)
        model, data = self._inner.model, self._inner.data
        state = np.empty(mujoco.mj_stateSize(model, STATE))
        mujoco.mj_getState(model, data, state, STATE)
        arrays = {name: getattr(data, name)[None] for name in ("qpos", "xpos", "xipos")}
        progress = self.task.progress(arrays | {"body_mass": model.body_mass[None]})
        return Start(state, data.qpos.copy(), data.qvel.copy(), observation, progress[0])
