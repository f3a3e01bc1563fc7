"""python -m experiments.benchmark [GROUP ...]: run on an idle machine."""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from experiments.benchmark import floors, interfaces, peers
from experiments.benchmark.library import library
from experiments.benchmark.training import against_mujoco, time_training
from experiments.publishing import RESULTS
from metahebb.parallel.workers import Workers
from metahebb.runs.metadata import describe_machine
from metahebb.system.files import read_json, write_json

Cases = Iterator[tuple[str, dict[str, Any]]]

SECONDS = 3.0
ANT = {"include_cfrc_ext_in_observation": False}
EXACT: dict[str, Any] = {"task.physics": "exact", "search.population": 256}
FAST: dict[str, Any] = {"search.population": 256}
FULL_LENGTH = {"task.first_steps": 200, "task.episode_steps": 200}
PAPER = {"policy.hidden": [128, 64], "policy.eta": True, "search.population": 500}
ON_MUJOCO = {"task.simulator": "mujoco"}
AVX2 = {"METAHEBB_CPU": "haswell", "XLA_FLAGS": "--xla_cpu_max_isa=AVX2"}
# A wrapper that changes nothing forces the general path.
WRAPPED = {"task.wrappers": [{"name": "ClipReward", "kwargs": {"max_reward": 1e9}}]}


def alone(workers: Workers, function: Callable[..., Any], *arguments: Any) -> Any:
    """In a worker, where JAX has one thread."""
    return workers.map(function, [arguments])[0]


def kernel(workers: Workers) -> Cases:
    cores = workers.count
    yield "exact Ant", time_training("ant-plain", EXACT, workers, SECONDS)
    rates = {
        "EnvPool": alone(workers, peers.envpool, "Ant-v5", cores, SECONDS),
        "SyncVectorEnv": alone(workers, peers.vector_env, "Ant-v5", ANT, "sync", cores, SECONDS),
        "AsyncVectorEnv": alone(workers, peers.vector_env, "Ant-v5", ANT, "async", cores, SECONDS),
        "NumPy loop": sum(workers.map(peers.numpy_loop, [("Ant-v5", ANT, SECONDS)] * cores)),
    }
    for name, rate in rates.items():
        yield name, {"steps_per_second": rate}
    yield "ant preset", against_mujoco("ant-two-bodies", {}, workers, 60)
    for name in ("hopper", "walker2d", "half-cheetah", "swimmer", "humanoid"):
        yield f"exact {name}", time_training(name, EXACT | FULL_LENGTH, workers, SECONDS)
    yield (
        "exact half-cheetah, its own first episodes",
        time_training("half-cheetah", EXACT, workers, SECONDS),
    )
    yield "paper's network", against_mujoco("ant-plain", PAPER, workers, 5)
    with mock.patch.dict(os.environ, AVX2), Workers() as narrow:
        yield "exact Ant, AVX2", time_training("ant-plain", EXACT, narrow, SECONDS)


def untuned(workers: Workers) -> Cases:
    """No change to the code was made for the sake of these."""
    hexapod = {"search.population": 77, "policy.hidden": [11]}
    yield "hexapod", time_training("envs/hexapod/hexapod.toml", hexapod, workers, 2)
    for name in ("Ant-v5", "Humanoid-v5"):
        settings = EXACT | {"task.episode_steps": 100, "policy.hidden": []}
        yield f"{name}, with contact forces", time_training(name, settings, workers, 2)
    changes: list[dict[str, Any]] = [
        {"search.population": 16},
        {"search.population": 4096},
        {"task.episode_steps": 2000},
        {"policy.hidden": [230]},
        {"policy.kind": "gru", "policy.hidden": [40]},
        {"policy.kind": "static"},
        {"policy.terms": "ABCDEOT", "policy.bound": "variance"},
        {"policy.modulated": True, "policy.sharing": "neuron"},
        {"search.strategy": "open-es"},
        {"search.strategy": "full-cma"},
    ]
    for change in changes:
        name = ", ".join(f"{key} = {value}" for key, value in change.items())
        yield name, time_training("ant-plain", FAST | change, workers, 1)


def mujoco(workers: Workers) -> Cases:
    for name, settings in {"exact Ant": EXACT, "fast Ant": FAST}.items():
        yield name, time_training("ant-plain", settings | ON_MUJOCO, workers, SECONDS)


def quadruped(workers: Workers) -> Cases:
    settings = {"task.training_kwargs.substeps": 4}  # as the stock env has
    floor = floors.replay_in_bullet
    for name in "quadruped-plain", "quadruped":
        yield (
            f"{name}, against the stock robot",
            time_training(f"envs/quadruped/{name}.toml", settings, workers, SECONDS, floor=floor),
        )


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
            found = time_training(name, settings | (WRAPPED if "v5" in name else {}), workers, 1)
            rate = alone(workers, peers.vector_env, name, {}, "sync", workers.count, 0.5)
            found["against_SyncVectorEnv"] = found["steps_per_second"] / rate
            yield f"{name}, population {population}", found
    car = {"search.population": 8, "task.episode_steps": 50}
    yield "car", time_training("car", car, workers, 2)


def commands(workers: Workers) -> Cases:
    seconds = interfaces.command_seconds
    yield "--help", {"seconds": float(np.median([seconds("--help") for _ in range(5)]))}
    yield "Agent.act", {"microseconds": interfaces.act_microseconds()}
    yield "demo", {"seconds": seconds("demo")}
    yield "check ant", {"seconds": seconds("check", "ant-two-bodies")}
    for episodes in (1, 60):
        ours = seconds("eval", "demo", "--bodies", "intact", "--episodes", str(episodes))
        plain = interfaces.plain_evaluation_seconds(episodes)
        yield f"eval, {episodes} episodes", {"seconds": ours, "plain_loop_seconds": plain}
    with tempfile.TemporaryDirectory() as folder:
        seconds(
            "train",
            "ant-two-bodies",
            "--generations",
            "40",
            "--task.eval_episodes",
            "2",
            "--out",
            f"{folder}/run",
        )
        yield "report", {"seconds": seconds("report", f"{folder}/run")}
        yield "render", {"seconds": seconds("render", "demo", "--out", f"{folder}/video.mp4")}
    short = ["--task.eval_episodes", "1", "--task.max_steps", "10"]
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, METAHEBB_CACHE=cache):
        for name in ("nothing cached", "compiled before"):
            yield f"train ant, {name}", interfaces.start_and_memory("ant-two-bodies", *short)
    words = ["--generations", "24", "--task.simulator", "mujoco"]
    yield "train ant on MuJoCo", interfaces.start_and_memory("ant-two-bodies", *words, *short)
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


GROUPS = {f.__name__: f for f in (kernel, untuned, mujoco, general, quadruped, commands, library)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"default: {' '.join(GROUPS)}")
    parser.add_argument("--out", type=Path, default=RESULTS / "benchmark" / "benchmark.json")
    options = parser.parse_args()
    if set(options.groups) - set(GROUPS):
        parser.error(f"the groups are {', '.join(GROUPS)}")
    results = read_json(options.out) if options.groups and options.out.exists() else {}
    for group in options.groups or GROUPS:
        results |= describe_machine() | {group: {}}
        with Workers() as workers:
            for case, found in GROUPS[group](workers):
                kept = {
                    k: v if isinstance(v, str) else float(f"{v:.4g}")
                    for k, v in found.items()
                    if isinstance(v, str) or np.isfinite(v)
                }
                results[group][case] = kept
                print(
                    f"{group}: {case}:",
                    ", ".join(f"{k} {v}" for k, v in kept.items()),
                    flush=True,
                )
        options.out.parent.mkdir(parents=True, exist_ok=True)
        write_json(options.out, results)


if __name__ == "__main__":
    main()
