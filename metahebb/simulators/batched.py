"""The six v5 locomotion tasks, with all lanes stepped and scored at once."""

import math

import numpy as np

from metahebb.bodies import Edits
from metahebb.config import Body
from metahebb.simulators import BLOW_UP_SPEED, Simulator, Tally
from metahebb.simulators.steppers import make_stepper
from metahebb.simulators.stock import Stock
from metahebb.tasks import EnvMaker


class BatchedSimulator(Simulator):
    """Rewards are computed only if fitness is the return, or with `rewarded`."""

    def __init__(self, make: EnvMaker, width: int, *, rewarded: bool) -> None:
        self._stock = stock = Stock(make)
        self._task, self._dt, self._unearned = stock.task, stock.dt, stock.unearned
        self._by_distance = make.task.fitness == "distance"
        self._rewarded = rewarded or not self._by_distance
        model, fields = stock.model(()), stock.task.fields(self._rewarded)
        self.stepper = make_stepper(model, width, stock.frame_skip, fields)
        self._arrays = self.stepper.arrays | {"body_mass": np.tile(model.body_mass, (width, 1))}
        self.observation = stock.task.observation(self._arrays)
        self.reward, self._total, self._alive, self._progress, self._origin = np.zeros((5, width))

    def reset(self, lane: int, body: Body, edits: Edits, seed: int, steps: int) -> None:
        start = self._stock.start(edits, seed)
        self._wear(lane, edits)
        self.stepper.set_state(lane, start.state)
        self.observation[lane] = start.observation
        self._progress[lane], self._origin[lane] = start.progress, start.qpos[0]
        self.reward[lane] = self._total[lane] = self._alive[lane] = 0

    def strike(self, lane: int, edits: Edits) -> None:
        self._wear(lane, edits)
        if self._rewarded:  # a change of mass moves the centre of mass, which is no progress
            self._progress[lane] = self._task.progress(self._arrays)[lane]

    def _wear(self, lane: int, edits: Edits) -> None:
        model = self._stock.model(edits)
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
        self._stock.close()
