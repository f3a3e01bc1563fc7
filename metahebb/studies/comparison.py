"""Compare the arms of a study from its finished runs."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from metahebb.output import tables
from metahebb.runs.folder import Run
from metahebb.studies.statistics import Estimate, difference_interval, mean_interval, worst_quarter
from metahebb.system.files import read_json, write_text

INDEX = "study.json"
# Beyond this many arms, a row for each pair would bury the table.
_MOST_PAIRED_ARMS = 8


class Comparison:
    """`scores[arm][seed]` is a run's evaluation. `measure` is what the arms are compared on."""

    def __init__(self, folder: Path, *, test: bool | None = None) -> None:
        """By default the test bodies count if every finished run has been scored on them."""
        index = read_json(folder / INDEX)["arms"]
        runs = {(arm, s): Run(folder / arm / f"seed-{s}") for arm in index for s in index[arm]}
        if test is None:
            finished = [run for run in runs.values() if run.scores_file.exists()]
            test = all(run.test_scores_file.exists() for run in finished)
        self.runs: dict[str, list[Run]] = {}
        self.scores: dict[str, dict[int, Any]] = {}
        self.unfinished = []
        for (arm, seed), run in runs.items():
            if scores := run.scores(test=test):
                self.runs.setdefault(arm, []).append(run)
                self.scores.setdefault(arm, {})[seed] = scores["bodies"]
            else:
                self.unfinished.append(f"{arm}/seed-{seed}")
        fitness = {runs[0].config.task.fitness for runs in self.runs.values()}
        self.measure = "distance" if fitness == {"distance"} else "return"
        self.label = "distance (m)" if fitness == {"distance"} else "return"

    @staticmethod
    def write_tables(folder: Path, *, test: bool) -> Comparison:
        # The lock keeps an earlier process's view from replacing a later one's.
        with filelock.FileLock(folder / ".lock"):
            found = Comparison(folder, test=test or None)
            if found.scores:
                rows = found.rows()
                write_text(folder / "episodes.csv", tables.to_csv(found.episodes()))
                caption = tables.markdown_text(found.caption())
                write_text(folder / "table.md", f"{tables.to_markdown(rows)}\n{caption}\n")
                write_text(folder / "table.tex", tables.to_latex(rows))
        return found

    def episodes(self) -> list[dict[str, Any]]:
        return [
            {"arm": arm, "seed": seed, "body": name, "split": body["split"]}
            | {"episode_seed" if key == "seed" else key: value for key, value in episode.items()}
            for arm, seeds in self.scores.items()
            for seed, bodies in seeds.items()
            for name, body in bodies.items()
            for episode in body["episodes"]
        ]

    def by_body(self) -> dict[str, dict[str, list[float]]]:
        """For each arm and body, each seed's mean score."""
        found: dict[str, dict[str, list[float]]] = {arm: {} for arm in self.scores}
        for arm, seeds in self.scores.items():
            for bodies in seeds.values():
                for name, body in bodies.items():
                    found[arm].setdefault(f"{name} ({body['split']})", []).append(self._score(body))
        return found

    def by_seed(
        self, arm: str, split: str, reduce: Callable[[Sequence[float]], Any] = np.mean
    ) -> list[float]:
        """Each seed's score over the bodies of a split; empty if the arm has none."""
        scores = [
            [self._score(body) for body in bodies.values() if body["split"] == split]
            for bodies in self.scores[arm].values()
        ]
        return [float(reduce(bodies)) for bodies in scores if bodies]

    def rows(self) -> list[list[str]]:
        columns = {}
        for split in ("seen", "validation", "test"):
            columns[split] = {arm: self.by_seed(arm, split) for arm in self.scores}
            if split != "seen":
                worst = {arm: self.by_seed(arm, split, worst_quarter) for arm in self.scores}
                columns[f"{split}, worst quarter"] = worst
        columns = {title: arms for title, arms in columns.items() if any(arms.values())}
        rows = [["arm", "seeds", *columns]]
        for arm, seeds in self.scores.items():
            rows.append([arm, str(len(seeds)), *(cell(arms[arm]) for arms in columns.values())])
        pairs = list(itertools.combinations(self.scores, 2))
        for a, b in (
            pairs if len(self.scores) <= _MOST_PAIRED_ARMS else pairs[: len(self.scores) - 1]
        ):
            rows.append([f"{a} − {b}", "", *(_gap(arms[a], arms[b]) for arms in columns.values())])
        return rows

    def caption(self) -> str:
        text = (
            f"Mean {self.label} in the stock env: over episodes, then bodies, then seeds. "
            "Square brackets hold a 95% interval; round ones, the values of fewer than three seeds."
        )
        if failed := sum(episode["failed"] for episode in self.episodes()):
            text += f" {failed} episodes failed and are left out."
        if self.unfinished:
            text += f" Not finished, and left out: {', '.join(self.unfinished)}."
        return text

    def _score(self, body: dict[str, Any]) -> float:
        score = body[f"{self.measure}_mean"]
        return np.nan if score is None else score


def cell(values: list[float]) -> str:
    """A mean over seeds, with its interval or, for too few, their values."""
    if not values:
        return "-"
    estimate = mean_interval(values)
    singles = f" ({', '.join(map(tables.number, values))})" if len(values) > 1 else ""
    return _text(estimate) + ("" if estimate.interval else singles)


def _gap(first: list[float], second: list[float]) -> str:
    return _text(difference_interval(first, second)) if first and second else "-"


def _text(estimate: Estimate) -> str:
    interval = f" [{', '.join(map(tables.number, estimate.interval))}]" if estimate.interval else ""
    return tables.number(estimate.mean) + interval
