"""Score an agent on its bodies, in the stock env."""

import math
from contextlib import nullcontext

import numpy as np

from metahebb.bodies.schedule import strikes_within
from metahebb.config import Probe
from metahebb.config.specs import Spec
from metahebb.config.validation import plain
from metahebb.errors import InputError
from metahebb.parallel.workers import Workers, worker_count
from metahebb.policy.plasticity import Rule
from metahebb.rollout.episodes import masked
from metahebb.runs.agent import Agent
from metahebb.runs.folder import BodyScores, Evaluation
from metahebb.scoring.baseline import Episode, zero_action_scores
from metahebb.scoring.controllers import Controller, make_bench
from metahebb.scoring.requests import AgentLike, Bodies, ProbeLike, as_probe, make_scorer
from metahebb.scoring.scorer import Bench, Scorer
from metahebb.scoring.standard_share import is_bare_robot, standard_share

MOST_EPISODES = 100_000
# Below this many steps, starting workers takes longer than it saves.
_STEPS_WORTH_WORKERS = 25_000


def evaluate(
    agent: AgentLike | Controller,
    bodies: Bodies | None = None,
    *,
    episodes: int | None = None,
    seed: int = 0,
    test: bool = False,
    probe: ProbeLike = None,
    env: Spec | None = None,
    rule: Rule | None = None,
    workers: int | None = None,
) -> Evaluation:
    """Score an agent. Returns what `metahebb eval --json` prints.

    Args:
        agent: An Agent, a run folder or an agent file; or any object with `reset` and `act`.
        bodies: Names of bodies, TOML files of new ones and "auto", or a mapping that declares
            new ones. By default, the seen and validation bodies, as in the run's closing scores.
        episodes: For each body. Episode i has the env seed and the birth seed `seed + i`.
        test: Include the test bodies.
        probe: A Probe, or a mapping of its fields.
        env: A SPEC or factory to use in place of the agent's own. For any other object it is
            required, and can also be an agent or run whose task it is to face.
        rule: The agent's custom rule.
    """
    probe, count = as_probe(probe), worker_count(workers)
    if isinstance(agent, Controller) and not isinstance(agent, Agent):
        if rule or (workers or 1) > 1:
            raise InputError("only an Agent takes a rule, or is scored on several workers")
        bench, names = make_bench(agent, bodies, test=test, probe=probe, env=env)
        return summarise(bench, names, episodes, seed, probe)
    scorer, names = make_scorer(agent, bodies, test=test, probe=probe, env=env, rule=rule)
    steps = len(names) * (episodes or scorer.task.eval_episodes)
    steps *= (probe.steps or scorer.facts.steps) * (30 if scorer.agent.spaces.images else 1)
    steps *= 3 if not bodies and is_bare_robot(scorer.task) else 1
    parallel = count > 1 and (workers is not None or steps > _STEPS_WORTH_WORKERS)
    with Workers(count) if parallel else nullcontext() as pool:
        if bodies:
            return summarise(scorer, names, episodes, seed, probe, pool)
        return summarise_defaults(scorer, episodes, seed, probe, pool, test=test)


def summarise_defaults(
    scorer: Scorer,
    episodes: int | None = None,
    seed: int = 0,
    probe: Probe = Probe(),  # noqa: B008 (it is frozen)
    workers: Workers | None = None,
    *,
    test: bool = False,
    baseline: bool = True,
) -> Evaluation:
    """On the task's bodies. A robot that has none meets some of the standard ones."""
    options = seed, probe, workers
    scores = summarise(
        scorer, scorer.bodies(None, test=test), episodes, *options, baseline=baseline
    )
    for tested in (False, True)[: 1 + test] if is_bare_robot(scorer.task) else ():
        bodies, each = standard_share(scorer, test=tested)
        if bodies:
            wider = scorer.with_bodies(bodies)
            more = summarise(wider, list(bodies), episodes or each, *options, baseline=baseline)
            scores["bodies"] |= more["bodies"]
    return scores


def summarise(
    scorer: Bench,
    names: list[str],
    episodes: int | None = None,
    seed: int = 0,
    probe: Probe = Probe(),  # noqa: B008 (it is frozen)
    workers: Workers | None = None,
    *,
    baseline: bool = True,
) -> Evaluation:
    episodes = scorer.task.eval_episodes if episodes is None else episodes
    if not 1 <= episodes <= MOST_EPISODES:
        raise InputError(f"episodes should be from 1 to {MOST_EPISODES:,}, not {episodes}")
    seeds = range(seed, seed + episodes)
    scores = scorer.sweep(names, [probe], seeds, workers)[:, 0]
    drawn = [[scorer.body(name, each, probe) for each in seeds] for name in names]
    lives = [
        [Episode(body, seed + index, scorer.steps(body, probe)) for index, body in enumerate(row)]
        for row in drawn
    ]
    baselines = zero_action_scores(scorer.plan, lives, workers) if baseline else [{}] * len(names)
    bodies = {}
    for name, rows, still, own in zip(names, scores, baselines, lives, strict=True):
        dts = [scorer.timing(life.body).dt or math.nan for life in own]
        summary = _describe(rows, seeds, np.array(dts))
        for episode, life in zip(summary["episodes"], own, strict=True):
            if found := scorer.drawn(name, life.body, probe):
                episode["drawn"] = found
        bodies[name] = {"split": scorer.split(name), "zero_action": still} | summary
        if family := scorer.task.bodies[name].family:
            bodies[name]["family"] = family
        # A task may shorten the lives of a body that it inherits.
        if not any(strikes_within(life.body, life.steps) for life in own):
            bodies[name]["edit_too_late"] = True
    return {
        "generation": scorer.generation,
        "probe": None if probe == Probe() else plain(probe),
        "bodies": bodies,
    }


def _describe(scores: np.ndarray, seeds: range, dts: np.ndarray) -> BodyScores:
    """A failed episode has no score, and is counted instead."""
    failed = scores["failed"]
    columns = {name: masked(scores, name) for name in ("return", "distance")}
    columns["steps"] = scores["steps"]
    columns["speed"] = columns["distance"] / (np.maximum(scores["steps"], 1) * dts)
    summary: BodyScores = {}
    for name, values in columns.items():
        known = values[np.isfinite(values)]
        summary[f"{name}_mean"] = float(known.mean()) if len(known) else None
        summary[f"{name}_std"] = float(known.std(ddof=1)) if len(known) > 1 else None
    summary["failed"] = int(failed.sum())
    summary["episodes"] = [
        {"seed": seed, "failed": bool(failed[row])}
        | {k: v[row].item() if np.isfinite(v[row]) else None for k, v in columns.items()}
        for row, seed in enumerate(seeds)
    ]
    return summary
