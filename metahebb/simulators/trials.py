"""Short episodes with no policy, by which an env or a simulator is tried."""

import copy
from typing import NamedTuple

import numpy as np

from metahebb.bodies.schedule import sample, stages
from metahebb.config import FIRST_TRAINING_SEED, Body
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
