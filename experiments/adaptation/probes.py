"""Are the plastic agents' weights fitted to their wiring, and how soon do they fit a new one?"""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

import metahebb
from experiments.adaptation import OUT
from experiments.publishing import Row, published_runs, read_rows, write_rows
from metahebb import Probe, Run
from metahebb.output import plots, tables
from metahebb.studies.comparison import cell
from metahebb.system.files import write_text

DONORS = "wiring-1", "wiring-2"
MID_LIFE = "mid-life-1", "mid-life-2"
EPISODES = 3
STRIKE, STRETCH = 500, 50  # steps


def measure() -> None:
    runs = published_runs(OUT)["plastic"]
    write_rows(OUT / "transplants.csv", [row for run in runs for row in _transplants(run)])
    write_rows(OUT / "pace.csv", [row for run in runs for row in _pace(run)])


def _transplants(run: Run) -> Iterator[Row]:
    for donor in DONORS:
        probe = Probe(freeze=400, average=True, transplant=donor)
        found = metahebb.evaluate(run.agent_file, DONORS, episodes=EPISODES, probe=probe)
        for body, scores in found["bodies"].items():
            metres = round(scores["distance_mean"], 1)
            yield {"seed": run.config.seed, "body": body, "grown_in": donor, "distance": metres}


def _pace(run: Run) -> Iterator[Row]:
    """Metres in each stretch of a life. After a fall there are none."""
    for body in MID_LIFE:
        for episode in range(EPISODES):
            position = np.append(0.0, metahebb.record(run.agent_file, body, seed=episode).position)
            steps = range(0, 2 * STRIKE + 1, STRETCH)
            metres = np.diff(position.take(steps, mode="clip")).round(2).tolist()
            life = {"seed": run.config.seed, "body": body, "episode_seed": episode}
            yield life | dict(zip(map(str, steps[1:]), metres, strict=True))


def _paces() -> dict[str, np.ndarray]:
    """For each seed, the mean over its lives."""
    lives: dict[str, list[list[float]]] = {}
    for row in read_rows(OUT / "pace.csv"):
        lives.setdefault(row["seed"], []).append([float(row[k]) for k in row if k.isdigit()])
    return {seed: np.mean(own, 0) for seed, own in lives.items()}


def write_table() -> None:
    metres: dict[bool, dict[str, list[float]]] = {True: {}, False: {}}
    for row in read_rows(OUT / "transplants.csv"):
        own = row["body"] == row["grown_in"]
        metres[own].setdefault(row["seed"], []).append(float(row["distance"]))
    own_weights, others = (np.mean(list(metres[own].values()), 1) for own in (True, False))
    paces, strike = np.array(list(_paces().values())), STRIKE // STRETCH
    share = 100 * paces[:, strike + 4 : strike + 6].sum(1) / paces[:, strike - 2 : strike].sum(1)
    found = {
        "frozen at its own weights (m)": own_weights,
        "frozen at those of another wiring (m)": others,
        "the difference, paired by seed (m)": own_weights - others,
        "pace 200 to 300 steps after rewiring, against the 100 before (%)": share,
    }
    rows = [["", "mean"], *([name, cell(list(values))] for name, values in found.items())]
    write_text(OUT / "probes.md", tables.to_markdown(rows))


@plots.styled
def pace_figure() -> Figure:
    figure = Figure((6, 2.6))
    axes = figure.subplots()
    for seed, pace in _paces().items():
        axes.plot(STRETCH * (np.arange(len(pace)) + 0.5), pace, label=f"seed {seed}")
    axes.axvline(STRIKE, color="grey", linestyle=":", label="rewired")
    axes.set(xlabel="step of the life", ylabel=f"metres in {STRETCH} steps")
    figure.legend(loc="outside right center")
    return figure
