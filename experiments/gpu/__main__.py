"""python -m experiments.gpu: check the MJX path's three targets on a GPU, within ten minutes.

With --toy it runs anywhere, at a size whose figures mean nothing.
"""

import argparse
import tempfile
from typing import Any

import jax

import metahebb
from experiments.benchmark.training import time_training
from metahebb.parallel.workers import Workers


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--toy", action="store_true")
    toy = parser.parse_args().toy
    if not toy and jax.default_backend() == "cpu":
        parser.error("JAX sees no GPU; install the gpu extra")
    mjx: dict[str, Any] = {"task.simulator": "mjx", "search.population": 4 if toy else 4096}
    mjx |= {"task.episode_steps": 3, "task.max_steps": 3} if toy else {}

    def speed(**policy: Any) -> float:
        found = time_training("ant", mjx | {"policy": policy}, Workers(1), 10, floor=None)
        return found["steps_per_second"]

    paper = speed(hidden=[128, 64], eta=True)
    cost = speed(kind="static") / speed() - 1
    with tempfile.TemporaryDirectory() as folder:
        settings: Any = mjx | (
            {"seconds": 1} if toy else {"seconds": 240, "search.population": 1024}
        )
        scores = metahebb.train("ant", folder, score_every=0, quiet=True, **settings).scores()
    assert scores is not None
    distance = scores["bodies"]["intact"]["distance_mean"]
    checks = {
        f"paper's network: {paper:,.0f} steps/s (target 500,000)": paper >= 500_000,
        f"plasticity costs {cost:.0%} over a static policy (target 20% at most)": cost <= 0.2,
        f"the agent walks {distance:.1f} m in stock Ant-v5 (target 50)": distance >= 50,
    }
    print(f"{jax.devices()[0].device_kind}{', toy size' * toy}")
    for text, met in checks.items():
        print("met:   " if met else "missed:", text)
    return 0 if toy or all(checks.values()) else 1


if __name__ == "__main__":
    raise SystemExit(main())
