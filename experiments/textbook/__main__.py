"""python -m experiments.textbook [--out DIR]: print each result, and draw them on one sheet."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from experiments.publishing import RESULTS
from experiments.textbook import errors, memories, unsupervised
from experiments.textbook.common import Result
from metahebb.output import plots
from metahebb.system.files import write_text

EXPERIMENTS = [
    memories.and_gate,
    memories.letters,
    unsupervised.growth,
    unsupervised.stars,
    memories.hopfield,
    errors.perceptron_and_delta,
    errors.two_layers,
    errors.iterative_learning,
    unsupervised.rediscover_oja,
]


@plots.styled
def sheet(results: list[Result]) -> Figure:
    figure = Figure((11, 9))
    for axis, result in zip(figure.subplots(3, 3).flat, results, strict=True):
        result.draw(axis)
        axis.set_title(result.title)
        if axis.get_yscale() == "log":  # the style has no mathtext, which powers of ten need
            axis.yaxis.set_major_formatter("{x:g}")
            axis.minorticks_off()
        if axis.get_legend_handles_labels()[0]:
            axis.legend(frameon=True, edgecolor="none", framealpha=0.9)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=RESULTS / "textbook", metavar="DIR")
    out = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)
    results, lines = [experiment() for experiment in EXPERIMENTS], []
    for result in results:
        lines.append(result.title)
        for name, values in result.found.items():
            lines.append(f"  {name}: {', '.join(f'{v:.3g}' for v in np.ravel(values))}")
    print("\n".join(lines))
    write_text(out / "results.txt", "\n".join([*lines, ""]))
    plots.save(sheet(results), out / "sheet.png")


if __name__ == "__main__":
    main()
