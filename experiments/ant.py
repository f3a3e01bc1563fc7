"""python -m experiments.ant: time `metahebb train ant` on five seeds, and keep one as the demo."""

import shutil
import subprocess
import time
from pathlib import Path

from metahebb import Run, storage, tables
from metahebb.agents import DEMO

SHOWN = 1


def main() -> None:
    rows = []
    for seed in range(5):
        run, began = Run(f"runs/ant-seed-{seed}"), time.monotonic()
        subprocess.run(["metahebb", "train", "ant", "--seed", str(seed), "--out", run], check=True)
        seconds, scores = round(time.monotonic() - began), run.scores()
        assert scores is not None
        distances = {name: round(b["distance_mean"], 1) for name, b in scores["bodies"].items()}
        steps = run.metrics[-1]["env_steps"]
        rows.append({"seed": seed, "seconds": seconds, "env_steps": steps, **distances})
    storage.write_text(Path("results/ant-seeds.csv"), tables.to_csv(rows))
    shown = Run(f"runs/ant-seed-{SHOWN}")
    shutil.rmtree("results/ant", ignore_errors=True)
    shutil.copytree(shown, "results/ant", ignore=shutil.ignore_patterns("checkpoint.npz", ".*"))
    shutil.copyfile(shown.agent_file, DEMO)


if __name__ == "__main__":
    main()
