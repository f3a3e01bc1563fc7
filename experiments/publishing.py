"""From runs in the ignored `studies/` to the few files of a result in `results/`, and back.

A published study is `ARM/seed-N/agent.npz`, `episodes.csv` and `curves.csv`. Its tables and
figures are drawn from these alone.
"""

import argparse
import csv
import json
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import metahebb
from metahebb import InputError, Run
from metahebb.config import Config
from metahebb.output import tables
from metahebb.runs.folder import METRICS, Evaluation
from metahebb.studies.comparison import MEASURES, Comparison, episode_rows
from metahebb.system.files import write_text

RESULTS = Path("results")
RUNS = Path("studies")
EPISODES = "episodes.csv"
CURVES = "curves.csv"

type Row = dict[str, Any]
type Runs = Mapping[str, Sequence[Run]]


def read_rows(file: Path) -> list[dict[str, str]]:
    if not file.is_file():
        raise InputError(f"{file} is missing; run this from the repository's root, or --retrain")
    return list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))


def write_rows(file: Path, rows: Sequence[Row]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    write_text(file, tables.to_csv([{k: _number(v) for k, v in row.items()} for row in rows]))


def _number(value: Any) -> Any:
    """A negative number that was read back as text would be escaped as a formula."""
    negative = isinstance(value, str) and re.fullmatch(r"-\d+(\.\d+)?(e[-+]\d+)?", value)
    return json.loads(value) if negative else value


def renew_rows(file: Path, rows: Sequence[Row]) -> None:
    """Replace the rows of these arms and seeds, and keep those of any other."""

    def run(row: Row) -> tuple[str, int]:
        return row["arm"], int(row["seed"])

    renewed, old = set(map(run, rows)), read_rows(file) if file.exists() else []
    kept = [row for row in old if run(row) not in renewed]
    write_rows(file, sorted([*kept, *rows], key=run))


def modes(description: str | None) -> argparse.ArgumentParser:
    """The flags of an experiment that publishes agents. With neither, it only redraws."""
    parser = argparse.ArgumentParser(description=description)
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--rescore", action="store_true", help="first score the published agents again")
    mode("--retrain", action="store_true", help="first evolve them; run it again to resume")
    return parser


def train(file: Path, folder: Path, *, test: bool = False, quiet: bool = False) -> Runs:
    """Finish a study's runs in `folder`."""
    return Comparison(metahebb.study(file, folder, test=test, quiet=quiet), test=test).runs


def closing_scores(run: Run, *, test: bool = False) -> Evaluation:
    if (scores := run.scores(test=test)) is None:
        raise metahebb.RunError(f"{run.path} is not finished")
    return scores


def publish(runs: Runs, folder: Path, *, test: bool = False, beside: bool = False) -> None:
    """Keep each finished run's agent, closing episodes and learning curve.

    They replace the folder's study, unless they go `beside` its other runs.
    """
    write = renew_rows if beside else write_rows
    named = {(arm, run.config.seed): run for arm in runs for run in runs[arm]}
    scores = {key: closing_scores(run, test=test) for key, run in named.items()}
    write(folder / EPISODES, _episodes(scores))
    curves = [
        {"arm": arm, "seed": seed} | {name: _short(value) for name, value in row.items()}
        for (arm, seed), run in named.items()
        for row in run.metrics
    ]
    write(folder / CURVES, curves)
    for (arm, seed), run in named.items():
        copy = PublishedRun(folder, arm, seed, [])
        copy.path.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(run.agent_file, copy.agent_file)


def rescore(folder: Path, *, env: str | None = None, test: bool = False) -> None:
    """An agent file runs no code, so an env that Gymnasium has not registered must be named."""
    scores = {
        (arm, run.config.seed): metahebb.evaluate(run.agent_file, env=env, test=test)
        for arm, runs in published_runs(folder).items()
        for run in runs
    }
    write_rows(folder / EPISODES, _episodes(scores))


def _short(value: float | None) -> float | None:
    return float(f"{value:.6g}") if isinstance(value, float) else value


def _episodes(scores: Mapping[tuple[str, int], Evaluation]) -> list[Row]:
    return [row for run, found in scores.items() for row in episode_rows(*run, found["bodies"])]


class PublishedRun(Run):
    """What is left of a run: its agent, which holds its settings, and its rows of the curves."""

    def __init__(self, folder: Path, arm: str, seed: int, curve: list[Row]) -> None:
        super().__init__(folder / arm / f"seed-{seed}")
        self._curve = curve

    @cached_property
    def config(self) -> Config:
        return metahebb.load(self.agent_file).config

    @property
    def metrics(self) -> list[Row]:
        return self._curve


def published_runs(folder: Path) -> dict[str, list[Run]]:
    curves: dict[tuple[str, int], list[Row]] = {}
    for row in read_rows(folder / CURVES):
        curves.setdefault((row["arm"], int(row["seed"])), []).append(_numbers(row, METRICS))
    runs: dict[str, list[Run]] = {}
    for (arm, seed), curve in curves.items():
        runs.setdefault(arm, []).append(PublishedRun(folder, arm, seed, curve))
    return runs


class Published(Comparison):
    """The comparison of a published study's arms."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.runs, self.scores = folder, published_runs(folder), {}
        self.unfinished = []
        groups: dict[tuple[str, int, str], list[dict[str, str]]] = {}
        for row in read_rows(folder / EPISODES):
            groups.setdefault((row["arm"], int(row["seed"]), row["body"]), []).append(row)
        for (arm, seed, body), rows in groups.items():
            self.scores.setdefault(arm, {}).setdefault(seed, {})[body] = _summary(rows)

    def write_table(self) -> None:
        rows, caption = self.rows(), tables.markdown_text(self.caption())
        write_text(self.folder / "table.md", f"{tables.to_markdown(rows)}\n{caption}\n")
        write_text(self.folder / "table.tex", tables.to_latex(rows))


def _summary(rows: list[dict[str, str]]) -> Row:
    """A body's part of an evaluation. A failed episode has no score."""
    measures = *MEASURES, "steps"
    episodes = [
        {"seed": int(row["episode_seed"]), "failed": row["failed"] == "True"}
        | _numbers(row, measures)
        for row in rows
    ]
    summary: Row = {"split": rows[0]["split"], "episodes": episodes}
    if family := rows[0].get("family"):
        summary["family"] = family
    summary["zero_action"] = {
        name: json.loads(rows[0].get(f"zero_action_{name}") or "null") for name in MEASURES
    }
    for name in measures:
        known = np.array([each[name] for each in episodes if each[name] is not None])
        summary[f"{name}_mean"] = float(known.mean()) if len(known) else None
        summary[f"{name}_std"] = float(known.std(ddof=1)) if len(known) > 1 else None
    return summary


def _numbers(row: Mapping[str, str], names: Iterable[str]) -> Row:
    return {name: json.loads(row[name] or "null") for name in names}
