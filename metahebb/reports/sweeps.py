"""`metahebb sweep`: score against the dose of an edit, as a table and a figure."""

import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from metahebb.config.specs import Spec
from metahebb.errors import InputError, printable
from metahebb.output import plots, tables
from metahebb.output.display import say, table
from metahebb.parallel.workers import Workers
from metahebb.policy.plasticity import Rule
from metahebb.scoring.requests import AgentLike, ProbeLike, as_probe, make_scorer
from metahebb.studies.agents import Member, StudyAgents, is_study
from metahebb.studies.comparison import LABELS, cell, failure_score, measure_for
from metahebb.studies.doses import Doses, Row, Target
from metahebb.studies.statistics import mean_interval
from metahebb.system.files import write_text

# For each target and value, and each arm: a score for each seed or, of one agent, each episode.
type Points = dict[tuple[Any, Any], dict[str, list[float]]]

_FILES = "sweep.csv", "sweep.png"
_COLUMNS = 4
_DOSES = {
    "limb": "length, × intact",
    "motor": "force, × intact",
    "slope": "degrees uphill",
    "reverse": "chance of reversal",
    "rewire": "seed of the shuffle",
}


def sweep(
    agent: AgentLike,
    edit: str,
    targets: Sequence[Target] | Target = (),
    values: Iterable[float] = (),
    *,
    out: str | os.PathLike[str] | None = None,
    at: int = 0,
    episodes: int | None = None,
    seed: int = 0,
    probe: ProbeLike = None,
    env: Spec | None = None,
    rule: Rule | None = None,
    workers: int | None = None,
    quiet: bool = False,
) -> Path:
    """Write sweep.csv and sweep.png in `out`, by default `sweep`, and return that folder.

    Args:
        agent: An Agent, a run folder, an agent file or a study folder.
        edit: The kind of edit.
        targets: Each is damaged alone. With none, the edit has no target.
        values: The doses. One that leaves the body intact is welcome.
        at: The step at which the edit strikes.
        episodes: For each agent, target and value. The other arguments are as in `evaluate`.
    """
    folder, probe = Path(out or "sweep"), as_probe(probe)
    doses = Doses(edit, [targets] if isinstance(targets, str | int) else [*targets], [*values], at)
    if folder.is_file() or any((folder / name).exists() for name in _FILES):
        raise InputError(f"{folder} is a file, or already holds a sweep; choose another --out")
    study = StudyAgents(agent) if isinstance(agent, str | os.PathLike) and is_study(agent) else None
    options: dict[str, Any] = {"test": False, "probe": probe, "env": env, "rule": rule}
    members: Iterable[Member] = (
        study.members(doses.trials(), quiet=quiet, **options)
        if study
        else [Member("", 0, *make_scorer(agent, doses.trials(), **options))]
    )
    rows, configs = list[Row](), []
    with Workers(workers) as pool:
        for member in members:
            folder.mkdir(parents=True, exist_ok=True)  # to fail before the work, if it must
            whose = {"arm": member.arm, "seed": member.seed} if study else {}
            rows += [whose | row for row in doses.score(member.scorer, episodes, seed, probe, pool)]
            configs.append(member.scorer.agent.config)
    write_text(folder / _FILES[0], tables.to_csv(rows))
    measure = measure_for(configs)
    points = _points(rows, measure)
    note = _note(rows, LABELS[measure])
    plots.save(dose_curves(points, rows[0]["edit"], LABELS[measure], note), folder / _FILES[1])
    if not quiet:
        table(_table(points, LABELS[measure]))
        say(note + (study.note() if study else ""))
        say(f"Wrote {folder / _FILES[0]} and {folder / _FILES[1]}")
    return folder


def _points(rows: list[Row], measure: str) -> Points:
    doses: dict[tuple[Any, Any], list[Row]] = {}
    for row in rows:
        doses.setdefault((row["target"], row["value"]), []).append(row)
    points: Points = {}
    for dose, own in doses.items():
        failed, units = failure_score(row[measure] for row in own), dict[Any, list[float]]()
        for row in own:
            unit = row.get("arm", ""), row.get("seed", row["episode_seed"])
            units.setdefault(unit, []).append(failed if row[measure] is None else row[measure])
        for (arm, _), scores in units.items():
            points.setdefault(dose, {}).setdefault(arm, []).append(float(np.mean(scores)))
    return points


def _note(rows: list[Row], label: str) -> str:
    unit, failed = "seeds" if "arm" in rows[0] else "episodes", sum(row["failed"] for row in rows)
    note = f"Mean {label} in the stock env, with a 95% interval over three or more {unit}."
    rule = "count as the lower of 0 and their dose's worst."
    return note + (f"\n{failed} failed episodes {rule}" if failed else "")


def _table(points: Points, label: str) -> list[list[str]]:
    arms = list(next(iter(points.values())))
    return [["target", "value", *(arm or label for arm in arms)]] + [
        [_name(target), "-" if value is None else f"{value:g}", *map(cell, scores.values())]
        for (target, value), scores in points.items()
    ]


def _name(target: Target | None) -> str:
    return "all" if target is None else printable(str(target))


@plots.styled
def dose_curves(points: Points, kind: str, label: str, note: str) -> Figure:
    """A panel for each target and a line for each arm. With no values, targets share one panel."""
    targets = list(dict.fromkeys(target for target, _ in points))
    looks = plots.line_styles(list(next(iter(points.values()))))
    valued = next(iter(points))[1] is not None
    count = len(targets) if valued else 1
    columns, rows = min(count, _COLUMNS), math.ceil(count / _COLUMNS)
    figure = Figure((max(6.5, 2.4 * columns), 1.2 + 2.2 * rows))
    axes = figure.subplots(rows, columns, squeeze=False, sharey=True).ravel()
    for axis in axes[count:]:
        axis.remove()
    for axis, target in zip(axes[:count], targets, strict=False):
        if valued:
            own = {value: scores for (t, value), scores in points.items() if t == target}
            axis.set_title(kind if target is None else f"{kind}: {_name(target)}")
            axis.set_xlabel(_DOSES.get(kind, f"{kind}, × intact"))
        else:
            own = dict(enumerate(points.values()))
            axis.set_title(kind)
            axis.set_xticks(list(own), map(_name, targets), rotation=30, ha="right")
        _draw(axis, dict(sorted(own.items())), looks, joined=valued and kind != "rewire")
    for axis in axes[::columns]:
        axis.set_ylabel(label)
    if list(looks) != [""]:
        plots.add_legend(figure, looks)
    figure.supxlabel(note, fontsize=7)
    return figure


def _draw(
    axis: Axes, doses: dict[Any, dict[str, list[float]]], looks: dict[str, Any], *, joined: bool
) -> None:
    """A dash is a seed or an episode. Arms stand a little apart, or they would hide each other."""
    gap = min(np.diff(list(doses)), default=1) * 0.25 / len(looks)
    for place, (arm, look) in enumerate(looks.items()):
        xs, colour = np.array(list(doses)) + gap * (place - (len(looks) - 1) / 2), look["color"]
        estimates = [mean_interval(scores[arm]) for scores in doses.values()]
        line = look if joined else look | {"ls": ""}
        axis.plot(xs, [each.mean for each in estimates], marker="o", ms=3.5, lw=1.2, **line)
        for x, scores, estimate in zip(xs, doses.values(), estimates, strict=True):
            axis.plot([x] * len(scores[arm]), scores[arm], "_", ms=6, alpha=0.6, color=colour)
            if estimate.interval:
                axis.vlines(x, *estimate.interval, lw=1, color=colour)
