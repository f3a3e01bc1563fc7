"""What zero actions score: the part of a result that needs no agent."""

import math
from collections.abc import Sequence
from contextlib import closing

from metahebb.config import Body
from metahebb.errors import RunError
from metahebb.parallel.workers import Workers
from metahebb.rollout.packing import PackedPlan
from metahebb.rollout.plan import Plan
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.simulators.trials import trial_episode
from metahebb.tasks.envs import EnvMaker
from metahebb.tasks.guards import simulating

type Baseline = dict[str, float | None]

_UNKNOWN: Baseline = {"return": None, "distance": None}


def zero_action_scores(
    plan: Plan, lives: Sequence[tuple[Body, int]], seed: int, workers: Workers | None
) -> list[Baseline]:
    """One episode for each (body, steps), with every output of the network at zero."""
    packed = PackedPlan(plan, with_files=bool(workers and workers.remote))
    if workers is None:
        return [_score(packed, body, steps, seed) for body, steps in lives]
    shared = workers.share(packed)
    return workers.map(_score, [(shared, body, steps, seed) for body, steps in lives])


def _score(packed: PackedPlan, body: Body, steps: int, seed: int) -> Baseline:
    try:
        with simulating(packed.timeout):
            plan = packed.open()
            make = EnvMaker(plan.config.task, plan.env)
            with closing(GymnasiumSimulator(make, plan.spaces, 1, fresh=True)) as simulator:
                trial_episode(simulator, plan.spaces, body, seed, steps, still=True)
                totals = simulator.totals(0)
    except RunError:  # an env that divides by its action has no such score, but the agent has one
        return dict(_UNKNOWN)
    if totals.failed or not math.isfinite(totals.reward):
        return dict(_UNKNOWN)
    distance = float(totals.distance) if math.isfinite(totals.distance) else None
    return {"return": float(totals.reward), "distance": distance}
