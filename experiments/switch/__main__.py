"""python -m experiments.switch: compare modulated and unmodulated rules on a goal that switches."""

from pathlib import Path

from experiments.publishing import RESULTS, RUNS, Published, modes, publish, rescore, train

OUT = RESULTS / "switch"
ENV = f"{Path(__file__).parents[2]}/envs/switch/switch.py:Switch"


def main(arguments: list[str] | None = None) -> None:
    asked = modes(__doc__).parse_args(arguments)
    if asked.retrain:
        publish(train(Path(__file__).with_name("arms.toml"), RUNS / OUT.name), OUT)
    if asked.rescore:
        rescore(OUT, env=ENV)
    Published(OUT).write_table()


if __name__ == "__main__":
    main()
