"""python -m experiments.car: does the `car` preset improve, and in how much memory?"""

import shutil
from pathlib import Path

import psutil

import metahebb
from experiments.benchmark.training import resident_bytes
from metahebb import storage
from metahebb.specs import load_config


def main() -> None:
    memory = []
    before = metahebb.train("car", generations=1, quiet=True)
    shutil.copytree(before, f"{before.path}-extended")
    after = metahebb.resume(
        f"{before.path}-extended",
        generations=load_config("car").generations,
        callback=lambda row: memory.append(resident_bytes(psutil.Process())),
    )
    out = Path("results/car")
    out.mkdir(parents=True, exist_ok=True)
    for file in (after.config_file, after.metrics_file, after.scores_file):
        shutil.copy(file, out)
    shutil.copy(before.scores_file, out / "evaluation-after-one-generation.json")
    storage.write_json(out / "memory.json", {"most_gigabytes": round(max(memory) / 1e9, 2)})


if __name__ == "__main__":
    main()
