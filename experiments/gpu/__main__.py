"""python -m experiments.gpu [PART ...]: check MJX on a GPU, and time it beside the CPU.

With --toy it runs anywhere, at a size whose figures mean nothing, and writes nothing.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import jax
import numpy as np

import metahebb
from experiments.benchmark.training import time_training
from experiments.publishing import RESULTS, Row
from metahebb.parallel.workers import Workers
from metahebb.rollout.runner import EpisodeRunner
from metahebb.runs.metadata import describe_machine
from metahebb.simulators.mujoco_batch import MujocoSimulator
from metahebb.spaces.normalisation import Normaliser
from metahebb.system.files import write_json
from metahebb.training.lifecycle import configure
from metahebb.training.planning import make_plan

MJX = {"task.simulator": "mjx"}
TOY = {"search.population": 4, "task.episode_steps": 5, "task.max_steps": 5}
PAPER = {"policy.hidden": [128, 64], "policy.eta": True}
POPULATIONS = 192, 4096, 16384
LEAST_STEPS_PER_SECOND = 500_000
MOST_PLASTICITY_COST = 0.2
LEAST_METRES = 50


def speed(size: Row) -> Row:
    """Steps a second of whole generations. The CPU's simulators have a worker on each core."""
    cases: dict[str, Row] = {f"population {n}": {"search.population": n} for n in POPULATIONS}
    cases["paper's network"] = cases["population 4096"] | PAPER
    with Workers() as workers:

        def rate(settings: Row, simulator: str) -> float:
            settings = settings | size | {"task.simulator": simulator}
            found = time_training(
                "ant-two-bodies", settings, workers, 3, generations=30, floor=None
            )
            print(settings, found, flush=True)
            return float(found["steps_per_second"])

        rates = {
            name: {"mjx": rate(settings, "mjx"), "kernel": rate(settings, "cpu")}
            for name, settings in cases.items()
        }
        for name in "population 192", "population 4096":
            rates[name]["mujoco"] = rate(cases[name], "mujoco")
        static = rate(cases["population 4096"] | {"policy.kind": "static"}, "mjx")
    cost = static / rates["population 4096"]["mjx"] - 1
    return {
        "workers": workers.count,
        "steps_per_second": rates | {"static policy": {"mjx": static}},
        "plasticity_cost": cost,
        "met": {
            "speed": rates["paper's network"]["mjx"] >= LEAST_STEPS_PER_SECOND,
            "plasticity_cost": cost <= MOST_PLASTICITY_COST,
        },
    }


def walk(size: Row) -> Row:
    """Evolve on MJX for four minutes, compiling included, then score in the stock env."""
    settings: Row = MJX | {"search.population": 1024, "steps": 10**12} | size
    with tempfile.TemporaryDirectory() as folder:
        run = metahebb.train(
            "ant-two-bodies",
            folder,
            seconds=1 if size else 240,
            score_every=0,
            quiet=True,
            **settings,
        )
        last, scores = run.metrics[-1], run.scores()
    assert scores is not None
    metres = {name: body["distance_mean"] for name, body in scores["bodies"].items()}
    return {
        **{key: last[key] for key in ("generation", "env_steps", "seconds")},
        "metres": metres,
        "met": {"distance": metres["intact"] >= LEAST_METRES},
    }


def agreement(size: Row) -> Row:
    """The same episodes in MJX and in MuJoCo. In each, the robot's mass doubles at step 3."""
    heavier = {"split": "seen", "edits": [{"kind": "mass", "value": 2, "at": 3}]}
    settings = MJX | {"search.population": 64, "task.bodies.intact": heavier} | size
    found = {}
    for preset in ("hopper",) if size else ("ant-two-bodies", "hopper", "humanoid"):
        plan = make_plan(configure(preset, settings))
        shape = plan.config.search.population, plan.genome.size
        genomes = np.random.default_rng(0).normal(0, 0.05, shape).astype(np.float32)
        normaliser = Normaliser.of(plan.spaces, plan.moments)
        plans = plan, replace(plan, simulator=MujocoSimulator, width=4)
        runners = [EpisodeRunner(each, None) for each in plans]
        for steps in 20, 5:  # the longer first, so that one compile serves both
            ours, true = (
                runner.play(genomes, plan.trials(0), steps, normaliser).scores["distance"]
                for runner in runners
            )
            found[f"{preset}, {steps} steps"] = {
                "median_metres_moved": float(np.median(np.abs(true))),
                "median_error_metres": float(np.median(np.abs(ours - true))),
                "largest_error_metres": float(np.abs(ours - true).max()),
            }
    return found


def repeat(size: Row) -> Row:
    """One seed in separate processes: twice unbroken, and once resumed half way."""
    flags = [word for key, value in (MJX | size).items() for word in (f"--{key}", value)]
    sharing = os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}

    def command(generations: int, *words: Any) -> None:
        words = sys.executable, "-m", "metahebb", *words, "--generations", generations
        subprocess.run([*map(str, words), "--workers", "1"], check=True, env=sharing)

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as threads:
        runs = [Path(folder, name) for name in ("first", "second", "resumed")]
        training = [
            threads.submit(command, generations, "train", "ant-two-bodies", *flags, "--out", run)
            for run, generations in zip(runs, (4, 4, 2), strict=True)
        ]
        for each in training:
            each.result()
        command(4, "resume", runs[-1])
        first, second, resumed = (metahebb.load(run).genome.tobytes() for run in runs)
    return {"same_twice": first == second, "same_if_resumed": first == resumed}


def main() -> int:
    # `repeat` is first, because its processes need the memory that the others keep.
    parts = {part.__name__: part for part in (repeat, agreement, speed, walk)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    parser.add_argument("--toy", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {min(unknown)}; choose from {', '.join(parts)}")
    if not options.toy and jax.default_backend() == "cpu":
        parser.error("JAX sees no GPU; install the gpu extra")
    missed = []
    for name in (name for name in parts if name in (options.parts or parts)):
        found = parts[name](TOY if options.toy else {})
        print(name, json.dumps(found, indent=2), flush=True)
        if not options.toy:
            missed += [target for target, met in found.get("met", {}).items() if not met]
            machine = describe_machine()
            machine["hardware"]["gpu"] = jax.devices()[0].device_kind
            (RESULTS / "gpu").mkdir(parents=True, exist_ok=True)
            write_json(RESULTS / "gpu" / f"{name}.json", machine | found)
    if missed:
        print("Missed:", ", ".join(missed))
    return int(bool(missed))


if __name__ == "__main__":
    raise SystemExit(main())
