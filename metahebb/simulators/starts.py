"""Models and start states from the stock env's own `reset`, for simulators that step without it."""

import copy
import functools
from contextlib import ExitStack
from typing import NamedTuple, cast

import mujoco
import numpy as np
from gymnasium.envs.mujoco import MujocoEnv

from metahebb.bodies.editing import BodyEditor
from metahebb.bodies.schedule import Edits, physical, regrows, stages
from metahebb.simulators.steppers import STATE
from metahebb.tasks.envs import EnvMaker, is_bare
from metahebb.tasks.locomotion import Locomotion

_OWN_ENVS = 8


class Start(NamedTuple):
    state: np.ndarray
    qpos: np.ndarray
    qvel: np.ndarray
    observation: np.ndarray
    landmarks: np.ndarray


class Starts:
    """`model(edits)` and `start(edits, seed)` are cached: a generation's individuals share them."""

    def __init__(self, make: EnvMaker) -> None:
        self._env, self._editor = make(), BodyEditor()
        self._inner = cast(MujocoEnv, self._env.unwrapped)
        task = Locomotion.of(self._env)
        assert task is not None
        self.task, self.frame_skip = task, self._inner.frame_skip
        # The part of a healthy step's reward that does not count towards fitness.
        self.unearned = 0.0 if make.task.alive_bonus else task.options.get("healthy_reward", 0.0)
        self.model = functools.lru_cache(maxsize=64)(self._model)
        self.start = functools.lru_cache(maxsize=1024)(self._start)
        # A body that comes back in each generation keeps an env, which spares editing it again.
        births = (physical(stages(body)[0]) for body in make.task.seen.values())
        self._fixed = list(filter(None, births))[:_OWN_ENVS]
        self._envs = ExitStack()
        self._envs.enter_context(self._env)
        self._own_env = functools.cache(lambda _: self._envs.enter_context(make()))
        self.close = self._envs.close

    @staticmethod
    def unsupported(make: EnvMaker) -> str | None:
        """Why the task needs its env's own `step`, if it does."""
        task = make.task
        with make() as env:
            if Locomotion.of(env) is None:
                return "it is not one of the six v5 locomotion tasks"
            if not is_bare(task, env):
                return "it has a wrapper or a factory"
        if task.fitness.startswith("info."):
            return "its fitness is a key of info"
        if any(body.kwargs for body in task.seen.values()):
            return "a seen body has kwargs"
        if any(map(regrows, task.seen.values())):
            return "a seen body's limb grows in mid-life"
        return None

    def _model(self, edits: Edits) -> mujoco.MjModel:
        self._editor.apply(self._env, edits)
        return copy.copy(self._inner.model)

    def _start(self, edits: Edits, seed: int) -> Start:
        env = self._own_env(edits) if edits in self._fixed else self._env
        self._editor.apply(env, edits)
        observation, _ = env.reset(seed=seed)
        inner = cast(MujocoEnv, env.unwrapped)
        model, data = inner.model, inner.data
        state = np.empty(mujoco.mj_stateSize(model, STATE))
        mujoco.mj_getState(model, data, state, STATE)
        arrays = {name: getattr(data, name) for name in ("qpos", "xpos", "xipos")}
        landmarks = self.task.landmarks(arrays)
        return Start(state, data.qpos.copy(), data.qvel.copy(), observation, landmarks)
