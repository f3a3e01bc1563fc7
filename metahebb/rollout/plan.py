"""A run, resolved: its config, what its env turned out to be, and how it will be simulated."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from metahebb.bodies.wiring import draw
from metahebb.config import FIRST_TRAINING_SEED, Config, Fence, SearchConfig
from metahebb.config.task import LONG_EPISODE
from metahebb.policy.base import Policy
from metahebb.policy.networks import find_rule, make_policy
from metahebb.policy.noise import in_training
from metahebb.policy.plasticity import Rule
from metahebb.policy.probes import Probed
from metahebb.rollout.episodes import Trial
from metahebb.rollout.lanes import Lanes
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.simulators.interface import Simulator
from metahebb.spaces import Spaces
from metahebb.spaces.normalisation import Moments
from metahebb.tasks.envs import EnvFactory, EnvMaker
from metahebb.tasks.facts import EnvFacts

_SHORT_EPISODE = 200


@dataclass(frozen=True, eq=False)
class Plan:
    """All that any process needs to live a run's episodes. `training.planning` makes one."""

    config: Config
    facts: EnvFacts
    # Given as Python objects, in place of names in the config. They are never stored.
    env: EnvFactory | None = None
    rule: Rule | None = None
    simulator: type[Simulator] = GymnasiumSimulator
    fallback: str = ""  # why the kernel, or the env's JAX twin, was passed over
    width: int = 1  # lanes in a block
    probed: bool = False
    # The user's files that it depends on, with their fingerprints.
    files: Mapping[Path, str] = field(default_factory=dict)
    # Where the search starts.
    genome: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    moments: Moments | None = None

    @property
    def spaces(self) -> Spaces:
        return self.facts.spaces

    @functools.cached_property
    def policy(self) -> Policy:
        config = self.config.policy
        return make_policy(config, self.spaces, find_rule(config, self.rule))

    @property
    def search(self) -> SearchConfig:
        """With its sigma settled: many inputs need small genes, or the first neurons saturate."""
        search, inputs = self.config.search, self.policy.sizes[0] + self.config.policy.bias
        return replace(search, sigma=search.sigma or min(1, max(0.05, 4 / inputs)))

    @property
    def rewarded(self) -> bool:
        """Whether training needs the reward, which costs more than the distance."""
        return self.policy.rewarded or self.config.task.fitness == "return"

    def steps(self, generation: int) -> int:
        """The length of a training episode."""
        task = self.config.task
        last = task.episode_steps or self.facts.training_steps
        # On a long episode, most of the budget would go on individuals that stand still.
        grows = task.episode_steps is None and last > LONG_EPISODE and self.facts.dense
        first = min(task.first_steps or (_SHORT_EPISODE if grows else last), last)
        return first + (last - first) * min(generation, task.growth) // task.growth

    def fences(self, generation: int) -> tuple[Fence, ...]:
        return tuple(f for f in self.config.task.fences if generation < (f.generations or math.inf))

    def trials(
        self, generation: int, episodes: int | None = None, individual: int = 0
    ) -> list[Trial]:
        """What an individual of a generation meets. With shared seeds, all meet the first's."""
        trials = []
        for index, body in enumerate(self.config.task.seen.values()):
            for episode in range(episodes or self.config.task.episodes):
                entropy = [self.config.seed, generation, index, episode, 1 + individual]
                bits = int(np.random.SeedSequence(entropy).generate_state(1)[0])
                seed = FIRST_TRAINING_SEED + bits % FIRST_TRAINING_SEED
                trials.append(Trial(draw(body, seed, self.facts.motors), seed))
        return trials

    def for_scoring(self) -> Self:
        """The env's own step and physics, one life at a time, exactly as `Agent.act` lives it."""
        config = replace(self.config, task=self.config.task.for_scoring())
        return replace(self, config=config, simulator=GymnasiumSimulator, width=1)

    def make_lanes(self, *, recorded: bool = False) -> Lanes:
        policy = self.policy
        individual = Probed(policy) if self.probed else in_training(policy, self.config.task)
        return Lanes(policy, self.width, individual, recorded=recorded)

    def make_simulator(self) -> Simulator:
        task = self.config.task
        return self.simulator(
            EnvMaker(task, self.env),
            self.spaces,
            self.width,
            rewarded=self.rewarded,
            fresh=self.facts.fresh,
        )
