"""python -m experiments.returns: finish each task's study, and tabulate them together."""

from pathlib import Path

import metahebb
from metahebb.output import tables
from metahebb.studies.comparison import INDEX, Comparison
from metahebb.system.files import write_text

RESULTS = Path("results/gymnasium")
TASKS = ("swimmer", "hopper", "half-cheetah", "walker2d", "ant")


def main() -> None:
    metahebb.study(Path(__file__).with_name("ant-start.toml"), f"{RESULTS}-starts")
    rows = []
    for task in TASKS:
        found = Comparison(metahebb.study(Path(__file__).with_name(f"{task}.toml"), RESULTS))
        ((env, runs),) = found.runs.items()
        for run in runs:
            body = found.scores[env][run.config.seed]["intact"]
            rows.append(
                {"env": env, "seed": run.config.seed, "env_steps": run.metrics[-1]["env_steps"]}
                | {key: round(body[key], 1) for key in ("return_mean", "return_std", "steps_mean")}
            )
    for name in (INDEX, "episodes.csv", "table.md", "table.tex"):  # these cover the last task alone
        (RESULTS / name).unlink()
    write_text(RESULTS / "returns.csv", tables.to_csv(rows))


if __name__ == "__main__":
    main()
