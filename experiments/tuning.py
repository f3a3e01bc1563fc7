"""A tuning campaign: rounds of trials, each a study file, that leave one CSV."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import metahebb
from experiments.publishing import Row, read_rows, write_rows
from metahebb.config.tables import flatten, read_toml
from metahebb.studies.comparison import Comparison
from metahebb.studies.statistics import worst_quarter


def run_campaign(rounds: Sequence[Path], folder: Path, log: Path, measure: str = "") -> None:
    """Finish each round in `folder`, and renew its rows of the log.

    A trial that has left its file keeps its row: it still counts as a trial.
    """
    rows: dict[tuple[str, str, int], Row] = {}
    for row in read_rows(log) if log.exists() else []:
        rows[row["trial"], row["round"], int(row["seed"])] = row
    for file in rounds:
        for trial in _trials(file, folder / file.stem, measure):
            rows[trial["trial"], trial["round"], trial["seed"]] = trial
        columns = dict.fromkeys(name for row in rows.values() for name in row)
        write_rows(log, [columns | rows[key] for key in sorted(rows)])


def _trials(file: Path, folder: Path, measure: str) -> Iterator[Row]:
    found = Comparison(metahebb.study(file, folder), test=False)
    found.measure = measure or found.measure
    for trial, runs in found.runs.items():
        splits = {
            "seen": found.by_seed(trial, "seen"),
            "validation": found.by_seed(trial, "validation"),
            "validation, worst quarter": found.by_seed(trial, "validation", worst_quarter),
        }
        for index, run in enumerate(runs):
            config = run.config
            scores = {name: values[index] for name, values in splits.items() if values}
            for name, body in found.scores[trial][config.seed].items():
                scores[name] = body[f"{found.measure}_mean"]
            yield (
                {"trial": trial, "round": file.stem, "steps": config.steps, "seed": config.seed}
                | {name: score and round(score, 1) for name, score in scores.items()}
                | {"settings": own_settings(file, trial)}
            )


def own_settings(file: Path, trial: str) -> str:
    own = flatten(read_toml(file)["arms"][trial])
    return "; ".join(f"{key} = {json.dumps(value)}" for key, value in own.items())
