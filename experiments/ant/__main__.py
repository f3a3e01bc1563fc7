"""python -m experiments.ant: time `metahebb train` on five seeds, and keep one as the demo."""

import argparse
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
BODIES = {
    "ant": ("intact", "rewired", "front-right", "front-left"),
    "ant-two-bodies": ("intact", "front-right"),
}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", nargs="?", choices=BODIES, default="ant")
    preset = parser.parse_args(arguments).preset
    rows: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory() as folder:
        runs = {seed: Run(Path(folder, str(seed))) for seed in SEEDS}
        for seed, run in runs.items():
            began = time.monotonic()
            command: Any = ["metahebb", "train", preset, "--seed", str(seed), "--out", run]
            # Only the first seed compiles, as on a new machine.
            cache = {CACHE_VARIABLE: str(Path(folder, "cache"))}
            subprocess.run(command, check=True, env=os.environ | cache)
            seconds, scores = round(time.monotonic() - began, 1), closing_scores(run)["bodies"]
            metres = {body: round(scores[body]["distance_mean"], 1) for body in BODIES[preset]}
            rows.append({"seed": seed, "seconds": seconds, **metres})
        write_rows(RESULTS / "ant" / f"{preset}.csv", rows)
        if preset == "ant":
            rows.sort(key=lambda row: sum(row[body] for body in BODIES[preset]))
            shutil.copyfile(runs[rows[len(rows) // 2]["seed"]].agent_file, DEMO)


if __name__ == "__main__":
    main()
