"""python -m experiments.ant: time `metahebb train ant` on five seeds, and keep one as the demo.

The runs are also the first of the plastic arm in experiments/generalisation.
"""

import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

from metahebb import Run, storage, tables
from metahebb.agents import DEMO

RUNS = {seed: Run(f"results/generalisation/plastic/seed-{seed}") for seed in range(10, 15)}


def main() -> None:
    rows: list[dict[str, Any]] = []
    for seed, run in RUNS.items():
        shutil.rmtree(run, ignore_errors=True)
        began = time.monotonic()
        subprocess.run(["metahebb", "train", "ant", "--seed", str(seed), "--out", run], check=True)
        seconds, scores = round(time.monotonic() - began), run.scores()
        assert scores is not None
        seen = {b: round(scores["bodies"][b]["distance_mean"], 1) for b in run.config.task.seen}
        rows.append({"seed": seed, "seconds": seconds, **seen})
    storage.write_text(Path("results/ant-seeds.csv"), tables.to_csv(rows))
    rows.sort(key=lambda row: min(row["intact"], row["front-right"]))
    shutil.copyfile(RUNS[rows[len(rows) // 2]["seed"]].agent_file, DEMO)


if __name__ == "__main__":
    main()
