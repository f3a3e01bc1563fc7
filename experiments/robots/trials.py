"""python -m experiments.robots.trials MODELS --robots NAME ... --settings KEY=VALUE ...

Try other settings than a robot's defaults, and add a row to the CSV. Each row lists the settings
that the campaign varied, so it can be run again whatever the defaults have become.
"""

import json

import metahebb
from experiments.publishing import RESULTS, RUNS, Row, read_rows, write_rows
from experiments.robots.walks import ROBOTS, TUNED_ON, parser, walk
from metahebb.config.tables import flatten
from metahebb.config.validation import plain

OUT = RESULTS / "robots" / "trials.csv"
FIRST_SEED = 10  # the results keep to those below it
VARIED = (
    *("task.first_steps", "task.episode_steps", "task.growth", "task.sensor_noise"),
    *(
        "task.motor_noise",
        "task.noise_steps",
        "policy.clock",
        "search.population",
        "search.sigma",
        "task.training_kwargs.max_tilt",
    ),
)


def main() -> None:
    flags = parser(__doc__, list(TUNED_ON))
    flags.add_argument("--seed", type=int, default=FIRST_SEED)
    flags.add_argument("--settings", nargs="+", default=[], metavar="KEY=VALUE")
    asked = flags.parse_args()
    given = {key: json.loads(value) for key, value in (s.split("=") for s in asked.settings)}
    brief = {"score_every": 0, "task.eval_episodes": 10}
    for name in asked.robots:
        folder = RUNS / "robots" / "trials" / name
        found = walk(asked.models / ROBOTS[name], folder, seed=asked.seed, **brief, **given)
        used = flatten(plain(metahebb.Run(folder).config))
        settings = {key: used[key] for key in VARIED if used.get(key)} | given
        words = " ".join(f"{key}={json.dumps(value)}" for key, value in settings.items())
        row: Row = {"robot": name, "seed": asked.seed, "settings": words} | found
        print(name, *found.values(), flush=True)
        write_rows(OUT, [*(read_rows(OUT) if OUT.exists() else []), row])


if __name__ == "__main__":
    main()
