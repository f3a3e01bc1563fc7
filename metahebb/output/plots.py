"""The style of every figure, and the learning curves."""

import functools
import itertools
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import EngFormatter
from matplotlib.typing import LegendLocType

from metahebb.config import Config
from metahebb.errors import printable
from metahebb.runs.folder import Row
from metahebb.system.files import replacing

# Okabe and Ito's palette, less its yellow, which is faint on white.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
DIVERGING = "RdBu_r"
_COLUMNS = 4  # of a legend
STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "savefig.dpi": 130,
    "text.parse_math": False,  # a $ in a user's name is text
}


class Trained(Protocol):
    """What a learning curve needs of a run."""

    @property
    def config(self) -> Config: ...
    @property
    def metrics(self) -> list[Row]: ...


def styled[**P](draw: Callable[P, Figure]) -> Callable[P, Figure]:
    @functools.wraps(draw)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> Figure:
        with mpl.rc_context(STYLE):
            return draw(*args, **kwargs)

    return wrapper


def save(figure: Figure, path: Path) -> None:
    with mpl.rc_context(STYLE), warnings.catch_warnings(), replacing(path) as file:
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        figure.savefig(file, format=path.suffix[1:])


def line_styles(names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """A colour for each name, with dashes once the colours run out."""
    looks = itertools.cycle(itertools.product(["-", "--", ":", "-."], COLOURS))
    return {
        name: {"ls": ls, "color": colour} for name, (ls, colour) in zip(names, looks, strict=False)
    }


def add_legend(figure: Figure, looks: Mapping[str, dict[str, Any]]) -> None:
    lines = [mpl.lines.Line2D([], [], **look) for look in looks.values()]
    place: LegendLocType = "outside upper center" if figure.get_layout_engine() else "upper center"
    figure.legend(lines, list(map(printable, looks)), loc=place, ncols=min(len(looks), _COLUMNS))


@styled
def learning_curves(groups: Mapping[str, Trained | Sequence[Trained]], window: int = 1) -> Figure:
    """Fitness, and the agent's own score, against steps and time. A group shares a colour.

    Each point is the mean of the `window` values around it.
    """
    grouped = {
        name: runs if isinstance(runs, Sequence) else [runs] for name, runs in groups.items()
    }
    curves = [(name, _comparable(run.metrics)) for name, runs in grouped.items() for run in runs]
    fitness = {run.config.task.fitness for runs in grouped.values() for run in runs}
    by_distance = fitness == {"distance"}
    unit = "distance, m" if by_distance else ", ".join(sorted(fitness))
    panels = {"fitness_mean": f"population's mean fitness\n({unit})"}
    score = "agent_distance" if by_distance else "agent_return"
    if any(row[score] is not None for _, rows in curves for row in rows):
        panels[score] = (
            f"agent on seen bodies, stock env\n({'distance, m' if by_distance else 'return'})"
        )
    # Every run ends by drawing this, and to solve for a layout would draw it all twice more.
    legend = 0.2 + 0.2 * math.ceil(len(grouped) / _COLUMNS)
    height = legend + 2.6 * len(panels)
    figure = Figure((8.5, height), layout="none")  # type: ignore[arg-type]  # its stub lacks "none"
    margins = {"left": 0.115, "right": 0.975, "bottom": 0.5 / height, "top": 1 - legend / height}
    grid = figure.add_gridspec(len(panels), 2, wspace=0.06, hspace=0.1, **margins)
    axes = grid.subplots(squeeze=False, sharex="col", sharey="row")
    looks = line_styles(list(grouped))
    for (by_steps, by_time), (column, label) in zip(axes, panels.items(), strict=True):
        for name, rows in curves:
            known = [row for row in rows if row[column] is not None]
            values = _smoothed([float(row[column]) for row in known], window)
            look = looks[name] | {"lw": 1.1, "marker": "." if len(known) < 40 else None}
            by_steps.plot([row["env_steps"] for row in known], values, **look)
            by_time.plot([row["seconds"] / 60 for row in known], values, **look)
        by_steps.set_ylabel(label)
    axes[-1, 0].xaxis.set_major_formatter(EngFormatter(sep=""))
    axes[-1, 0].set_xlabel("environment steps")
    axes[-1, 1].set_xlabel("wall time (minutes)")
    add_legend(figure, looks)
    return figure


def _comparable(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Without the fitness of the generations that evolve rules, whose longer lives earn more."""
    lengths = [row.get("episode_steps") or 0 for row in rows]
    longer = (now > then for now, then in itertools.pairwise(lengths))
    marked = itertools.zip_longest(rows, longer)
    return [row | {"fitness_mean": None} if skipped else row for row, skipped in marked]


def _smoothed(values: list[float], window: int) -> np.ndarray:
    """Each end is mirrored."""
    if not values:
        return np.zeros(0)
    padded = np.pad(values, (window // 2, (window - 1) // 2), "symmetric")
    return np.convolve(padded, np.ones(window), "valid") / window
