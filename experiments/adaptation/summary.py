"""The tables and figures, from the files that `measuring` wrote."""

from collections.abc import Collection

import numpy as np
from matplotlib.figure import Figure

from experiments.adaptation import Robot
from experiments.adaptation.measuring import AFTER, BEFORE, PACE, SCORES, STRETCH, TRANSPLANTS
from experiments.publishing import Row, read_rows
from metahebb.output import plots, tables
from metahebb.studies.comparison import Reduce, cell, estimate_text
from metahebb.studies.statistics import difference_interval, worst_quarter

_ARMS = "plastic", "static", "gru"
_PHYSICAL = "shape", "strength", "world"


def by_seed(rows: list[Row], families: Collection[str], reduce: Reduce = np.mean) -> list[float]:
    """Episodes are averaged within a body, and the bodies are then reduced."""
    seeds: dict[str, dict[str, list[float]]] = {}
    for row in rows:
        if row["family"] in families:
            own = seeds.setdefault(row["seed"], {})
            own.setdefault(row["body"], []).append(float(row["distance"]))
    return [float(reduce([np.mean(each) for each in own.values()])) for own in seeds.values()]


def _arms(robot: Robot) -> dict[str, list[Row]]:
    rows = read_rows(robot.out / SCORES)
    return {arm: [row for row in rows if row["arm"] == arm] for arm in _ARMS}


def _families(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(row["family"] for row in rows))


def scores_table(robot: Robot) -> str:
    arms = _arms(robot)
    families = _families(arms["plastic"])
    groups: dict[str, tuple[Collection[str], Reduce]] = {f: ([f], np.mean) for f in families}
    if set(_PHYSICAL) <= set(families):
        groups["shape, strength and world"] = _PHYSICAL, np.mean
        groups["their worst quarter"] = _PHYSICAL, worst_quarter
    table = [["metres", *arms, "plastic − the better baseline"]]
    for name, group in groups.items():
        plastic, *baselines = found = [by_seed(rows, *group) for rows in arms.values()]
        gap = difference_interval(plastic, max(baselines, key=sum))
        table.append([name, *map(cell, found), estimate_text(gap)])
    return tables.to_markdown(table)


def transplants_table(robot: Robot) -> str:
    rows = read_rows(robot.out / TRANSPLANTS)
    own = [row for row in rows if row["grown_in"] == row["body"]]
    others = [row for row in rows if row["grown_in"] != row["body"]]
    table = [["metres, frozen", "its own weights", "the intact body's", "paired difference"]]
    for family in _families(rows):
        first, second = by_seed(own, [family]), by_seed(others, [family])
        table.append([family, cell(first), cell(second), cell(list(np.subtract(first, second)))])
    return tables.to_markdown(table)


def _paces(robot: Robot) -> np.ndarray:
    """For each seed and stretch, the mean over its lives."""
    lives: dict[str, list[list[float]]] = {}
    for row in read_rows(robot.out / PACE):
        stretches = [float(metres) for name, metres in row.items() if name.startswith("to ")]
        lives.setdefault(row["seed"], []).append(stretches)
    return np.array([np.mean(own, 0) for own in lives.values()])


def recovery_table(robot: Robot) -> str:
    hundreds = _paces(robot).reshape(-1, (BEFORE + AFTER) // 100, 100 // STRETCH).sum(2)
    strike = BEFORE // 100
    shares = 100 * hundreds[:, strike:] / hundreds[:, strike - 1, None]
    table = [["steps after a rewiring", "% of the pace in the 100 before it"]]
    table += [[f"{100 * k} to {100 * k + 100}", cell(list(s))] for k, s in enumerate(shares.T)]
    return tables.to_markdown(table)


@plots.styled
def figure(robot: Robot) -> Figure:
    """A dot for each seed in each family, beside the pace around a rewiring."""
    drawn, arms = Figure((9.5, 3.1)), _arms(robot)
    left, right = drawn.subplots(1, 2, width_ratios=(3, 2))
    families = [name for name in _families(arms["plastic"]) if name not in robot.others[1:]]
    for index, (arm, rows) in enumerate(arms.items()):
        metres = np.array([by_seed(rows, [family]) for family in families])
        places, colour = np.arange(len(families)) + 0.27 * (index - 1), f"C{index}"
        left.bar(places, metres.mean(1), 0.25, color=colour, alpha=0.45, label=arm)
        left.plot(places, metres, ".", color=colour, ms=4)
    left.set_xticks(range(len(families)), families)
    left.set_ylabel("metres in 1,000 steps")
    drawn.legend(loc="outside upper left", ncols=len(arms))

    paces, middles = _paces(robot), np.arange(-BEFORE, AFTER, STRETCH) + STRETCH / 2
    right.plot(middles, paces.T, color="C0", lw=0.6, alpha=0.45)
    right.plot(middles, paces.mean(0), color="C0", lw=2)
    right.axvline(0, color="grey", linestyle=":")
    right.set(xlabel="steps since the motors were rewired", ylabel=f"metres in {STRETCH} steps")
    return drawn
