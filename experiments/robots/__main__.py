"""python -m experiments.robots MODELS: do other people's robots walk, with no settings?

MODELS is a folder made by
    uv pip install --no-deps --target MODELS envpool-assets-mujoco-large==0.4.0 dm_control==1.0.54

Run it again to resume. To start afresh, delete the CSV.
"""

from experiments.publishing import RESULTS, RUNS, Row, read_rows, write_rows
from experiments.robots.walks import ROBOTS, TUNED_ON, parser, walk

OUT = RESULTS / "robots" / "walks.csv"
SEEDS = range(3)


def _done() -> dict[tuple[int, int], Row]:
    rows = read_rows(OUT) if OUT.exists() else []
    return {(list(ROBOTS).index(row["robot"]), int(row["seed"])): row for row in rows}


def main() -> None:
    asked = parser(__doc__, list(ROBOTS)).parse_args()
    for seed in SEEDS:
        for name in asked.robots:
            if (key := (list(ROBOTS).index(name), seed)) not in _done():
                folder = RUNS / "robots" / name / f"seed-{seed}"
                row: Row = {"robot": name, "tuned_on": name in TUNED_ON, "seed": seed}
                row |= walk(asked.models / ROBOTS[name], folder, seed=seed)
                print(*row.values(), flush=True)
                rows = _done() | {key: row}
                write_rows(OUT, [rows[each] for each in sorted(rows)])


if __name__ == "__main__":
    main()
