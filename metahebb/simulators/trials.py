"""Short episodes with no policy, by which an env or a simulator is tried."""

import copy
from typing import NamedTuple

import numpy as np

from metahebb.bodies.schedule import Edits, sample, stages
from metahebb.config import FIRST_TRAINING_SEED, Body
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.simulators.interface import HostSimulator
from metahebb.spaces import Spaces
from metahebb.system.watchdog import watchdog

TRIAL_STEPS = 100
TRIAL_SEEDS = range(FIRST_TRAINING_SEED, FIRST_TRAINING_SEED + 3)


class Trace(NamedTuple):
    observations: np.ndarray
    rewards: np.ndarray

    def same(self, other: Trace, tolerance: float = 0.0) -> bool:
        return np.array_equal(
            self.observations, other.observations, equal_nan=True
        ) and np.allclose(self.rewards, other.rewards, tolerance, tolerance, equal_nan=True)


class Crowded(GymnasiumSimulator):
    """Lane 0 has a neighbour in lane 1, which lives another episode between its steps."""

    def reset(self, lane: int, body: Body, edits: Edits, seed: int, steps: int) -> None:
        super().reset(0, body, edits, seed, steps)
        super().reset(1, body, edits, seed + len(TRIAL_SEEDS), steps)
        self._alive = True

    def step(self, lanes: np.ndarray, actions: np.ndarray) -> list[int]:
        if self._alive:
            self._alive = not super().step(lanes + 1, np.concatenate([actions, actions]))
        return super().step(lanes, actions)


def trial_episode(
    simulator: HostSimulator,
    spaces: Spaces,
    body: Body,
    seed: int,
    steps: int = TRIAL_STEPS,
    *,
    still: bool = False,
) -> Trace:
    """One episode in lane 0, under random actions or, with `still`, a network's zero output."""
    actions = copy.deepcopy(spaces.action)
    actions.seed(seed)
    rest, lane = spaces.decode(np.zeros((1, spaces.outputs), np.float32)), np.zeros(1, np.int32)
    body = sample(body, seed)
    changes = stages(body)
    simulator.reset(0, body, changes[0], seed, steps)
    observations, rewards = [simulator.observation[0].copy()], []
    for step in range(1, steps + 1):
        with np.errstate(all="ignore"):
            ended = simulator.step(lane, rest.copy() if still else np.array([actions.sample()]))
        watchdog.feed()
        if step <= TRIAL_STEPS:
            observations.append(simulator.observation[0].copy())
        rewards.append(simulator.reward[0])
        if ended:
            break
        if step in changes:
            simulator.set_edits(0, changes[step])
    return Trace(np.array(observations), np.array(rewards))
