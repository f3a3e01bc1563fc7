"""Compare the arms of a study from its finished runs."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from metahebb.config import BUDGETS, Body, Config, TaskConfig
from metahebb.output import tables
from metahebb.runs.folder import BodyScores, Run
from metahebb.studies.statistics import Estimate, difference_interval, mean_interval, worst_quarter
from metahebb.system.files import read_json, write_text

INDEX = "study.json"
MEASURES = "return", "distance"
LABELS = {"return": "return", "distance": "distance (m)"}
# Beyond this many arms, a row for each pair would bury the table.
_MOST_PAIRED_ARMS = 8
_SPLITS = "seen", "validation", "test"

type Reduce = Callable[[Sequence[float]], Any]


class Comparison:
    """`scores[arm][seed]` has a run's bodies. `measure` is what the arms are compared on."""

    extended: tuple[str, ...] = ()  # the runs that are left out for their larger budget

    def __init__(self, folder: Path, *, test: bool | None = None) -> None:
        """By default the test bodies count if every finished run has been scored on them."""
        index = read_json(folder / INDEX)["arms"]
        runs = {(arm, s): Run(folder / arm / f"seed-{s}") for arm in index for s in index[arm]}
        if test is None:
            finished = [run for run in runs.values() if run.scores_file.exists()]
            test = all(run.test_scores_file.exists() for run in finished)
        self.runs: dict[str, list[Run]] = {}
        self.scores: dict[str, dict[int, dict[str, BodyScores]]] = {}
        self.unfinished: list[str] = []
        scored = {key: run.scores(test=test) for key, run in runs.items()}
        budgets = {key: _budget(run.config) for key, run in runs.items() if scored[key]}
        for (arm, seed), run in runs.items():
            if not (scores := scored[arm, seed]):
                self.unfinished.append(f"{arm}/seed-{seed}")
            # `resume` can take one run beyond the budget that the others have.
            elif budgets[arm, seed] != min(b for (own, _), b in budgets.items() if own == arm):
                self.extended = (*self.extended, f"{arm}/seed-{seed}")
            else:
                self.runs.setdefault(arm, []).append(run)
                self.scores.setdefault(arm, {})[seed] = scores["bodies"]

    @functools.cached_property
    def measure(self) -> str:
        return measure_for(self._configs.values())

    @property
    def label(self) -> str:
        return LABELS[self.measure]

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
            row
            for arm, seeds in self.scores.items()
            for seed, bodies in seeds.items()
            for row in episode_rows(arm, seed, bodies)
        ]

    def by_body(self) -> dict[str, dict[str, list[float]]]:
        """For each arm and body, each seed's mean score."""
        found: dict[str, dict[str, list[float]]] = {arm: {} for arm in self.scores}
        for arm, name, body in self._bodies():
            if name in self._failure_scores:
                label = f"{name} ({body['split']})"
                found[arm].setdefault(label, []).append(self._score(name, body))
        return found

    def by_seed(self, arm: str, split: str, reduce: Reduce = np.mean) -> list[float]:
        """Each seed's score over the bodies of a split that count; empty if there are none."""
        return self._over(arm, self._counted(split, [arm]), reduce)

    def rows(self) -> list[list[str]]:
        columns: dict[str, tuple[str, Reduce]] = {}
        for split in _SPLITS:
            if any(self._counted(split, [arm]) for arm in self.scores):
                columns[split] = split, np.mean
                if split != "seen":
                    columns[f"{split}, worst quarter"] = split, worst_quarter
        rows = [["arm", "seeds", *columns]]
        for arm, seeds in self.scores.items():
            cells = (cell(self.by_seed(arm, *column)) for column in columns.values())
            rows.append([arm, str(len(seeds)), *cells])
        still = {arm: [self._still(arm, *c) for c in columns.values()] for arm in self.scores}
        still = {arm: cells for arm, cells in still.items() if set(cells) - {"-"}}
        if len(set(map(tuple, still.values()))) == 1:
            rows.append(["zero actions", "", *still.popitem()[1]])
        else:
            rows += [[f"zero actions, {arm}", "", *cells] for arm, cells in still.items()]
        pairs = list(itertools.combinations(self.scores, 2))
        for a, b in (
            pairs if len(self.scores) <= _MOST_PAIRED_ARMS else pairs[: len(self.scores) - 1]
        ):
            rows.append([f"{a} − {b}", "", *(self._gap(a, b, *c) for c in columns.values())])
        return rows

    def body_rows(self) -> list[list[str]]:
        """Each arm's score in each family of several bodies, and in each other body."""
        groups: dict[tuple[str, str], list[str]] = {}
        families = {name: body.get("family", name) for _, name, body in self._bodies()}
        for split in _SPLITS:
            for name in self._shared(split, self.scores):
                groups.setdefault((families[name], split), []).append(name)
        return [["bodies", "split", *self.scores]] + [
            [f"{family} ({len(names)})" if len(names) > 1 else names[0], split]
            + [cell(self._over(arm, names, np.mean)) for arm in self.scores]
            for (family, split), names in groups.items()
        ]

    def caption(self) -> str:
        text = (
            f"Mean {self.label} in the stock env: over episodes, then bodies, then seeds. "
            "Square brackets hold a 95% interval; round ones, the values of fewer than three seeds."
        )
        failed, names = Counter[str](), dict.fromkeys(name for _, name, _ in self._bodies())
        for arm, _, body in self._bodies():
            failed[arm] += sum(episode["failed"] for episode in body["episodes"])
        left_out = [name for name in names if name not in self._failure_scores]
        shared = {name for split in _SPLITS for name in self._shared(split, self.scores)}
        budgets = {arm: _budget(config) for arm, config in self._configs.items()}
        notes = {
            "Failed episodes, each scored as the lower of 0 and its body's worst episode": [
                f"{count} of {arm}" for arm, count in failed.items() if count
            ],
            "Bodies left out, because every episode failed": [
                name for name in left_out if name not in self._unstruck
            ],
            "Bodies left out, because their episodes end before an edit strikes": self._unstruck,
            "Bodies that differ between arms, and are left out of their comparison": [
                name for name in names if name not in shared and name not in left_out
            ],
            "Arms with different budgets are not compared": [
                f"{arm} has {_budget_text(budget)}"
                for arm, budget in budgets.items()
                if len(set(budgets.values())) > 1
            ],
            "Trained for longer than the rest of their arm, and left out": self.extended,
            "Not finished, and left out": self.unfinished,
        }
        return text + "".join(f" {note}: {', '.join(of)}." for note, of in notes.items() if of)

    def _bodies(self) -> Iterable[tuple[str, str, BodyScores]]:
        for arm, seeds in self.scores.items():
            for bodies in seeds.values():
                yield from ((arm, name, body) for name, body in bodies.items())

    @functools.cached_property
    def _configs(self) -> dict[str, Config]:
        return {arm: runs[0].config for arm, runs in self.runs.items()}

    @functools.cached_property
    def _unstruck(self) -> list[str]:
        return sorted({name for _, name, body in self._bodies() if "edit_too_late" in body})

    @functools.cached_property
    def _failure_scores(self) -> dict[str, float]:
        """What a failed episode counts as, for each body that has a sound score."""
        sound: dict[str, list[float]] = {}
        for _, name, body in self._bodies():
            for episode in body["episodes"]:
                if (score := episode[self.measure]) is not None and name not in self._unstruck:
                    sound.setdefault(name, []).append(score)
        return {name: failure_score(scores) for name, scores in sound.items()}

    def _score(self, name: str, body: BodyScores) -> float:
        scores = (episode[self.measure] for episode in body["episodes"])
        return float(np.mean([self._failure_scores[name] if s is None else s for s in scores]))

    def _shared(self, split: str, arms: Iterable[str]) -> list[str]:
        """The bodies that these arms all have in this split, alike and scored for as long."""
        tasks = [self._configs[arm].task for arm in arms]
        runs = [bodies for arm in arms for bodies in self.scores[arm].values()]
        return [
            name
            for name in (runs[0] if runs else ())
            if name in self._failure_scores
            and all(name in bodies and bodies[name]["split"] == split for bodies in runs)
            and all(_terms(task, name) == _terms(tasks[0], name) for task in tasks)
        ]

    def _counted(self, split: str, arms: Iterable[str]) -> list[str]:
        """Those that every arm shares or, if there are none, those that these arms share."""
        return self._shared(split, self.scores) or self._shared(split, arms)

    def _over(self, arm: str, names: list[str], reduce: Reduce) -> list[float]:
        return [
            float(reduce([self._score(name, bodies[name]) for name in names]))
            for bodies in self.scores[arm].values()
            if names
        ]

    def _still(self, arm: str, split: str, reduce: Reduce) -> str:
        """What zero actions score, which no seed changes."""
        for bodies in self.scores[arm].values():
            counted = (bodies[name] for name in self._counted(split, [arm]))
            scores = [body.get("zero_action", {}).get(self.measure) for body in counted]
            if scores and None not in scores:
                return tables.number(float(reduce(scores)))
        return "-"

    def _gap(self, first: str, second: str, split: str, reduce: Reduce) -> str:
        names = self._counted(split, [first, second])
        if not names or _budget(self._configs[first]) != _budget(self._configs[second]):
            return "-"
        return estimate_text(
            difference_interval(*(self._over(a, names, reduce) for a in (first, second)))
        )


def measure_for(configs: Iterable[Config]) -> str:
    return "distance" if {config.task.fitness for config in configs} == {"distance"} else "return"


def failure_score(scores: Iterable[float | None]) -> float:
    """What a failed episode counts as among these. To leave it out would reward an arm for it."""
    return min([0.0, *(score for score in scores if score is not None)])


def episode_rows(arm: str, seed: int, bodies: dict[str, BodyScores]) -> list[dict[str, Any]]:
    """One run's part of episodes.csv."""
    return [{"arm": arm, "seed": seed} | row for row in tables.episode_rows(bodies)]


def _terms(task: TaskConfig, name: str) -> object:
    """What a body's score is a score of. Each run may have its own copy of a file."""
    body = task.bodies.get(name, Body())
    kwargs = {
        key: Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value
        for key, value in body.kwargs.items()
    }
    return body.edits, kwargs, task.max_steps


def _budget(config: Config) -> tuple[float, ...]:
    return tuple(getattr(config, name) or math.inf for name in BUDGETS)


def _budget_text(budget: tuple[float, ...]) -> str:
    limits = zip(budget, BUDGETS, strict=True)
    return " or ".join(f"{limit:,.0f} {name}" for limit, name in limits if limit < math.inf)


def cell(values: list[float]) -> str:
    """A mean over seeds, with its interval or, for too few, their values."""
    if not values:
        return "-"
    estimate = mean_interval(values)
    singles = f" ({', '.join(map(tables.number, values))})" if len(values) > 1 else ""
    return estimate_text(estimate) + ("" if estimate.interval else singles)


def estimate_text(estimate: Estimate) -> str:
    interval = f" [{', '.join(map(tables.number, estimate.interval))}]" if estimate.interval else ""
    return tables.number(estimate.mean) + interval
