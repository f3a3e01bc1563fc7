"""Record one life, step by step."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from metahebb.config import Probe
from metahebb.config.specs import Spec
from metahebb.errors import InputError
from metahebb.policy.plasticity import Rule
from metahebb.rollout.host import HostRollout
from metahebb.scoring.requests import AgentLike, ProbeLike, as_probe, make_scorer
from metahebb.scoring.scorer import Scorer
from metahebb.system.limits import available_memory
from metahebb.tasks.guards import simulating


@dataclass(frozen=True)
class Life:
    """An episode of T steps.

    Attributes:
        weights: For each layer, (T + 1, inputs, outputs): at birth, then after each step.
        activity: For each layer, from the normalised observation to the output, (T, neurons).
        reward: (T,).
        position: (T,), metres forward of the start; NaN if the env does not say.
        failed: Whether a NaN or a blow-up of the physics ended it.
    """

    weights: list[np.ndarray]
    activity: list[np.ndarray]
    reward: np.ndarray
    position: np.ndarray
    failed: bool

    def moments(self, *steps: int) -> dict[int, list[np.ndarray]]:
        """Each layer's weights after these steps. The end of the life stands for any later."""
        lived = sorted({min(step, len(self.reward)) for step in steps})
        return {step: [layer[step] for layer in self.weights] for step in lived}


def record(
    agent: AgentLike,
    body: str | None = None,
    *,
    seed: int = 0,
    test: bool = False,
    probe: ProbeLike = None,
    env: Spec | None = None,
    rule: Rule | None = None,
) -> Life:
    """The life that `evaluate` scores for this body and seed. The default body is the first."""
    probe = as_probe(probe)
    scorer, names = make_scorer(agent, body, test=test, probe=probe, env=env, rule=rule)
    return record_life(scorer, names[0], seed, probe)


def record_life(scorer: Scorer, body: str, seed: int, probe: Probe) -> Life:
    needed = 8 * scorer.agent.policy.synapses * (probe.steps or scorer.facts.steps)
    if needed > available_memory():
        raise InputError(f"this life's weights need {needed / 1e9:.0f} GB; record fewer steps")
    weights, steps = [], []
    with simulating(scorer.task.timeout):
        for age, rollout in enumerate(follow(scorer, body, seed, probe)):
            weights.append(rollout.lanes.weights(0))
            if age:
                activity = [np.array(layer)[0] for layer in rollout.lanes.activity]
                simulator = rollout.simulator
                steps.append((activity, simulator.reward[0], simulator.totals(0).distance))
    activity, reward, position = zip(*steps, strict=True)
    return Life(
        [np.stack(layer) for layer in zip(*weights, strict=True)],
        [np.stack(layer) for layer in zip(*activity, strict=True)],
        np.array(reward),
        np.array(position),
        bool(rollout.outcome.scores["failed"][0]),
    )


def follow(
    scorer: Scorer, body: str, seed: int, probe: Probe, **env_kwargs: Any
) -> Generator[HostRollout]:
    """Live one episode in this process, and pause at birth and after each step."""
    trial = scorer.trial(body, seed, probe)
    trial = trial._replace(body=replace(trial.body, kwargs=trial.body.kwargs | env_kwargs))
    lanes = replace(scorer.plan, probed=trial.controls is not None).make_lanes(recorded=True)
    simulator = scorer.make_simulator(fresh=True)
    block = scorer.block(trial, probe.steps or scorer.facts.steps)
    try:
        rollout = HostRollout(scorer.task, lanes, simulator, block)
        yield rollout
        for _ in rollout:
            yield rollout
    finally:
        simulator.close()
