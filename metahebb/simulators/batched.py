"""The six v5 locomotion tasks, with all lanes stepped and scored at once."""

import copy
import functools
import math
from typing import Any, NamedTuple, cast

import mujoco
import numpy as np

from metahebb.bodies import Edits
from metahebb.config import Body
from metahebb.locomotion import Locomotion
from metahebb.simulators import BLOW_UP_SPEED, Simulator, Tally
from metahebb.simulators.steppers import STATE, make_stepper
from metahebb.surgery import Surgeon
from metahebb.tasks import EnvMaker


class _Start(NamedTuple):
    state: np.ndarray
    observation: np.ndarray
    progress: float
    position: float


class BatchedSimulator(Simulator):
    """Start states come from the stock env's own `reset`.

    Rewards are computed only if fitness is the return, or with `rewarded`.
    """

    def __init__(self, make: EnvMaker, width: int, *, rewarded: bool) -> None:
        self._env = make()
        self._stock = cast(Any, self._env.unwrapped)
        task = Locomotion.of(self._env)
        assert task is not None
        self._task, self._surgeon, self._dt = task, Surgeon(), self._stock.dt
        self._by_distance = make.task.fitness == "distance"
        self._rewarded = rewarded or not self._by_distance
        self._unearned = 0.0 if make.task.alive_bonus else task.options.get("healthy_reward", 0.0)
        # A generation's individuals share their models and starts.
        self._model = functools.lru_cache(maxsize=64)(self._build_model)
        self._start = functools.lru_cache(maxsize=1024)(self._build_start)
        fields = task.fields(self._rewarded)
        self.stepper = make_stepper(self._model(()), width, self._stock.frame_skip, fields)
        mass = np.tile(self._stock.model.body_mass, (width, 1))
        self._arrays = self.stepper.arrays | {"body_mass": mass}
        self.observation = task.observation(self._arrays)
        self.reward, self._total, self._alive, self._progress, self._origin = np.zeros((5, width))

    def _build_model(self, edits: Edits) -> mujoco.MjModel:
        self._surgeon.operate(self._env, edits)
        return copy.copy(self._stock.model)

    def _build_start(self, edits: Edits, seed: int) -> _Start:
        self._surgeon.operate(self._env, edits)
        observation, _ = self._env.reset(seed=seed)
        model, data = self._stock.model, self._stock.data
        state = np.empty(mujoco.mj_stateSize(model, STATE))
        mujoco.mj_getState(model, data, state, STATE)
        arrays = {name: getattr(data, name)[None] for name in ("qpos", "xpos", "xipos")}
        progress = self._task.progress(arrays | {"body_mass": model.body_mass[None]})
        return _Start(state, observation, progress[0], data.qpos[0])

    def reset(self, lane: int, body: Body, edits: Edits, seed: int, steps: int) -> None:
        start = self._start(edits, seed)
        self._wear(lane, edits)
        self.stepper.set_state(lane, start.state)
        self.observation[lane] = start.observation
        self._progress[lane], self._origin[lane] = start.progress, start.position
        self.reward[lane] = self._total[lane] = self._alive[lane] = 0

    def strike(self, lane: int, edits: Edits) -> None:
        self._wear(lane, edits)
        if self._rewarded:  # a change of mass moves the centre of mass, which is no progress
            self._progress[lane] = self._task.progress(self._arrays)[lane]

    def _wear(self, lane: int, edits: Edits) -> None:
        model = self._model(edits)
        self.stepper.set_model(lane, model)
        self._arrays["body_mass"][lane] = model.body_mass

    def step(self, lanes: np.ndarray, actions: np.ndarray) -> list[int]:
        task, arrays = self._task, self._arrays
        self.stepper.step(lanes, actions)
        self.observation = task.observation(arrays)
        healthy = task.healthy(arrays)
        if self._rewarded:
            progress = task.progress(arrays)
            speed = (progress - self._progress) / self._dt
            self.reward, self._progress = task.reward(arrays, speed, actions, healthy), progress
            self._total += self.reward
            if self._unearned:
                self._alive += healthy
        going = healthy if task.terminates else np.ones_like(healthy)
        if np.count_nonzero(self.stepper.warnings):
            going = going & ~self.stepper.warnings.any(1)
        return lanes[~going[lanes]].tolist()

    def tally(self, lane: int) -> Tally:
        distance = self._arrays["qpos"][lane, 0] - self._origin[lane]
        reward = self._total[lane] if self._rewarded else math.nan
        fitness = distance if self._by_distance else reward - self._unearned * self._alive[lane]
        sound = abs(self._arrays["qvel"][lane]).max() < BLOW_UP_SPEED
        return Tally(fitness, reward, distance, not sound or any(self.stepper.warnings[lane]))

    def close(self) -> None:
        self._env.close()
