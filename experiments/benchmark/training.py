"""Time whole generations, with their own floor in between, so that drift cancels."""

import contextlib
import math
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from unittest import mock

import numpy as np
import psutil

import metahebb
from experiments.benchmark import floors
from metahebb.parallel.workers import Workers
from metahebb.rollout.episodes import Block, Outcome
from metahebb.rollout.placement import with_simulator
from metahebb.rollout.plan import Plan
from metahebb.rollout.runner import EpisodeRunner
from metahebb.runs.folder import Row
from metahebb.simulators.interface import JaxSimulator
from metahebb.tasks.guards import quiet_physics
from metahebb.training import lifecycle

type Replay = Callable[..., tuple[int, float]]

# These compile, so they are not counted. Two, since a first one that ties has nothing to tell.
_WARM_UP = 2
_SECONDS_BETWEEN_FLOORS = 1.0
_KERNEL_LEAD = 25  # about; it only sizes the sample that the floor replays


def time_training(
    spec: str,
    settings: dict[str, Any],
    workers: Workers,
    seconds: float = math.inf,
    *,
    generations: int = 10**6,
    floor: Replay | None = floors.replay,
) -> dict[str, Any]:
    """`metahebb.train` after its warm-up, for about `seconds` or this many generations."""
    timed: list[tuple[int, float, float]] = []  # steps, seconds, seconds at the floor's rate
    latest: dict[str, Any] = {}
    play = EpisodeRunner.play

    def watched(runner: EpisodeRunner, genomes: np.ndarray, trials: Any, *terms: Any) -> Outcome:
        # The first generation only has to compile.
        terms = (
            terms if latest or issubclass(runner.plan.simulator, JaxSimulator) else (2, *terms[1:])
        )
        latest.update(plan=runner.plan, block=(genomes, trials, *terms))
        return play(runner, genomes, trials, *terms)

    def report(row: Row) -> None:
        done = row["generation"] - _WARM_UP
        if done > 0:
            elapsed, steps = (
                time.perf_counter() - latest["clock"],
                row["env_steps"] - latest["steps"],
            )
            if elapsed < _SECONDS_BETWEEN_FLOORS and done < generations:
                return
            each = elapsed / (done - latest["done"])
            rate = (
                _floor(floor, folder, latest["plan"], latest["block"], workers, each)
                if floor
                else np.nan
            )
            timed.append((steps, elapsed, steps / rate))
        latest.update(done=done, steps=row["env_steps"], clock=time.perf_counter())
        if done >= generations or sum(each[1] for each in timed) >= seconds:
            raise StopIteration

    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(EpisodeRunner, "play", watched),
        mock.patch.object(lifecycle, "make_workers", lambda *_: contextlib.nullcontext(workers)),
        contextlib.suppress(StopIteration),
    ):
        budget: dict[str, Any] = {"score_every": 0, "generations": _WARM_UP + generations}
        metahebb.train(spec, folder, callback=report, quiet=True, **settings | budget)
    steps, elapsed, at_floor = np.sum(timed, axis=0)
    plan, (genomes, trials, *_) = latest["plan"], latest["block"]
    return {
        "simulator": plan.simulator.name,
        "genes": plan.genome.size,
        "mean_episode_steps": steps / (latest["done"] * len(genomes) * len(trials)),
        "seconds_per_generation": elapsed / latest["done"],
        "steps_per_second": steps / elapsed,
        "floor_steps_per_second": steps / at_floor,
        "against_floor": at_floor / elapsed,
    }


def against_mujoco(
    spec: str, settings: dict[str, Any], workers: Workers, generations: int
) -> dict[str, Any]:
    """The same generations by default, and with `task.simulator = "mujoco"`."""
    ours, theirs = (
        time_training(spec, settings | own, workers, generations=generations, floor=None)
        for own in ({}, {"task.simulator": "mujoco"})
    )
    rate = theirs["steps_per_second"]
    return ours | {
        "mujoco_steps_per_second": rate,
        "against_mujoco": ours["steps_per_second"] / rate,
    }


def _floor(
    replay: Replay, key: str, plan: Plan, played: Any, workers: Workers, seconds: float
) -> float:
    """Steps a second of all workers together, on about a second's worth of the generation."""
    if issubclass(plan.simulator, JaxSimulator):
        with quiet_physics():
            plan, seconds = with_simulator(plan, kernel=False), _KERNEL_LEAD * seconds
    genomes, trials, *terms = played
    each = len(genomes) // workers.count
    count = min(each, max(plan.width // len(trials), int(each / seconds), 1))
    episodes = range(count * len(trials))
    blocks = [
        Block(genomes[worker * each :][:count], trials, episodes, *terms)
        for worker in range(workers.count)
    ]
    plan = replace(plan)  # without its cached policy, which cannot be sent
    records = workers.map(floors.record, [(key, plan, block) for block in blocks])
    done, seconds = np.sum(workers.map(replay, [(plan, calls) for calls in records]), axis=0)
    return float(workers.count * done / seconds)


def resident_bytes(process: psutil.Process) -> int:
    """Of a process and its children. Libraries that they share are counted in each."""
    total = 0
    with contextlib.suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            total += member.memory_info().rss
    return total
