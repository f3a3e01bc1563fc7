"""python -m experiments.paper: redraw the table and figures from the data in results/paper."""

import argparse
import sys
from pathlib import Path

from experiments.paper import figures, replay, scoring, table, training
from experiments.paper.training import Part
from experiments.publishing import RESULTS, RUNS, Published, modes, published_runs, rescore
from metahebb import InputError
from metahebb.parallel.workers import Workers


def main(arguments: list[str] | None = None) -> int:
    parser = modes(__doc__)
    parser.add_argument("--quick", action="store_true", help="retrain at toy size, marked so")
    parser.add_argument("--arms", nargs="+", default=(), help="retrain or rescore only these")
    parser.add_argument("--seeds", nargs="+", type=int, default=(), help="or these; any will do")
    parser.add_argument("--workers", type=int, help="processes; by default one a core")
    parser.add_argument(
        "--out", type=Path, help="the results' folder: results/paper, or studies/paper-quick"
    )
    asked = parser.parse_args(arguments)
    folder = asked.out or (RUNS / "paper-quick" if asked.quick else RESULTS / "paper")
    try:
        if asked.retrain or asked.quick or asked.rescore:
            _measure(folder, asked)
        for name in set(training.STUDIES.values()):
            Published(folder / name).write_table()
        figures.draw(folder)
        print(table.write(folder))
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


def _measure(folder: Path, asked: argparse.Namespace) -> None:
    part = Part(asked.arms, asked.seeds)
    with Workers(asked.workers) as pool:
        if asked.rescore:
            for arm, runs in published_runs(folder / "table1").items():
                for run in (run for run in runs if part.has(arm, run.config.seed)):
                    scoring.score(folder, arm, run, pool)
            if not (part.arms or part.seeds):
                rescore(folder / "table1", env=training.QUADRUPED)
                rescore(folder / "ablations")
        else:
            for arm, run in training.train(folder, part, asked.workers, toy=asked.quick):
                if arm in table.ARMS:
                    scoring.score(folder, arm, run, pool)
                if arm == "paper-rule":
                    scoring.score_snapshots(folder, arm, run, pool)
        if not part.arms or set(part.arms) & set(replay.PLASTIC_ARMS):
            replay.record(folder, pool)


if __name__ == "__main__":
    raise SystemExit(main())
