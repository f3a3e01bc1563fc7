"""Put an agent in its stock env, under any probe, for scores, records and video."""

import functools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from metahebb.bodies.schedule import sample, spliced
from metahebb.config import FIRST_TRAINING_SEED, Probe, TaskConfig
from metahebb.errors import InputError, unknown
from metahebb.parallel.workers import Workers
from metahebb.policy import plasticity
from metahebb.policy.numerics import birth_key, default_numerics
from metahebb.policy.probes import controls
from metahebb.rollout.episodes import Block, Trial
from metahebb.rollout.host import HostRollout
from metahebb.rollout.lanes import Lanes
from metahebb.rollout.plan import Plan
from metahebb.rollout.runner import EpisodeRunner
from metahebb.runs.agent import Agent
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.tasks.envs import EnvMaker
from metahebb.tasks.guards import simulating


class Scorer:
    """An agent with a task whose env has been inspected."""

    def __init__(self, agent: Agent, plan: Plan) -> None:
        self.agent, self.plan = agent, plan.for_scoring()
        self.task, self.facts = self.plan.config.task, self.plan.facts

    def bodies(self, names: Sequence[str] | None, *, test: bool) -> list[str]:
        return select_bodies(self.task, names, test)

    def trial(self, name: str, seed: int, probe: Probe) -> Trial:
        if not 0 <= seed < FIRST_TRAINING_SEED:
            raise InputError(f"the seed should be from 0 to {FIRST_TRAINING_SEED - 1}, not {seed}")
        body = sample(self.task.bodies[name], seed)
        if probe.change is not None and probe.change_at is not None:
            body = spliced(body, sample(self.task.bodies[probe.change], seed), probe.change_at)
        if not _touches_network(probe):
            return Trial(body, seed)
        policy, graft = self.agent.policy, None
        if policy.config.kind != "plastic" and (_reborn(probe) or probe.redraw):
            raise InputError(f"a {policy.config.kind} policy has no birth weights to draw")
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
        with simulating(self.task.timeout):
            lanes, simulator = self._donor
            history = [lanes.weights(0) for _ in HostRollout(self.task, lanes, simulator, block)]
        if probe.average:
            return tuple(np.mean(layer, axis=0) for layer in zip(*history, strict=True))
        return history[-1]

    @functools.cached_property
    def _donor(self) -> tuple[Lanes, GymnasiumSimulator]:
        return replace(self.plan, probed=True).make_lanes(), self.make_simulator()

    def make_simulator(self, *, fresh: bool = False) -> GymnasiumSimulator:
        make = EnvMaker(self.task, self.plan.env)
        return GymnasiumSimulator(make, self.plan.spaces, 1, fresh=fresh or self.facts.fresh)

    def block(self, trial: Trial, steps: int) -> Block:
        return Block(self.agent.genome[None], [trial], range(1), steps, self.agent.normaliser)

    def play(
        self, trials: Sequence[Trial], steps: int | None, workers: Workers | None
    ) -> np.ndarray:
        """The scores of the trials, all of which are probed or none."""
        runner = EpisodeRunner(replace(self.plan, probed=trials[0].controls is not None), workers)
        genome, normaliser = self.agent.genome[None], self.agent.normaliser
        return runner.play(genome, trials, steps or self.facts.steps, normaliser).scores

    def sweep(
        self, bodies: Sequence[str], probes: Sequence[Probe], seeds: range, workers: Workers | None
    ) -> np.ndarray:
        """The scores by body, probe and seed. The first probe sets the length of a life."""
        trials = [self.trial(b, seed, probe) for b in bodies for probe in probes for seed in seeds]
        return self.play(trials, probes[0].steps, workers).reshape(len(bodies), len(probes), -1)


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
