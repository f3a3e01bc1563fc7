"""python -m experiments.generalisation: draw the tables and figures of the arms and controls."""

from pathlib import Path

from experiments.generalisation import OUT
from experiments.publishing import RUNS, Published, modes, publish, rescore, train
from metahebb.output import plots
from metahebb.reports.figures import bodies_by_arm

# Each study's result, and whether it is scored on the test bodies.
STUDIES = {"arms": (OUT, True), "controls": (OUT / "controls", False)}


def main(arguments: list[str] | None = None) -> None:
    asked = modes(__doc__).parse_args(arguments)
    for name, (out, test) in STUDIES.items():
        if asked.retrain:
            file = Path(__file__).with_name(f"{name}.toml")
            publish(train(file, RUNS / OUT.name / name, test=test), out, test=test)
        if asked.rescore:
            rescore(out, test=test)
        Published(out).write_table()
    found = Published(OUT)
    plots.save(bodies_by_arm(found.by_body(), found.label), OUT / "bodies.png")
    plots.save(plots.learning_curves(found.runs), OUT / "learning.png")


if __name__ == "__main__":
    main()
