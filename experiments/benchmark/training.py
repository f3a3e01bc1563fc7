"""Time whole generations, each followed at once by its own floor, so that drift cancels."""

import contextlib
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import psutil

from experiments.benchmark import floors
from metahebb.parallel.workers import Workers
from metahebb.rollout.episodes import Block
from metahebb.rollout.plan import Plan
from metahebb.runs.folder import Row, Run
from metahebb.training.evolution import Evolution
from metahebb.training.lifecycle import configure
from metahebb.training.planning import make_plan

Replay = Callable[..., tuple[int, float]]

_MOST_GENERATIONS = 30


def time_training(
    spec: str,
    settings: dict[str, Any],
    workers: Workers,
    seconds: float,
    *,
    floor: Replay | None = floors.replay,
) -> dict[str, float]:
    """Ask, rollout, tell, metrics and checkpoints, for about `seconds`, after a warm-up."""
    # The first generation compiles, so it is two steps long and is not counted.
    warm_up = {
        "task.first_steps": 2,
        "task.growth": 1,
        "score_every": 0,
        "generations": 1 + _MOST_GENERATIONS,
    }
    plan = make_plan(configure(spec, settings | warm_up))
    timed: list[tuple[int, float, float]] = []  # steps, seconds, seconds at the floor's rate
    latest: dict[str, Any] = {}

    def report(row: Row) -> None:
        if row["generation"] > 1:
            elapsed, steps = (
                time.perf_counter() - latest["clock"],
                row["env_steps"] - latest["steps"],
            )
            rate = (
                _floor(floor, latest["key"], plan, latest["block"], workers, elapsed)
                if floor
                else np.nan
            )
            timed.append((steps, elapsed, steps / rate))
            if sum(each[1] for each in timed) >= seconds:
                raise StopIteration
        latest.update(steps=row["env_steps"], clock=time.perf_counter())

    with tempfile.TemporaryDirectory() as folder:
        run, latest["key"] = Run(folder), folder
        run.create(plan.config, plan.files)
        evolution = Evolution(run, plan, workers)
        # A first generation that ties would leave the compiling of `tell` to a timed one.
        genomes, state = evolution._search.ask(evolution.progress.search, 0)
        evolution._search.tell(state, genomes, np.arange(len(genomes), dtype=float))
        del genomes, state
        play = evolution._runner.play

        def watched(*block: Any) -> Any:
            latest["block"] = block
            return play(*block)

        evolution._runner.play = watched  # type: ignore[assignment, method-assign]
        with contextlib.suppress(StopIteration):
            evolution.run(time.monotonic(), report)
    steps, elapsed, at_floor = np.sum(timed, axis=0)
    episodes = len(timed) * plan.config.search.population * len(plan.trials(0))
    return {
        "genes": plan.genome.size,
        "mean_episode_steps": steps / episodes,
        "seconds_per_generation": elapsed / len(timed),
        "steps_per_second": steps / elapsed,
        "floor_steps_per_second": steps / at_floor,
        "share_of_floor": at_floor / elapsed,
    }


def _floor(
    replay: Replay, key: str, plan: Plan, played: Any, workers: Workers, elapsed: float
) -> float:
    """Steps a second of all workers together, on about a second's worth of the generation."""
    genomes, trials, *terms = played
    each = len(genomes) // workers.count
    count = min(each, max(plan.width // len(trials), int(each / elapsed), 1))
    episodes = range(count * len(trials))
    blocks = [
        Block(genomes[worker * each :][:count], trials, episodes, *terms)
        for worker in range(workers.count)
    ]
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
