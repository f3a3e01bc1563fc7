"""python -m experiments.generalisation.trials: run any new tuning trials, and log them all."""

from pathlib import Path

import numpy as np

import metahebb
from metahebb import storage, tables
from metahebb.comparison import Comparison

LOG = Path("results/generalisation/trials.csv")


def main() -> None:
    rows = []
    for name in ("tuning", "long"):
        found = Comparison(metahebb.study(Path(__file__).with_name(f"{name}.toml")), test=False)
        for trial, runs in sorted(found.runs.items()):
            for run, bodies in zip(runs, found.scores[trial].values(), strict=True):
                splits = {
                    split: np.mean(
                        [b["distance_mean"] for b in bodies.values() if b["split"] == split]
                    )
                    for split in ("seen", "validation")
                }
                metres = splits | {body: scores["distance_mean"] for body, scores in bodies.items()}
                rows.append(
                    {"trial": trial, "steps": run.config.steps, "seed": run.config.seed}
                    | {key: round(float(value), 1) for key, value in metres.items()}
                )
    LOG.parent.mkdir(parents=True, exist_ok=True)
    storage.write_text(LOG, tables.to_csv(rows))


if __name__ == "__main__":
    main()
