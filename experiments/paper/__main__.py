"""python -m experiments.paper: redraw the table and figures from the data in results/paper."""

import sys
from pathlib import Path

from experiments.paper import figures, replay, table, training
from experiments.publishing import RESULTS, RUNS, Published, modes, rescore
from metahebb import InputError


def main(arguments: list[str] | None = None) -> int:
    parser = modes(__doc__)
    parser.add_argument("--quick", action="store_true", help="retrain at toy size, marked so")
    parser.add_argument(
        "--out", type=Path, help="the results' folder: results/paper, or studies/paper-quick"
    )
    asked = parser.parse_args(arguments)
    folder = asked.out or (RUNS / "paper-quick" if asked.quick else RESULTS / "paper")
    try:
        if asked.retrain or asked.quick:
            training.train(folder, toy=asked.quick)
        if asked.retrain or asked.quick or asked.rescore:
            replay.replay(folder)
        for name, env in training.STUDIES.items():
            if asked.rescore:
                rescore(folder / name, env=env)
            Published(folder / name).write_table()
        figures.draw(folder)
        print(table.write(folder))
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
