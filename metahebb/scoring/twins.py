"""Try an env that offers a JAX twin, and decide which of the two trains.

What training takes from trial episodes comes from the twin, so that a run is the same whether or
not the env itself can run on this machine.
"""

from dataclasses import replace
from typing import Any

import gymnasium as gym
import jax

from metahebb.bodies.schedule import sample
from metahebb.config import TaskConfig
from metahebb.policy.numerics import default_numerics
from metahebb.scoring.inspection import inspect_env
from metahebb.simulators.gymnasium_envs import POSITION, summed_key
from metahebb.simulators.trials import TRIAL_SEEDS
from metahebb.simulators.twin import Tree, Twin
from metahebb.tasks.envs import EnvMaker
from metahebb.tasks.facts import EnvFacts


def inspect_for_training(make: EnvMaker, *, allowed: bool) -> EnvFacts:
    """`inspect_env`, with the verdict on any twin. A run that began without it is not `allowed`."""
    task, twin = make.task, Twin.of(make)
    if twin is None:
        return inspect_env(make, task.bodies)
    try:
        if task.simulator != "cpu":
            raise NotImplementedError(f'task.simulator is "{task.simulator}"')
        if not allowed:
            raise NotImplementedError("the run began without it")
        keys = twin.tried()
    except NotImplementedError as error:
        return replace(inspect_env(make, task.bodies), twin_refusal=str(error) or "it declined")
    missing = _missing_library(make)
    facts = None if missing else inspect_env(make, task.bodies)
    if facts and (key := _needed(task, facts.info_keys) - keys):
        return replace(facts, twin_refusal=f'its info has no "{min(key)}"')
    own = inspect_env(TwinMaker(make, twin), task.bodies)
    trials = {name: getattr(own, name) for name in ("dense", "moments", "starts", "info_keys")}
    return replace(facts or own, **trials, twinned=True, missing_library=missing)


def _needed(task: TaskConfig, keys: frozenset[str]) -> frozenset[str]:
    """Those of the env's keys of info on which fitness depends."""
    summed = summed_key(task, keys)
    placed = task.fitness == "distance" or (summed in keys and summed != summed_key(task, ()))
    return keys & ({summed, POSITION} if placed else {summed})


def _missing_library(make: EnvMaker) -> str:
    with make(**sample(next(iter(make.task.seen.values())), 0).kwargs) as env:
        try:
            env.reset(seed=TRIAL_SEEDS[0])
        except gym.error.DependencyNotInstalled as error:
            return str(error) or "the env lacks a library"
    return ""


class TwinMaker(EnvMaker):
    """Makes the same envs, but the twin takes over `reset` and `step` in each body that it can."""

    def __init__(self, make: EnvMaker, twin: Twin) -> None:
        vars(self).update(vars(make))
        self._twin = twin

    def __call__(self, **kwargs: Any) -> gym.Env:
        env = super().__call__(**kwargs)
        try:
            return _Twinned(env, self._twin, self._twin.parameters(self.task, kwargs))
        except NotImplementedError:
            return env


class _Twinned(gym.Wrapper):
    def __init__(self, env: gym.Env, twin: Twin, parameters: Tree) -> None:
        super().__init__(env)
        self._twin, self._parameters = twin, parameters

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        ((_, self._state, observation, info),) = self._twin.reset([self._parameters], [seed or 0])
        return observation, info

    @default_numerics()
    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._state, *rest = self._twin.step(self._parameters, self._state, action)
        observation, reward, done, info = jax.device_get(rest)
        return observation, float(reward), bool(done), False, info
