"""python -m experiments.car: does the `car` preset improve, and in how much memory?"""

import shutil

import psutil

import metahebb
from experiments.benchmark.training import resident_bytes
from experiments.publishing import CURVES, RESULTS, closing_scores
from metahebb.config.specs import load_config
from metahebb.system.files import write_json


def main() -> None:
    memory = []
    before = metahebb.train("car", generations=1, quiet=True)
    shutil.copytree(before, f"{before.path}-extended")
    after = metahebb.resume(
        f"{before.path}-extended",
        generations=load_config("car").generations,
        callback=lambda row: memory.append(resident_bytes(psutil.Process())),
    )
    out = RESULTS / "car"
    out.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(after.metrics_file, out / CURVES)
    found: dict[str, object] = {"most_gigabytes": round(max(memory) / 1e9, 2)}
    for run in (before, after):
        short = metahebb.evaluate(run, episodes=10, probe={"steps": run.config.task.episode_steps})
        found[f"after generation {short['generation']}"] = {
            "training length": short["bodies"]["intact"],
            "full length": closing_scores(run)["bodies"]["intact"],
        }
    write_json(out / "scores.json", found)


if __name__ == "__main__":
    main()
