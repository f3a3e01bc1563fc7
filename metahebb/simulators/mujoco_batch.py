"""The locomotion tasks on MuJoCo, with all lanes stepped and scored at once."""

import math
from contextlib import closing

import numpy as np

from metahebb.bodies.schedule import Edits
from metahebb.config import Body
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.simulators.interface import BLOW_UP_SPEED, HostSimulator, Totals
from metahebb.simulators.starts import Starts
from metahebb.simulators.steppers import make_stepper
from metahebb.simulators.trials import TRIAL_SEEDS, trial_episode
from metahebb.spaces import Spaces
from metahebb.tasks.envs import EnvMaker


class MujocoSimulator(HostSimulator):
    name = "mujoco"

    def __init__(
        self, make: EnvMaker, spaces: Spaces, width: int, *, rewarded: bool, fresh: bool = False
    ) -> None:
        self._starts = starts = Starts(make)
        self._task, self._rewarded = starts.task, rewarded
        model, fields = starts.model(()), starts.task.fields(rewarded)
        self.stepper = make_stepper(model, width, starts.frame_skip, fields)
        self._arrays = self.stepper.arrays | {"body_mass": np.tile(model.body_mass, (width, 1))}
        self.observation = starts.task.observation(self._arrays)
        self._landmarks = np.tile(starts.start((), 0).landmarks, (width, 1))
        self.reward, self._total, self._alive, self._origin = np.zeros((4, width))

    @classmethod
    def unsupported(cls, make: EnvMaker, spaces: Spaces, *, rewarded: bool) -> str | None:
        if reason := Starts.unsupported(make):
            return reason
        body, traces = next(iter(make.task.seen.values())), []
        for kind in (GymnasiumSimulator, cls):
            with closing(kind(make, spaces, 1, rewarded=True, fresh=False)) as simulator:
                traces.append(trial_episode(simulator, spaces, body, TRIAL_SEEDS[0]))
        if not traces[0].same(traces[1], tolerance=1e-5):
            return "a trial episode does not match the env's own step"
        return None

    def reset(self, lane: int, body: Body, edits: Edits, seed: int, steps: int) -> None:
        start = self._starts.start(edits, seed)
        self.set_edits(lane, edits)
        self.stepper.set_state(lane, start.state)
        self.observation[lane] = start.observation
        self._landmarks[lane], self._origin[lane] = start.landmarks, start.position
        self.reward[lane] = self._total[lane] = self._alive[lane] = 0

    def set_edits(self, lane: int, edits: Edits) -> None:
        model = self._starts.model(edits)
        self.stepper.set_model(lane, model)
        self._arrays["body_mass"][lane] = model.body_mass

    def step(self, lanes: np.ndarray, actions: np.ndarray) -> list[int]:
        task, arrays = self._task, self._arrays
        self.stepper.step(lanes, task.controls(actions))
        self.observation = task.observation(arrays)
        healthy = task.healthy(arrays)
        if self._rewarded:
            self.reward = task.reward(arrays, self._landmarks, actions, healthy)
            self._landmarks = task.landmarks(arrays)
            self._total += self.reward
            if self._starts.unearned:
                self._alive += healthy
        ended = task.terminated(healthy)
        if np.count_nonzero(self.stepper.warnings):
            ended = ended | self.stepper.warnings.any(1)
        return lanes[ended[lanes]].tolist()

    def totals(self, lane: int) -> Totals[float]:
        stable = abs(self._arrays["qvel"][lane]).max() < BLOW_UP_SPEED
        return Totals(
            self._total[lane] if self._rewarded else math.nan,
            self._task.position(self._arrays)[lane] - self._origin[lane],
            self._starts.unearned * self._alive[lane],
            not stable or any(self.stepper.warnings[lane]),
        )

    def close(self) -> None:
        self._starts.close()
