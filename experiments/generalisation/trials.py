"""python -m experiments.generalisation.trials: run any new tuning trials, and log them all."""

from pathlib import Path

import metahebb
from metahebb import storage, tables
from metahebb.comparison import Comparison

LOG = Path("results/generalisation/trials.csv")


def main() -> None:
    rows = []
    for name in ("tuning", "long"):
        found = Comparison(metahebb.study(Path(__file__).with_name(f"{name}.toml")), test=False)
        for trial, runs in sorted(found.runs.items()):
            for index, (run, bodies) in enumerate(
                zip(runs, found.scores[trial].values(), strict=True)
            ):
                splits = {s: found.by_seed(trial, s)[index] for s in ("seen", "validation")}
                metres = splits | {body: scores["distance_mean"] for body, scores in bodies.items()}
                rows.append(
                    {"trial": trial, "steps": run.config.steps, "seed": run.config.seed}
                    | {key: round(float(value), 1) for key, value in metres.items()}
                )
    LOG.parent.mkdir(parents=True, exist_ok=True)
    storage.write_text(LOG, tables.to_csv(rows))


if __name__ == "__main__":
    main()
