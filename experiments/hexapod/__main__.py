"""python -m experiments.hexapod: how far a robot from an MJCF file walks, in each of its bodies."""

from pathlib import Path
from typing import Any

import metahebb
from experiments.publishing import RESULTS, RUNS, Published, modes, publish, rescore, write_rows
from metahebb.output import plots

OUT = RESULTS / "hexapod"
SPEC = str(Path(__file__).parents[2] / "envs/hexapod/hexapod.toml")
SETTINGS: dict[str, Any] = {"task.simulator": "mujoco"}


def main(arguments: list[str] | None = None) -> None:
    asked = modes(__doc__).parse_args(arguments)
    if asked.retrain:
        run = metahebb.Run(RUNS / OUT.name)
        run = metahebb.resume(run) if run.exists else metahebb.train(SPEC, run, **SETTINGS)
        publish({"plastic": [run]}, OUT)
    if asked.rescore:
        rescore(OUT, env=SPEC)
    found = Published(OUT)
    rows = [
        {"body": name, "split": body["split"], "distance": round(body["distance_mean"], 1)}
        for name, body in found.scores["plastic"][0].items()
    ]
    write_rows(OUT / "distances.csv", rows)
    plots.save(plots.learning_curves(found.runs), OUT / "learning.png")


if __name__ == "__main__":
    main()
