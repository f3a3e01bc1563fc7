"""python -m experiments.adaptation: does a motor map adapt where fixed weights cannot?"""

from pathlib import Path

from experiments.adaptation import OUT, probes
from experiments.publishing import RUNS, Published, modes, publish, rescore, train
from metahebb.output import plots, tables
from metahebb.system.files import write_text


def main(arguments: list[str] | None = None) -> None:
    asked = modes(__doc__).parse_args(arguments)
    if asked.retrain:
        publish(train(Path(__file__).with_name("wiring.toml"), RUNS / OUT.name), OUT)
    if asked.rescore:
        rescore(OUT)
    if asked.retrain or asked.rescore:
        probes.measure()
    # By family: the usual table would average wiring with mid-life.
    write_text(OUT / "table.md", tables.to_markdown(Published(OUT).body_rows()))
    probes.write_table()
    plots.save(probes.pace_figure(), OUT / "pace.png")


if __name__ == "__main__":
    main()
