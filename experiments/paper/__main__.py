"""python -m experiments.paper: redraw the table and figures from the data in results/paper."""

import argparse
import sys
from pathlib import Path

from experiments.paper import figures, replay, table, training
from metahebb import InputError

RESULTS = Path("results/paper")


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--rescore", action="store_true", help="replay the agents first, for new data")
    mode("--retrain", action="store_true", help="evolve them first; run it again to resume")
    mode("--quick", action="store_true", help="do it all at toy size, and mark the output so")
    parser.add_argument(
        "--out",
        type=Path,
        help="the folder to use; studies/paper for --retrain, studies/paper-quick for --quick",
    )
    asked = parser.parse_args(arguments)
    own = "studies/paper-quick" if asked.quick else "studies/paper" if asked.retrain else RESULTS
    folder = asked.out or Path(own)
    try:
        if asked.retrain or asked.quick:
            training.train(folder, toy=asked.quick)
        if asked.retrain or asked.quick or asked.rescore:
            replay.replay(folder)
        figures.draw(folder)
        print(table.write(folder))
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
