"""Arrange the package's plots as the paper's ten figures."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import metahebb
from experiments.paper import table
from experiments.paper.replay import LIVES, PLASTIC_ARMS
from experiments.paper.scoring import ALONG
from experiments.paper.training import TOY_NOTE, is_toy
from experiments.publishing import Published, published_runs, read_rows
from metahebb.config.tables import nest
from metahebb.output import plots
from metahebb.reports.figures import (
    bodies_by_arm,
    coefficient_histograms,
    freeze_curve,
    recovery,
    weight_trajectories,
    weights_over_life,
)

CURVES = {"07-training": ("paper-rule", "paper-static"), "07-training-ours": ("plastic", "static")}
WINDOW = 15
BIRTHS = {"random at birth": "ABCD-eta", "evolved birth weights": "evolved-birth"}


def draw(folder: Path) -> None:
    for name, figure in _figures(folder):
        if is_toy(folder):
            figure.text(0.5, 0.5, TOY_NOTE, ha="center", size=16, color="red", rotation=10)
        (folder / "figures").mkdir(exist_ok=True)
        plots.save(figure, folder / "figures" / f"{name}.png")


def _figures(folder: Path) -> Iterator[tuple[str, Figure]]:
    best = table.ranked(table.read(folder)["paper-rule"])[-1]
    with np.load(folder / LIVES) as arrays:
        data = nest({name.replace("/", "."): values for name, values in arrays.items()})
    paper, arms = data["paper-rule"], {arm: data[arm] for arm in PLASTIC_ARMS}
    first, last = paper["disturbance"]
    ablations = Published(folder / "ablations")

    def against_undisturbed(probe: str) -> dict[str, np.ndarray]:
        lives = (probe, "undisturbed")
        return {f"{arm}, {life}": arms[arm][life]["rewards"] for arm in arms for life in lives}

    yield "01-weights", _weights(paper["undisturbed"])
    yield "02-bodies", _bodies(data["pictures"])
    frozen = {
        f"{arm}, {body}": scores
        for arm in arms
        for body, scores in zip(table.SEEN, arms[arm]["frozen"], strict=True)
    }
    yield "03-freezing", freeze_curve(paper["freezes"], frozen, "distance")
    yield "04-saturation", recovery(against_undisturbed("saturated"), first, last)
    yield "05-lesion", _weights(paper["lesioned"])
    yield "05-lesion-recovery", recovery(against_undisturbed("lesioned"), first, first + 1)
    yield "06-trajectories", weight_trajectories(paper["paths"], paper["shares"])
    runs = published_runs(folder / "table1")
    for (name, shown), window in zip(CURVES.items(), (1, WINDOW), strict=True):
        yield name, plots.learning_curves({arm: runs[arm] for arm in shown if arm in runs}, window)
    yield "07-unseen", _along(read_rows(folder / ALONG))
    variants = {arm: ablations.by_seed(arm, "seen") for arm in ablations.runs}
    del variants[BIRTHS["evolved birth weights"]]
    yield "08-variants", bodies_by_arm({"a dot is a seed": variants}, ablations.label)
    agent = metahebb.load(folder / "table1" / "paper-rule" / f"seed-{best}")
    yield "09-coefficients", coefficient_histograms(agent.genes)
    yield "10-birth", plots.learning_curves({k: ablations.runs[arm] for k, arm in BIRTHS.items()})


def _weights(lives: dict[str, Any]) -> Figure:
    moments = {int(step): list(layers.values()) for step, layers in lives["weights"].items()}
    return weights_over_life(moments, lives["rewards"][0])


@plots.styled
def _along(rows: list[dict[str, str]]) -> Figure:
    figure = Figure((8.5, 2.6))
    axis = figure.subplots()
    for (arm, seed), own in itertools.groupby(rows, lambda row: (row["arm"], row["seed"])):
        points = [(int(row["generation"]), float(row[table.UNSEEN] or "nan")) for row in own]
        axis.plot(*zip(*points, strict=True), ".-", label=f"{arm}, seed {seed}")
    axis.axhline(table.PAPERS_UNSEEN, color="grey", ls=":", label="the paper")
    axis.set(xlabel="generation", ylabel=f"distance, {table.UNSEEN} (unseen)")
    figure.legend(loc="outside right center")
    return figure


@plots.styled
def _bodies(pictures: dict[str, np.ndarray]) -> Figure:
    figure = Figure((8.5, 2.5))
    for axis, (body, picture) in zip(figure.subplots(1, 3), pictures.items(), strict=True):
        axis.imshow(picture)
        axis.set_title(f"{body} ({'seen' if body in table.SEEN else 'unseen'})")
        axis.set_axis_off()
    return figure
