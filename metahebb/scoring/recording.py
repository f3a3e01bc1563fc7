"""Record one life, step by step."""

from collections.abc import Collection, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import mujoco
import numpy as np

from metahebb.config import Probe
from metahebb.config.specs import Spec
from metahebb.policy.plasticity import Rule
from metahebb.rollout.host import HostRollout
from metahebb.scoring.requests import AgentLike, ProbeLike, as_probe, make_scorer
from metahebb.scoring.scorer import Scorer
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.system.limits import require_room
from metahebb.tasks.guards import simulating


@dataclass(frozen=True)
class Life:
    """An episode of T steps.

    Attributes:
        weights: For each layer, (T + 1, inputs, outputs): at birth, then after each step.
        activity: For each layer, from the normalised observation to the output, (T, neurons).
        observations: (T, size): each flat observation that the agent acted on, as its body gave it.
        actions: (T, ...): what it did about each, before any `reverse` or `rewire`.
        qpos, qvel: MuJoCo's joint states at those moments; (T, 0) for any other env.
        reward: (T,).
        position: (T,), metres forward of the start; NaN if the env does not say.
        failed: Whether a NaN or a blow-up of the physics ended it.
    """

    weights: list[np.ndarray]
    activity: list[np.ndarray]
    reward: np.ndarray
    position: np.ndarray
    failed: bool
    observations: np.ndarray
    actions: np.ndarray
    qpos: np.ndarray
    qvel: np.ndarray

    def rows(self) -> list[dict[str, float]]:
        """A dict for each step, as `pandas.DataFrame` takes them, without weights and activity."""
        columns = {
            "step": np.arange(len(self.reward)),
            "reward": self.reward,
            "position": self.position,
        }
        wide = {
            "observation": self.observations,
            "action": self.actions,
            "qpos": self.qpos,
            "qvel": self.qvel,
        }
        for name, values in wide.items():
            for index, column in enumerate(values.reshape(len(values), -1).T):
                columns[f"{name}_{index}"] = column
        steps = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [dict(zip(columns, step, strict=True)) for step in steps]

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
    policy, most = scorer.agent.policy, scorer.steps(scorer.body(body, seed, probe), probe)
    neurons = policy.spaces.size + sum(sum(shape) for shape in policy.shapes)
    needed = 4 * (policy.synapses + 2 * neurons + 4 * policy.spaces.size) * (most + 1)
    require_room(needed, f"a record of {most:,} steps", "record fewer, with probe.steps")
    # Filled in place: a list of steps would double the memory when it is stacked.
    weights = [np.empty((most + 1, *shape), np.float32) for shape in policy.shapes]
    steps, states = [], list[tuple[np.ndarray, ...]]()
    with simulating(scorer.task.timeout):
        for age, rollout in enumerate(follow(scorer, body, seed, probe)):
            for layer, matrix in zip(weights, rollout.lanes.weights(0), strict=True):
                layer[age] = matrix
            if age:
                activity = [np.array(layer)[0] for layer in rollout.lanes.activity]
                simulator = rollout.simulator
                steps.append((activity, simulator.reward[0], simulator.totals(0).distance))
                if rollout.blind is not None:  # as it was for the step just taken
                    states[-1][0][rollout.blind[0]] = 0
            states.append(_state(rollout))
    activities, reward, position = zip(*steps, strict=True)
    observations, qpos, qvel = map(np.stack, zip(*states[:-1], strict=True))
    layers = [np.stack(layer) for layer in zip(*activities, strict=True)]
    return Life(
        [layer[: len(steps) + 1] for layer in weights],
        layers,
        np.array(reward),
        np.array(position),
        bool(rollout.outcome.scores["failed"][0]),
        observations,
        policy.spaces.decode(layers[-1]),
        qpos,
        qvel,
    )


def _state(rollout: HostRollout) -> tuple[np.ndarray, ...]:
    """Copies of the observation, `qpos` and `qvel`."""
    assert isinstance(rollout.simulator, GymnasiumSimulator)
    data = getattr(rollout.simulator.env(0).unwrapped, "data", None)
    joints = (data.qpos, data.qvel) if isinstance(data, mujoco.MjData) else ((), ())
    return tuple(map(np.array, (rollout.simulator.observation[0], *joints)))


def sketch_life(
    scorer: Scorer, body: str, most: int, also: Collection[int] = ()
) -> tuple[dict[int, tuple[np.ndarray, ...]], np.ndarray]:
    """One life's rewards, and its weights at no more than `most` evenly spaced steps.

    The weights at the last step and at those in `also` are kept as well.
    """
    kept, rewards, stride = dict[int, tuple[np.ndarray, ...]](), [], 1
    with simulating(scorer.task.timeout):
        for age, rollout in enumerate(follow(scorer, body, 0, Probe())):
            if age:
                rewards.append(rollout.simulator.reward[0])
            if age // stride >= most:  # how long the life will be is not known until it ends
                stride *= 2
                kept = {step: w for step, w in kept.items() if step % stride == 0 or step in also}
            if age % stride == 0 or age in also or rollout.ending:
                kept[age] = rollout.lanes.weights(0)
    return kept, np.array(rewards)


def follow(
    scorer: Scorer, body: str, seed: int, probe: Probe, **env_kwargs: Any
) -> Generator[HostRollout]:
    """Live one episode in this process, and pause at birth and after each step."""
    trial = scorer.trial(body, seed, probe)
    steps = scorer.steps(trial.body, probe)
    trial = trial._replace(body=replace(trial.body, kwargs=trial.body.kwargs | env_kwargs))
    lanes = replace(scorer.plan, probed=trial.controls is not None).make_lanes(recorded=True)
    with closing(scorer.make_simulator()) as simulator:
        rollout = HostRollout(scorer.task, lanes, simulator, scorer.block(trial, steps))
        yield rollout
        for _ in rollout:
            yield rollout
