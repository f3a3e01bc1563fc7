"""Record one life, step by step."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from metahebb.config import Probe
from metahebb.errors import InputError
from metahebb.examiner import AgentLike, Examiner, ProbeLike, as_probe, examine
from metahebb.plasticity import Rule
from metahebb.rollout import Rollout
from metahebb.simulators.general import GeneralSimulator
from metahebb.specs import Spec
from metahebb.tasks import EnvMaker, simulating
from metahebb.workers import available_memory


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
    examiner, names = examine(agent, body, test=test, probe=probe, env=env, rule=rule)
    return record_life(examiner, names[0], seed, probe)


def record_life(examiner: Examiner, body: str, seed: int, probe: Probe) -> Life:
    needed = 8 * examiner.agent.policy.synapses * (probe.steps or examiner.survey.steps)
    if needed > available_memory():
        raise InputError(f"this life's weights need {needed / 1e9:.0f} GB; record fewer steps")
    weights, steps = [], []
    with simulating(examiner.task.timeout):
        for age, rollout in enumerate(follow(examiner, body, seed, probe)):
            weights.append(rollout.lanes.weights(0))
            if age:
                activity = [np.array(layer)[0] for layer in rollout.lanes.activity]
                simulator = rollout.simulator
                steps.append((activity, simulator.reward[0], simulator.tally(0).distance))
    activity, reward, position = zip(*steps, strict=True)
    return Life(
        [np.stack(layer) for layer in zip(*weights, strict=True)],
        [np.stack(layer) for layer in zip(*activity, strict=True)],
        np.array(reward),
        np.array(position),
        bool(rollout.outcome.scores["failed"][0]),
    )


def follow(
    examiner: Examiner, body: str, seed: int, probe: Probe, **env_kwargs: Any
) -> Generator[Rollout, None, None]:
    """Live one episode in this process, and pause at birth and after each step."""
    trial = examiner.trial(body, seed, probe)
    trial = trial._replace(body=replace(trial.body, kwargs=trial.body.kwargs | env_kwargs))
    setup = replace(examiner.setup, probed=trial.controls is not None)
    simulator = GeneralSimulator(EnvMaker(setup.task, setup.code.env), setup.spaces, 1, fresh=True)
    block = examiner.block(trial, probe.steps or examiner.survey.steps)
    try:
        rollout = Rollout(setup.make_lanes(recorded=True), simulator, block)
        yield rollout
        for _ in rollout:
            yield rollout
    finally:
        simulator.close()
