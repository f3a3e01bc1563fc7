"""Try a SPEC in seconds, before spending minutes on it."""

import itertools
import time
from dataclasses import replace
from typing import Any

import numpy as np

from metahebb.bodies.schedule import blinded, sample
from metahebb.bodies.wiring import net_effect
from metahebb.config.specs import Spec
from metahebb.parallel.workers import WORKER_BYTES, worker_count
from metahebb.physics.approximation import Approximation
from metahebb.policy.plasticity import Rule
from metahebb.rollout.plan import Plan
from metahebb.rollout.runner import EpisodeRunner
from metahebb.scoring.twins import TwinMaker
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.simulators.kernel import KernelSimulator
from metahebb.simulators.trials import trial_episode
from metahebb.simulators.twin import Twin
from metahebb.spaces.normalisation import Normaliser
from metahebb.tasks.envs import EnvMaker
from metahebb.tasks.guards import simulating
from metahebb.tasks.models import mujoco_model
from metahebb.tasks.walking.env import WalkEnv
from metahebb.tasks.walking.summary import Summary, summary
from metahebb.training.lifecycle import configured
from metahebb.training.planning import make_plan
from metahebb.training.strategies import search_bytes, strategy_for

_BASELINE_EPISODES = 10
_SECONDS_EACH = 1.0


def check(spec: Spec, *, rule: Rule | None = None, **settings: Any) -> dict[str, Any]:
    """What `metahebb check` prints, as data. It takes the arguments of `train`."""
    with configured(spec, settings, rule) as config:
        plan = make_plan(config, spec if callable(spec) else None, rule)
    genes, spaces = plan.policy.layout.size, plan.spaces
    with simulating(config.task.timeout):
        behaviour, model = _behaviour(plan), _model(plan)
    return {
        "env": config.task.env,
        "observation_space": str(spaces.observation),
        "action_space": str(spaces.action),
        "episode_steps": plan.facts.steps,
        "layers": plan.policy.shapes,
        "genes": genes,
        "strategy": strategy_for(config.search, genes),
        "memory_bytes": search_bytes(config.search, genes)
        + (worker_count(None) + 1) * WORKER_BYTES,
        "simulator": plan.simulator.name,
        "fallback": plan.fallback,
        "offers_twin": plan.facts.twinned or bool(plan.facts.twin_refusal),
        "missing_library": plan.facts.missing_library,
        "steps_per_second": _speed(plan),
        "repeatable": plan.facts.repeatable,
        "side_by_side": plan.facts.most_lanes > 1,
        "rebuilt_each_episode": plan.facts.fresh,
        **behaviour,
        **model,
    }


def _model(plan: Plan) -> dict[str, Any]:
    """What the walking task read from the robot's file, and what `fast` physics changes in it."""
    task = plan.config.task
    robot: Summary | None = None
    changes: list[str] = []
    if plan.facts.models and not plan.facts.twinned:
        make, kwargs = EnvMaker(task, plan.env), sample(next(iter(task.seen.values())), 0).kwargs
        with make.for_scoring()(**kwargs) as env:
            if isinstance(env.unwrapped, WalkEnv):
                robot = summary(env.unwrapped)
        if task.physics == "fast":
            with make(**kwargs) as env:
                if model := mujoco_model(env):
                    changes = [f"timesteps of {1000 * model.opt.timestep:.3g} ms"]
                if model and plan.simulator is KernelSimulator:
                    changes += Approximation(model).changes
    return {"robot": robot, "fast_physics": changes}


def _behaviour(plan: Plan) -> dict[str, Any]:
    """Scores without a policy, and which bodies behave alike."""
    task, spaces, steps = plan.config.task, plan.spaces, plan.facts.steps
    make, found = EnvMaker(task.for_scoring(), plan.env), {}
    if plan.facts.missing_library and (twin := Twin.of(make)):
        make = TwinMaker(make, twin)
    simulator = GymnasiumSimulator(make, spaces, 1, fresh=plan.for_scoring().facts.fresh)
    for name, still in (("zero_action_returns", True), ("random_returns", False)):
        deadline, body = time.monotonic() + _SECONDS_EACH, next(iter(task.seen.values()))
        returns: list[float] = []
        while len(returns) < _BASELINE_EPISODES and (not returns or time.monotonic() < deadline):
            episode = trial_episode(simulator, spaces, body, len(returns), steps, still=still)
            returns.append(float(episode.rewards.sum()))
        found[name] = returns
    traces, wirings = {}, {}
    for name, body in task.bodies.items():
        # A random agent seldom lives to see a late edit strike, so each comes much sooner here.
        body = sample(body, 0)
        early = tuple(replace(e, at=min(e.start, 2), until=None) for e in body.edits)
        wirings[name] = net_effect(body.edits)  # which random actions would not show
        traces[name] = trial_episode(
            simulator, spaces, replace(body, edits=early), 0, min(steps, 100)
        )
        traces[name].observations[:, blinded(early)] = 0
    simulator.close()
    pairs = itertools.combinations(traces, 2)
    alike = [[a, b] for a, b in pairs if traces[a].same(traces[b]) and wirings[a] == wirings[b]]
    return found | {"bodies": len(traces), "bodies_alike": alike}


def _speed(plan: Plan) -> float:
    """Steps a second of one worker on the first generation."""
    runner = EpisodeRunner(plan, None)
    noise = np.random.default_rng(0).standard_normal((plan.width, plan.genome.size), np.float32)
    genomes, trials = plan.genome + np.float32(plan.search.sigma) * noise, plan.trials(0)[:1]
    normaliser, length = Normaliser.of(plan.spaces, plan.moments), 1
    while True:  # the first, shortest pass pays for compiling
        began = time.perf_counter()
        steps = runner.play(genomes, trials, length, normaliser).scores["steps"].sum()
        elapsed = time.perf_counter() - began
        if length > 1 and (elapsed > _SECONDS_EACH / 4 or length >= plan.steps(0)):
            return float(steps / elapsed)
        length = max(2, min(4 * length, plan.steps(0)))
