"""python -m experiments.generalisation.trials: run any new tuning trials, and log them all."""

import csv
import json
from pathlib import Path
from typing import Any

import metahebb
from experiments.generalisation import RESULTS
from metahebb.config.tables import flatten, read_toml
from metahebb.output import tables
from metahebb.studies.comparison import Comparison
from metahebb.system.files import write_text

LOG = RESULTS / "trials.csv"
ROUNDS = ("tuning", "long", "fenced", "finalists")


def log_round(file: Path) -> dict[tuple[str, str, int], dict[str, Any]]:
    found, arms = Comparison(metahebb.study(file), test=False), read_toml(file)["arms"]
    rows = {}
    for trial, runs in found.runs.items():
        for index, (run, bodies) in enumerate(zip(runs, found.scores[trial].values(), strict=True)):
            splits = {s: found.by_seed(trial, s)[index] for s in ("seen", "validation")}
            metres = splits | {body: scores["distance_mean"] for body, scores in bodies.items()}
            config, own = run.config, flatten(arms[trial]).items()
            rows[trial, file.stem, config.seed] = (
                {"trial": trial, "round": file.stem, "steps": config.steps, "seed": config.seed}
                | {key: round(float(value), 1) for key, value in metres.items()}
                | {"settings": "; ".join(f"{key} = {json.dumps(value)}" for key, value in own)}
            )
    return rows


def main() -> None:
    # A trial whose option was dropped for lack of gain keeps its row: it still counts as a trial.
    logged = csv.DictReader(LOG.read_text().splitlines() if LOG.exists() else [])
    rows: Any = {(row["trial"], row["round"], int(row["seed"])): row for row in logged}
    for name in ROUNDS:
        rows |= log_round(Path(__file__).with_name(f"{name}.toml"))
    LOG.parent.mkdir(parents=True, exist_ok=True)
    write_text(LOG, tables.to_csv([rows[key] for key in sorted(rows)]))


if __name__ == "__main__":
    main()
