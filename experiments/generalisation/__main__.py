"""python -m experiments.generalisation: finish the arms and controls, and draw the figures."""

from pathlib import Path

import metahebb
from experiments.generalisation import RESULTS
from metahebb.output import plots
from metahebb.reports.figures import bodies_by_arm
from metahebb.studies.comparison import Comparison


def main() -> None:
    found = Comparison(metahebb.study(Path(__file__).with_name("arms.toml"), RESULTS, test=True))
    plots.save(bodies_by_arm(found.by_body(), found.label), RESULTS / "bodies.png")
    plots.save(plots.learning_curves(found.runs), RESULTS / "learning.png")
    metahebb.study(Path(__file__).with_name("controls.toml"), RESULTS / "controls")


if __name__ == "__main__":
    main()
