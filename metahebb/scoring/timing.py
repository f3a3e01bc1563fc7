"""How long a body's episodes and steps are."""

from numbers import Real
from typing import NamedTuple

import gymnasium as gym

from metahebb.config import Body
from metahebb.tasks.envs import EnvMaker, own_limit, stock_steps
from metahebb.tasks.facts import EnvFacts
from metahebb.tasks.guards import simulating


class Timing(NamedTuple):
    steps: int  # of an episode
    dt: float | None  # seconds in a step


def read_timing(make: EnvMaker, env: gym.Env, body: Body) -> Timing:
    """`env` is what `make` gave for this body."""
    steps = own_limit(make.task, body.kwargs) or make.task.max_steps or stock_steps(env)
    dt = getattr(env.unwrapped, "dt", None)
    return Timing(steps, float(dt) if isinstance(dt, Real) else None)


class Timings:
    """Call it with a sampled body. Only an env can tell what its arguments do, so it builds one."""

    def __init__(self, make: EnvMaker, facts: EnvFacts) -> None:
        self._make = make
        self._known: dict[str, Timing] = {}
        if not any(body.kwargs for body in make.task.seen.values()):
            self._known[repr({})] = Timing(facts.steps, facts.dt)

    def __call__(self, body: Body) -> Timing:
        if (key := repr(body.kwargs)) not in self._known:
            with simulating(self._make.task.timeout), self._make(**body.kwargs) as env:
                self._known[key] = read_timing(self._make, env, body)
        return self._known[key]
