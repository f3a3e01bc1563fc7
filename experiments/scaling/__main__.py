"""python -m experiments.scaling: Ray against local workers, and a projection to more cores."""

import math
import pickle
import time
from typing import Any

import numpy as np

from experiments.benchmark.training import time_training
from experiments.clusters import loopback_cluster
from experiments.publishing import RESULTS
from metahebb.parallel.cluster import Cluster
from metahebb.parallel.workers import Workers
from metahebb.runs.metadata import describe_machine
from metahebb.studies.running import CORES_FOR_A_RUN
from metahebb.system.files import write_json

ON_MUJOCO = {"task.simulator": "mujoco"}
CASES: dict[str, dict[str, Any]] = {
    "default network": {"search.population": 256},
    "paper's network": {"search.population": 500, "policy.hidden": [128, 64], "policy.eta": True},
}
LINK_BYTES_PER_SECOND = 1.25e9  # assumed: 10 Gbit/s


class Metered(Cluster):
    """Notes each generation's bytes, blocks, and the driver's own time."""

    def __init__(self, address: str) -> None:
        super().__init__(address)
        self.generations: list[tuple[float, ...]] = []
        self._returned = math.nan

    def map(self, function: Any, calls: Any) -> Any:
        began, busy = time.perf_counter(), time.thread_time()
        results = super().map(function, calls)
        per_block, waited = (time.thread_time() - busy) / len(calls), time.perf_counter() - began
        size = sum(block.genomes.nbytes for _, block in calls) + len(pickle.dumps(results))
        episodes = sum(len(block.episodes) for _, block in calls)
        self.generations.append((size, began - self._returned, per_block, waited, episodes))
        self._returned = time.perf_counter()
        return results


def project(found: dict[str, float], cores: int) -> dict[str, Any]:
    """Efficiency: the share of the cores' time that goes into episodes."""
    work = found["core_seconds"]

    def cycle(used: float) -> dict[str, float]:
        used = min(used, found["episodes"] / 8)  # below 8 lanes, a block's fixed cost shows
        return {
            "too few episodes": work / used,
            "the driver": found["driver_seconds"] + 2 * used * found["driver_seconds_per_block"],
            "the link": found["bytes"] / LINK_BYTES_PER_SECOND,
        }

    alone, shared = cycle(cores), cycle(2 * CORES_FOR_A_RUN)
    rate = cores / work  # generations a second that would fill the cores
    return {
        "one_run_efficiency": work / sum(alone.values()) / cores,
        "one_run_capped_by": max(alone, key=alone.__getitem__),
        "study_runs_at_once_to_fill": math.ceil(rate * sum(shared.values())),
        "study_driver_cores": rate * shared["the driver"],
        "study_links_needed": rate * shared["the link"],
        "study_efficiency": found["against_local"] * cores / (cores + rate * shared["the driver"]),
    }


def main() -> None:
    results: dict[str, Any] = describe_machine()
    with loopback_cluster(1, 1) as cluster, Metered(cluster.address) as ray, Workers(2) as local:
        # Until Ray's own processes have started.
        time_training("ant-plain", ON_MUJOCO, ray, 5, floor=None)
        for name, settings in CASES.items():
            ray.generations.clear()
            rates = [
                time_training("ant-plain", ON_MUJOCO | settings, each, 12, floor=None)
                for each in (local, ray)
            ]
            size, driver, per_block, waited, episodes = np.median(ray.generations[1:], axis=0)
            found = {
                "local_steps_per_second": rates[0]["steps_per_second"],
                "ray_steps_per_second": rates[1]["steps_per_second"],
                "against_local": rates[1]["steps_per_second"] / rates[0]["steps_per_second"],
                "bytes": size,
                "driver_seconds": driver,
                "driver_seconds_per_block": per_block,
                "core_seconds": 2 * waited,
                "episodes": episodes,
            }
            results[name] = found | {
                f"projection to {n} cores": project(found, n) for n in (64, 1024)
            }
            print(name, results[name], flush=True)
    write_json(RESULTS / "scaling" / "scaling.json", results)


if __name__ == "__main__":
    main()
