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
from metahebb.tasks.locomotion import terms_of

_OWN_ENVS = 8
_MODEL_BYTES = 2**28


class Start(NamedTuple):
    state: np.ndarray
    qpos: np.ndarray
    qvel: np.ndarray
    act: np.ndarray
    observation: np.ndarray
    landmarks: np.ndarray
    position: np.ndarray


class Starts:
    """`model(edits)` and `start(edits, seed)` are cached: a generation's individuals share them."""

    def __init__(self, make: EnvMaker) -> None:
        self._env, self._editor = make(), BodyEditor()
        self._inner = cast(MujocoEnv, self._env.unwrapped)
        task = terms_of(self._env)
        assert task is not None
        self.task, self.frame_skip = task, self._inner.frame_skip
        # The part of a healthy step's reward that does not count towards fitness.
        self.unearned = 0.0 if make.task.alive_bonus else task.alive_bonus
        room = max(1, _MODEL_BYTES // self._inner.model.nbuffer)  # each copy has all the meshes
        self.model = functools.lru_cache(maxsize=min(64, room))(self._model)
        self.start = functools.lru_cache(maxsize=1024)(self._start)
        # A body that comes back in each generation keeps an env, which spares editing it again.
        births = (physical(stages(body)[0]) for body in make.task.seen.values())
        self._fixed = list(filter(None, births))[: min(_OWN_ENVS, room)]
        self._envs = ExitStack()
        self._envs.enter_context(self._env)
        self._own_env = functools.cache(lambda _: self._envs.enter_context(make()))
        self.close = self._envs.close

    @staticmethod
    def unsupported(make: EnvMaker) -> str | None:
        """Why the task needs its env's own `step`, if it does."""
        task = make.task
        with make() as env:
            if terms_of(env) is None:
                return "it is neither the walking task nor one of the six v5 locomotion tasks"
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
        places = self.task.landmarks(arrays), self.task.position(arrays)
        parts = data.qpos.copy(), data.qvel.copy(), data.act.copy()
        return Start(state, *parts, observation, *places)
