"""python -m experiments.benchmark [GROUP ...]: run on an idle machine."""

import argparse
import functools
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from experiments.benchmark import floors, interfaces, peers
from experiments.benchmark.training import time_training
from metahebb.config.specs import load_config
from metahebb.parallel.workers import Workers
from metahebb.runs.metadata import describe_machine
from metahebb.system.files import read_json, write_json

Cases = Iterator[tuple[str, dict[str, Any]]]

STORED_RUN = "results/generalisation/plastic/seed-10"
SECONDS = 3.0
ANT = {"include_cfrc_ext_in_observation": False}
EXACT = {"task.physics": "exact", "search.population": 256}
FAST = {"search.population": 256}
# A wrapper that changes nothing forces the general path.
WRAPPED = {"task.wrappers": [{"name": "ClipReward", "kwargs": {"max_reward": 1e9}}]}


def alone(workers: Workers, function: Callable[..., Any], *arguments: Any) -> Any:
    """In a worker, where JAX has one thread."""
    return workers.map(function, [arguments])[0]


def ant(workers: Workers) -> Cases:
    cores = workers.count
    yield "exact", time_training("ant-plain", EXACT, workers, 4 * SECONDS)
    rates = {
        "EnvPool": alone(workers, peers.envpool, "Ant-v5", cores, SECONDS),
        "SyncVectorEnv": alone(workers, peers.vector_env, "Ant-v5", ANT, "sync", cores, SECONDS),
        "AsyncVectorEnv": alone(workers, peers.vector_env, "Ant-v5", ANT, "async", cores, SECONDS),
        "NumPy loop": sum(workers.map(peers.numpy_loop, [("Ant-v5", ANT, SECONDS)] * cores)),
    }
    for name, rate in rates.items():
        yield name, {"steps_per_second": rate}
    yield "fast", time_training("ant-plain", FAST, workers, 3 * SECONDS)
    with Workers(1) as one:
        yield "fast, one worker", time_training("ant-plain", FAST, one, 3 * SECONDS, floor=None)
    paper = EXACT | {"policy.hidden": [128, 64], "policy.eta": True, "search.population": 500}
    yield (
        "exact, paper's network, population 500",
        time_training("ant-plain", paper, workers, SECONDS),
    )
    yield "exact, ant-paper preset", time_training("ant-paper", {}, workers, SECONDS)


def preset(workers: Workers) -> Cases:
    yield "ant", time_training("ant", {}, workers, 2 * SECONDS)


def tasks(workers: Workers) -> Cases:
    for name in ("half-cheetah", "hopper", "walker2d", "swimmer", "humanoid"):
        yield name, time_training(name, EXACT | {"task.episode_steps": 200}, workers, SECONDS)
    for name in ("Ant-v5", "Humanoid-v5"):
        settings = EXACT | {"task.episode_steps": 100, "task.episodes": 1}
        yield f"{name}, with contact forces", time_training(name, settings, workers, SECONDS)


def quadruped(workers: Workers) -> Cases:
    settings = {"task.training_kwargs.substeps": 4}  # as the stock env has
    for name, lean in (("quadruped-plain", False), ("quadruped-plain", True), ("quadruped", False)):
        floor = functools.partial(floors.replay_in_bullet, lean=lean)
        yield (
            f"{name}, against the {'compact' if lean else 'stock'} robot",
            time_training(f"envs/quadruped/{name}.toml", settings, workers, SECONDS, floor=floor),
        )


def sizes(workers: Workers) -> Cases:
    for population, steps in ((16, 200), (100, 50), (1000, 50), (100, 500), (4096, 50)):
        settings: dict[str, Any] = {"search.population": population, "task.episode_steps": steps}
        yield (
            f"population {population}, {steps} steps",
            time_training("ant-plain", settings, workers, 2),
        )
    for hidden in ([23], [230], [128, 64]):
        settings = {"search.population": 100, "task.episode_steps": 50, "policy.hidden": hidden}
        yield f"hidden {hidden}", time_training("ant-plain", settings, workers, 2)
    car = {"search.population": 8, "task.episode_steps": 50}
    yield "car", time_training("car", car, workers, 2)


def variants(workers: Workers) -> Cases:
    choices: dict[str, list[Any]] = {
        "policy.kind": ["static", "gru"],
        "policy.terms": ["A", "ABCDEOT"],
        "policy.eta": [True],
        "policy.modulated": [True],
        "policy.period": [4],
        "policy.sharing": ["neuron", "layer", "rules"],
        "policy.bound": ["clip", "max", "variance", "oja"],
        "search.strategy": ["full-cma", "open-es", "pgpe", "snes"],
    }
    for key, values in choices.items():
        for value in values:
            yield f"{key} = {value}", time_training("ant-plain", FAST | {key: value}, workers, 1)


def general(workers: Workers) -> Cases:
    cheap = [
        "CartPole-v1",
        "Acrobot-v1",
        "Pendulum-v1",
        "MountainCarContinuous-v0",
        "LunarLander-v3",
    ]
    for name in [*cheap, "BipedalWalker-v3", "Hopper-v5", "Ant-v5"]:
        for population in (64, 256):
            settings = {"task.episode_steps": 200, "search.population": population}
            found = time_training(name, settings | (WRAPPED if "v5" in name else {}), workers, 1.5)
            rate = alone(workers, peers.vector_env, name, {}, "sync", workers.count, 0.5)
            found["against_SyncVectorEnv"] = found["steps_per_second"] / rate
            yield f"{name}, population {population}", found


def plasticity(workers: Workers) -> Cases:
    for preset, inputs in (("ant-plain", 27), ("ant-paper", 28), ("car", 648)):
        policy = load_config(preset).policy
        yield (
            preset,
            alone(workers, interfaces.plasticity_microseconds, policy, inputs, [16, 256, 4096]),
        )


def commands(workers: Workers) -> Cases:
    seconds = interfaces.command_seconds
    yield "--help", {"seconds": float(np.median([seconds("--help") for _ in range(5)]))}
    yield "Agent.act", {"microseconds": interfaces.act_microseconds()}
    yield "demo", {"seconds": seconds("demo")}
    yield "check ant", {"seconds": seconds("check", "ant")}
    for episodes in (1, 60):
        ours = seconds("eval", "demo", "--bodies", "intact", "--episodes", str(episodes))
        plain = interfaces.plain_evaluation_seconds(episodes)
        yield f"eval, {episodes} episodes", {"seconds": ours, "plain_loop_seconds": plain}
    with tempfile.TemporaryDirectory() as folder:
        yield "report", {"seconds": seconds("report", STORED_RUN, "--out", folder)}
        yield "render", {"seconds": seconds("render", "demo", "--out", f"{folder}/video.mp4")}
    short = ["--task.eval_episodes", "1", "--task.max_steps", "10"]
    yield "train ant", interfaces.start_and_memory("ant", "--generations", "24", *short)
    for population in ("100", "1000"):
        words = [
            "--generations",
            "4",
            "--task.episode_steps",
            "5",
            "--search.population",
            population,
        ]
        yield (
            f"train ant-paper, population {population}",
            interfaces.start_and_memory("ant-paper", *words, *short),
        )


GROUPS = {
    f.__name__: f
    for f in (ant, preset, tasks, quadruped, sizes, variants, general, plasticity, commands)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"default: {' '.join(GROUPS)}")
    parser.add_argument("--out", type=Path, default=Path("results/benchmark.json"))
    options = parser.parse_args()
    if set(options.groups) - set(GROUPS):
        parser.error(f"the groups are {', '.join(GROUPS)}")
    results = read_json(options.out) if options.groups and options.out.exists() else {}
    for group in options.groups or GROUPS:
        results |= describe_machine() | {group: {}}
        with Workers() as workers:
            for case, found in GROUPS[group](workers):
                kept = {k: float(f"{v:.4g}") for k, v in found.items() if np.isfinite(v)}
                results[group][case] = kept
                print(
                    f"{group}: {case}:",
                    ", ".join(f"{k} {v:g}" for k, v in kept.items()),
                    flush=True,
                )
        options.out.parent.mkdir(parents=True, exist_ok=True)
        write_json(options.out, results)


if __name__ == "__main__":
    main()
