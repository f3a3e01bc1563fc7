"""python -m experiments.ant: time `metahebb train ant` on five seeds, and keep one as the demo."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from experiments.publishing import RESULTS, closing_scores, write_rows
from metahebb import Run
from metahebb.physics.cache import CACHE_VARIABLE
from metahebb.runs.agent import DEMO

SEEDS = range(20, 25)


def main() -> None:
    rows: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory() as folder:
        runs = {seed: Run(Path(folder, str(seed))) for seed in SEEDS}
        for seed, run in runs.items():
            began = time.monotonic()
            command: Any = ["metahebb", "train", "ant", "--seed", str(seed), "--out", run]
            # Only the first seed compiles, as on a new machine.
            cache = {CACHE_VARIABLE: str(Path(folder, "cache"))}
            subprocess.run(command, check=True, env=os.environ | cache)
            seconds, scores = round(time.monotonic() - began, 1), closing_scores(run)
            seen = {b: round(scores["bodies"][b]["distance_mean"], 1) for b in run.config.task.seen}
            rows.append({"seed": seed, "seconds": seconds, **seen})
        write_rows(RESULTS / "ant" / "seeds.csv", rows)
        rows.sort(key=lambda row: min(row["intact"], row["front-right"]))
        shutil.copyfile(runs[rows[len(rows) // 2]["seed"]].agent_file, DEMO)


if __name__ == "__main__":
    main()
