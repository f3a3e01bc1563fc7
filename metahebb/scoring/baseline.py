"""What zero actions score: the part of a result that needs no agent."""

import math
import statistics
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from metahebb.config import Body
from metahebb.errors import RunError
from metahebb.parallel.workers import Workers
from metahebb.rollout.packing import PackedPlan
from metahebb.rollout.plan import Plan
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.simulators.interface import Totals
from metahebb.simulators.trials import trial_episode
from metahebb.tasks.envs import EnvMaker
from metahebb.tasks.guards import simulating

type Baseline = dict[str, float | None]

# A body's baseline starts no further episode after this many steps. Those of MuJoCo and of pixels
# are slow, and a robot that lies still for so long scores much the same from any start.
_STEPS, _SLOW_STEPS = 10_000, 1000


class Episode(NamedTuple):
    body: Body  # as it is drawn for the seed
    seed: int
    steps: int


def zero_action_scores(
    plan: Plan, bodies: Sequence[Sequence[Episode]], workers: Workers | None
) -> list[Baseline]:
    """Each body's mean over the first of its episodes, with every output of the network at zero."""
    packed = PackedPlan(plan, with_files=bool(workers and workers.remote))
    if workers is None:
        return [_score(packed, episodes) for episodes in bodies]
    shared = workers.share(packed)
    return workers.map(_score, [(shared, episodes) for episodes in bodies])


def _score(packed: PackedPlan, episodes: Sequence[Episode]) -> Baseline:
    ends: list[Totals[float]] = []
    # An env that divides by its action has no such score, but the agent has one.
    with suppress(RunError), simulating(packed.timeout):
        plan = packed.open()
        drawn = any(each.body != episodes[0].body for each in episodes)
        left = _SLOW_STEPS if (plan.facts.models or plan.spaces.images) and not drawn else _STEPS
        make = EnvMaker(plan.config.task, plan.env)
        with closing(GymnasiumSimulator(make, plan.spaces, 1, fresh=plan.facts.fresh)) as simulator:
            for episode in episodes:
                left -= len(trial_episode(simulator, plan.spaces, *episode, still=True).rewards)
                ends.append(simulator.totals(0))
                if left <= 0:
                    break
    sound = [end for end in ends if not end.failed and math.isfinite(end.reward)]
    return {
        "return": _mean([end.reward for end in sound]),
        "distance": _mean([end.distance for end in sound]),
        "episodes": len(sound),
    }


def _mean(values: list[float]) -> float | None:
    return statistics.fmean(values) if values and all(map(math.isfinite, values)) else None
