"""Put an agent in its stock env, under any probe, for scores, records and video."""

import copy
import functools
import itertools
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, Self

import numpy as np

from metahebb.bodies.checking import require_effect
from metahebb.bodies.schedule import extremes, spliced
from metahebb.bodies.wiring import draw
from metahebb.config import FIRST_TRAINING_SEED, Body, Probe, TaskConfig
from metahebb.errors import InputError, unknown
from metahebb.parallel.workers import Workers
from metahebb.policy import plasticity
from metahebb.policy.base import Policy
from metahebb.policy.numerics import birth_key, default_numerics
from metahebb.policy.probes import controls
from metahebb.rollout.episodes import SCORES, Block, Trial
from metahebb.rollout.host import HostRollout
from metahebb.rollout.lanes import Lanes
from metahebb.rollout.plan import Plan
from metahebb.rollout.runner import EpisodeRunner
from metahebb.runs.agent import Agent
from metahebb.scoring.body_env import BodyEnv
from metahebb.scoring.draws import describe_draw
from metahebb.scoring.probe_checks import require_action
from metahebb.scoring.splits import shown_split
from metahebb.scoring.timing import Timings
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.tasks.envs import EnvMaker
from metahebb.tasks.guards import simulating

# Each probed trial carries a set of weights, and those that are held at once have this many.
_MOST_GRAFTED = 2**25


class Bench(ABC):
    """A task whose env has been inspected, and the episodes in which anything is scored there."""

    policy: Policy | None = None
    generation = 0

    def __init__(self, plan: Plan, trained: TaskConfig) -> None:
        """`trained` says which bodies count as seen."""
        self.plan, self.trained = plan.for_scoring(), trained
        self.task, self.facts = self.plan.config.task, self.plan.facts
        self.make = EnvMaker(self.task, self.plan.env)
        self.timing = Timings(self.make, self.facts)

    def bodies(self, names: Sequence[str] | None, *, test: bool) -> list[str]:
        return select_bodies(self.task, names, test)

    def with_bodies(self, bodies: dict[str, Body]) -> Self:
        """With these too, which must have no kwargs, and edits that are known to work."""
        other = copy.copy(self)
        other.task = replace(self.task, bodies=self.task.bodies | bodies)
        return other

    def split(self, name: str) -> str:
        return shown_split(self.trained, self.task, name)

    def check(self, chosen: Sequence[str], asked: Collection[str], probe: Probe) -> None:
        """Refuse a probe, or an edit of a body in `asked`, that would change nothing."""

        def longest(name: str) -> int:
            return max(self.steps(body, probe) for body in extremes(self.task.bodies[name]))

        if probe != Probe():
            for name in chosen:
                require_action(probe, self.policy, longest(name))
        lengths = {name: longest(name) for name in chosen if name in asked}
        if probe.change is not None:
            if {self.task.bodies[name].edits for name in chosen} == {
                self.task.bodies[probe.change].edits
            }:
                raise InputError(f'the body is already "{probe.change}", so it cannot change')
            lengths[probe.change] = longest(chosen[0])
        donor = [] if probe.transplant is None else [(probe.transplant, probe.freeze or 1)]
        with simulating(self.task.timeout):
            for name, steps in [*lengths.items(), *donor]:
                require_effect(self.make, name, steps)

    def body(self, name: str, seed: int, probe: Probe) -> Body:
        """As it is drawn for this seed, and as the probe changes it."""
        if not 0 <= seed < FIRST_TRAINING_SEED:
            raise InputError(f"the seed should be from 0 to {FIRST_TRAINING_SEED - 1}, not {seed}")
        bodies, motors = self.task.bodies, self.facts.motors
        body = draw(bodies[name], seed, motors)
        if probe.change is None or probe.change_at is None:
            return body
        return spliced(body, draw(bodies[probe.change], seed, motors), probe.change_at)

    def drawn(self, name: str, body: Body, probe: Probe) -> dict[str, Any] | None:
        """What `self.body` drew, as a file of bodies would declare it; None if it draws nothing."""
        declared = [self.task.bodies[each] for each in (name, probe.change) if each is not None]
        return describe_draw(declared, body, self.make, self.facts.motors)

    def steps(self, body: Body, probe: Probe) -> int:
        """The length of a life in a drawn body."""
        return probe.steps or self.timing(body).steps

    def make_env(self, body: Body, *, fresh: bool) -> BodyEnv:
        return BodyEnv(self.make, body, fresh=fresh)

    def trial(self, name: str, seed: int, probe: Probe) -> Trial:
        return Trial(self.body(name, seed, probe), seed)

    @abstractmethod
    def play(
        self, trials: Iterable[Trial], steps: int | None, workers: Workers | None
    ) -> np.ndarray:
        """The scores of trials that are all probed, or none. Unset, `steps` is each body's own."""

    def sweep(
        self, bodies: Sequence[str], probes: Sequence[Probe], seeds: range, workers: Workers | None
    ) -> np.ndarray:
        """The scores by body, probe and seed. The first probe sets the length of a life."""
        trials = (self.trial(b, seed, probe) for b in bodies for probe in probes for seed in seeds)
        return self.play(trials, probes[0].steps, workers).reshape(len(bodies), len(probes), -1)


class Scorer(Bench):
    """An agent's. A run passes the `runner` whose workers have already compiled the policy."""

    def __init__(self, agent: Agent, plan: Plan, runner: EpisodeRunner | None = None) -> None:
        super().__init__(plan, agent.config.task)
        self.agent, self._runner = agent, runner
        self.policy, self.generation = agent.policy, agent.generation

    def trial(self, name: str, seed: int, probe: Probe) -> Trial:
        body = self.body(name, seed, probe)
        if not _touches_network(probe):
            return Trial(body, seed)
        policy, graft = self.agent.policy, None
        if probe.transplant is not None:
            graft = self._grown(probe.transplant, seed, probe)
            probe = replace(probe, freeze=0)
        elif _reborn(probe):
            own = policy.config.birth
            kind = probe.birth or ("uniform" if own == "evolved" else own)
            scale = policy.config.birth_scale if probe.birth_scale is None else probe.birth_scale
            with default_numerics():
                drawn = plasticity.birth_weights(kind, scale, birth_key(seed), policy.shapes)
            graft = tuple(map(np.asarray, drawn))
        return Trial(body, seed, controls(probe, policy, graft))

    def _grown(self, donor: str, seed: int, probe: Probe) -> tuple[np.ndarray, ...]:
        """The weights of `donor` at the probe's freeze, or at its death if that comes sooner."""
        growth = Probe(freeze=probe.freeze, birth=probe.birth, birth_scale=probe.birth_scale)
        block = self.block(self.trial(donor, seed, growth), probe.freeze or 1)
        lanes, lived = self._donor_lanes, 0
        total = [np.zeros(shape, np.float32) for shape in self.agent.policy.shapes]
        with simulating(self.task.timeout), closing(self.make_simulator()) as simulator:
            for _ in HostRollout(self.task, lanes, simulator, block):
                lived += 1
                if probe.average:
                    total = [a + b for a, b in zip(total, lanes.weights(0), strict=True)]
        return tuple(layer / lived for layer in total) if probe.average else lanes.weights(0)

    @functools.cached_property
    def _donor_lanes(self) -> Lanes:
        return replace(self.plan, probed=True).make_lanes()

    def make_simulator(self) -> GymnasiumSimulator:
        return GymnasiumSimulator(self.make, self.plan.spaces, 1, fresh=True)

    def block(self, trial: Trial, steps: int) -> Block:
        return Block(self.agent.genome[None], [trial], range(1), steps, self.agent.normaliser)

    def play(
        self, trials: Iterable[Trial], steps: int | None, workers: Workers | None
    ) -> np.ndarray:
        genome, normaliser = self.agent.genome[None], self.agent.normaliser
        runner, parts = None, []
        at_once = max(workers.count if workers else 1, _MOST_GRAFTED // self.agent.policy.synapses)
        for batch in itertools.batched(trials, at_once, strict=False):
            probed = batch[0].controls is not None
            runner = runner or (None if probed else self._runner)
            runner = runner or EpisodeRunner(replace(self.plan, probed=probed), workers)
            lengths = np.array([steps or self.timing(trial.body).steps for trial in batch])
            parts.append(scores := np.zeros(len(batch), SCORES))
            for length in np.unique(lengths).tolist():
                rows = np.flatnonzero(lengths == length)
                alike = [batch[row] for row in rows]
                scores[rows] = runner.play(genome, alike, length, normaliser).scores
        return np.concatenate(parts)


def select_bodies(task: TaskConfig, names: Sequence[str] | None, test: bool) -> list[str]:
    if not names:
        return [name for name, body in task.bodies.items() if test or body.split != "test"]
    for name in names:
        if name not in task.bodies:
            raise unknown("body", name, task.bodies)
        if task.bodies[name].split == "test" and not test:
            raise InputError(f'"{name}" is a test body, which is scored only with --test')
    return list(names)


def _reborn(probe: Probe) -> bool:
    return probe.birth is not None or probe.birth_scale is not None


def _touches_network(probe: Probe) -> bool:
    return _reborn(probe) or any(
        x is not None for x in (probe.freeze, probe.lesion, probe.saturate)
    )
