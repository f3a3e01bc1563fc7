"""python -m experiments.gymnasium: tabulate the returns of each task's agents."""

from pathlib import Path

from experiments.publishing import (
    RESULTS,
    RUNS,
    Published,
    Runs,
    modes,
    publish,
    rescore,
    train,
    write_rows,
)

OUT = RESULTS / "gymnasium"
STARTS = OUT / "starts"
TASKS = ("swimmer", "hopper", "half-cheetah", "walker2d", "ant")


def _train(name: str) -> Runs:
    return train(Path(__file__).with_name(f"{name}.toml"), RUNS / OUT.name / name)


def main(arguments: list[str] | None = None) -> None:
    asked = modes(__doc__).parse_args(arguments)
    if asked.retrain:
        publish(_train("ant-start"), STARTS)
        publish({env: runs for task in TASKS for env, runs in _train(task).items()}, OUT)
    if asked.rescore:
        rescore(STARTS)
        rescore(OUT)
    for found in map(Published, (STARTS, OUT)):
        rows = []
        for env, runs in found.runs.items():
            for run in runs:
                body = found.scores[env][run.config.seed]["intact"]
                rows.append(
                    {"env": env, "seed": run.config.seed, "env_steps": run.metrics[-1]["env_steps"]}
                    | {k: round(body[k], 1) for k in ("return_mean", "return_std", "steps_mean")}
                )
        write_rows(found.folder / "returns.csv", rows)


if __name__ == "__main__":
    main()
