"""python -m experiments.generalisation.probes: what do the plastic agents owe to plasticity?"""

from dataclasses import replace
from typing import Any

import numpy as np

import metahebb
from experiments.generalisation import OUT
from experiments.publishing import published_runs, write_rows
from metahebb import Probe, Run
from metahebb.output import tables
from metahebb.parallel.workers import Workers
from metahebb.rollout.episodes import masked
from metahebb.scoring.requests import make_scorer
from metahebb.scoring.scorer import Scorer
from metahebb.studies.comparison import cell
from metahebb.system.files import write_text

EPISODES = 3
LONG_LIFE = 10_000
FROZEN = Probe(freeze=300, average=True)


def probe_run(run: Run, workers: Workers) -> list[dict[str, Any]]:
    """One row a body, in metres for each 1,000 steps that the life could have lasted."""
    whole, bodies = make_scorer(run, None, probe=Probe(), env=None, rule=None)
    stripped = metahebb.load(run)
    for name, genes in stripped.genes.items():
        if name[0] in "ABC":
            genes[...] = 0
    without_abc = Scorer(stripped, whole.plan)

    def metres(scorer: Scorer, probes: dict[str, Probe], episodes: int = EPISODES) -> Any:
        trials = [scorer.trial(b, seed, probes[b]) for b in bodies for seed in range(episodes)]
        steps = probes[bodies[0]].steps or whole.facts.steps
        scores = scorer.play(trials, steps, workers).reshape(len(bodies), -1)
        return (np.nanmean(masked(scores, "distance"), 1) * 1000 / steps).round(1)

    def everywhere(probe: Probe) -> dict[str, Probe]:
        return dict.fromkeys(bodies, probe)

    columns = {
        "plastic": metres(whole, everywhere(Probe())),
        "without ABC": metres(without_abc, everywhere(Probe())),
        "own weights": metres(whole, {b: replace(FROZEN, transplant=b) for b in bodies}),
        "intact's weights": metres(whole, everywhere(replace(FROZEN, transplant="intact"))),
        "long life": metres(whole, everywhere(Probe(steps=LONG_LIFE)), 1),
    }
    return [
        {"seed": run.config.seed, "body": body, "split": whole.task.bodies[body].split}
        | {name: float(values[row]) for name, values in columns.items()}
        for row, body in enumerate(bodies)
    ]


def summary(rows: list[dict[str, Any]]) -> list[list[str]]:
    """Means and 95% intervals over seeds. Differences are paired within a seed."""
    seeds = sorted({row["seed"] for row in rows})

    def by_seed(name: str, split: str) -> np.ndarray:
        chosen = [row for row in rows if row["split"] == split]
        return np.array([np.mean([r[name] for r in chosen if r["seed"] == s]) for s in seeds])

    splits = "seen", "validation"
    found = {name: [by_seed(name, split) for split in splits] for name in list(rows[0])[3:]}
    for a, b in (
        ("plastic", "without ABC"),
        ("plastic", "own weights"),
        ("own weights", "intact's weights"),
    ):
        found[f"{a} − {b}"] = list(np.subtract(found[a], found[b]))
    return [
        ["", *splits],
        *([name, *(cell(list(v)) for v in both)] for name, both in found.items()),
    ]


def main() -> None:
    with Workers() as workers:
        runs = published_runs(OUT)["plastic"]
        rows = [row for run in runs for row in probe_run(run, workers)]
    write_rows(OUT / "probes.csv", rows)
    write_text(OUT / "probes.md", tables.to_markdown(summary(rows)))


if __name__ == "__main__":
    main()
