"""python -m experiments.ant: time `metahebb train ant` on three seeds, and keep the median run."""

import shutil
import subprocess
import time
from pathlib import Path

from metahebb import Run, storage, tables
from metahebb.agents import DEMO


def main() -> None:
    rows, runs = [], []
    for seed in range(3):
        run, began = Run(f"runs/ant-seed-{seed}"), time.monotonic()
        subprocess.run(["metahebb", "train", "ant", "--seed", str(seed), "--out", run], check=True)
        seconds, scores = round(time.monotonic() - began), run.scores()
        assert scores is not None
        distances = {name: round(b["distance_mean"], 1) for name, b in scores["bodies"].items()}
        steps = run.metrics[-1]["env_steps"]
        rows.append({"seed": seed, "seconds": seconds, "env_steps": steps, **distances})
        runs.append((min(distances[name] for name in run.config.task.seen), run.path))
    storage.write_text(Path("results/ant-seeds.csv"), tables.to_csv(rows))
    median = Run(sorted(runs)[1][1])  # by the worse of its two seen bodies
    shutil.rmtree("results/ant", ignore_errors=True)
    shutil.copytree(median, "results/ant", ignore=shutil.ignore_patterns("checkpoint.npz", ".*"))
    shutil.copyfile(median.agent_file, DEMO)


if __name__ == "__main__":
    main()
