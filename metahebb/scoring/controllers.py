"""Score any object that has `reset` and `act`, in the episodes that an agent would meet."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

import numpy as np

from metahebb.config import Probe, TaskConfig
from metahebb.errors import InputError
from metahebb.parallel.workers import Workers
from metahebb.rollout import step
from metahebb.rollout.episodes import Trial
from metahebb.rollout.plan import Plan
from metahebb.scoring.body_env import BodyEnv
from metahebb.scoring.inspection import inspect_env
from metahebb.scoring.requests import Bodies, request
from metahebb.scoring.scorer import Bench
from metahebb.scoring.sources import Source, open_source
from metahebb.simulators.interface import Totals
from metahebb.spaces.conformity import conforming
from metahebb.tasks.envs import EnvMaker
from metahebb.tasks.guards import simulating


@runtime_checkable
class Controller(Protocol):
    """`reset` gets the `seed`, and `act` the last `reward`, if they have such a parameter."""

    def reset(self) -> object: ...

    def act(self, observation: Any, /) -> Any: ...


def make_bench(
    controller: Controller, bodies: Bodies | None, *, test: bool, probe: Probe, env: Source | None
) -> tuple[Bench, list[str]]:
    """`make_scorer` for a controller."""
    if env is None:
        raise InputError(f'a {type(controller).__name__} has no task; name one, as in env="ant"')
    if replace(probe, steps=None, change=None, change_at=None) != Probe():
        raise InputError("only an Agent has weights to probe; use steps, change and change_at")
    with open_source(env) as (config, factory), simulating(config.task.timeout):
        asked = request(config.task, factory, bodies, test, probe)
        facts = inspect_env(EnvMaker(asked.task, factory), asked.used)
    plan = Plan(replace(config, task=asked.task), facts, factory)
    bench = _ControllerBench(controller, plan, config.task)
    bench.check(asked.chosen, asked.named, probe)
    return bench, asked.chosen


class _ControllerBench(Bench):
    def __init__(self, controller: Controller, plan: Plan, trained: TaskConfig) -> None:
        super().__init__(plan, trained)
        self._controller = controller
        self._seeded = _takes(controller.reset, "seed")
        self._rewarded = _takes(controller.act, "reward")

    def play(
        self, trials: Iterable[Trial], steps: int | None, workers: Workers | None
    ) -> np.ndarray:
        """In this process, since the object may not survive the trip to another."""
        trials = list(trials)
        lengths = [steps or self.timing(trial.body).steps for trial in trials]
        with (
            simulating(self.task.timeout),
            closing(self.make_env(trials[0].body, fresh=self.facts.fresh)) as env,
        ):
            ends = [self._live(env, *each) for each in zip(trials, lengths, strict=True)]
        totals, ages, lost, observed = map(np.array, zip(*ends, strict=True))
        endings = step.Endings(Totals(*totals.T), ages, lost, observed, np.zeros((len(ends), 2, 0)))
        return step.conclude(self.task, endings).scores

    def _live(
        self, env: BodyEnv, trial: Trial, steps: int
    ) -> tuple[Totals[float], int, bool, float]:
        """One row of `Endings`. A NaN anywhere in `observed` fails the episode."""
        spaces, controller = self.plan.spaces, self._controller
        observation, _ = env.begin(trial.body, trial.seed, steps)
        controller.reset(**({"seed": trial.seed} if self._seeded else {}))
        age, reward, observed, ends = 0, 0.0, 0.0, [False]
        while not any(ends):
            age += 1
            action = controller.act(observation, **({"reward": reward} if self._rewarded else {}))
            action = conforming(spaces.action, action, "the action")
            if np.isnan(action).any():
                return env.totals, age, True, observed
            observation, reward, *ends, _ = env.step(action)
            observed += spaces.flatten(observation).sum()
        return env.totals, age, False, observed


def _takes(method: Callable[..., object], name: str) -> bool:
    return name in inspect.signature(method, annotation_format=Format.STRING).parameters
