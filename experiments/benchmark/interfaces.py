"""Time what a user waits for outside the loop of generations."""

import subprocess
import sys
import tempfile
import time

import numpy as np
import psutil

import metahebb
from experiments.benchmark.training import resident_bytes

_COMMAND = [sys.executable, "-m", "metahebb"]


def command_seconds(*words: str) -> float:
    began = time.perf_counter()
    subprocess.run([*_COMMAND, *words], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def start_and_memory(*words: str) -> dict[str, float]:
    """Seconds until `train` has its first checkpoint and its first line; memory along the way."""
    with tempfile.TemporaryDirectory() as folder:
        run, began = metahebb.Run(folder), time.perf_counter()
        process = subprocess.Popen(
            [*_COMMAND, "train", *words, "--out", folder], stdout=subprocess.DEVNULL
        )
        found: dict[str, float] = {}
        memory: list[tuple[int, float]] = []
        while process.poll() is None:
            if run.checkpoint_file.exists():
                found.setdefault("seconds_to_first_generation", time.perf_counter() - began)
                if done := run.metrics_file.read_bytes().count(b"\n") - 1:
                    found.setdefault("seconds_to_first_progress", time.perf_counter() - began)
                memory.append((done, resident_bytes(psutil.Process(process.pid)) / 1e9))
            time.sleep(0.05)
    last = memory[-1][0]
    for name, (low, high) in {"second_quarter": (1, 2), "last_quarter": (3, 4)}.items():
        sizes = [size for done, size in memory if low * last <= 4 * done < high * last]
        found[f"gigabytes_{name}"] = max(sizes, default=np.nan)
    return found | {"gigabytes_peak": max(size for _, size in memory)}


def act_microseconds() -> float:
    """In a fresh interpreter with JAX's defaults, as a user's script has."""
    script = (
        "import timeit, numpy, metahebb; agent = metahebb.load('demo'); agent.reset(0);"
        "x = numpy.zeros(27); print(sorted(timeit.repeat(lambda: agent.act(x), number=2000))[2])"
    )
    return float(subprocess.check_output([sys.executable, "-c", script])) / 2000 * 1e6


def plain_evaluation_seconds(episodes: int) -> float:
    """What `eval demo --bodies intact` replaces: a loop over the stock env, with its start-up."""
    script = f"""
import gymnasium, metahebb
agent, env = metahebb.load("demo"), gymnasium.make("Ant-v5", include_cfrc_ext_in_observation=False)
for seed in range({episodes}):
    agent.reset(seed)
    observation, done = env.reset(seed=seed)[0], False
    while not done:
        observation, _, terminated, truncated, _ = env.step(agent.act(observation))
        done = terminated or truncated
"""
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", script], check=True)
    return time.perf_counter() - began
