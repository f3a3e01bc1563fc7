"""Score the agents of Table 1 in the stock env: at the end, and along the way."""

from pathlib import Path

from experiments.paper import table
from experiments.paper.training import QUADRUPED, SNAPSHOTS, is_toy
from experiments.publishing import EPISODES, renew_rows
from metahebb import Probe, Run
from metahebb.parallel.workers import Workers
from metahebb.scoring.evaluation import summarise
from metahebb.scoring.requests import Bodies, make_scorer
from metahebb.scoring.scorer import Scorer

ALONG = "along.csv"
# The closing scores, by which settings were chosen, use the seeds from 0.
FIRST_SEED = 1000
_EPISODES_ALONG = 5


def scorer_of(agent: Run | Path, bodies: Bodies) -> Scorer:
    return make_scorer(agent, bodies, test=True, probe=Probe(), env=QUADRUPED, rule=None)[0]


def score(folder: Path, arm: str, run: Run, pool: Workers) -> None:
    """Renew the run's rows of the table's episodes."""
    bodies, own = list(table.BODIES), {"arm": arm, "seed": run.config.seed}
    episodes = 2 if is_toy(folder) else table.episodes(arm)
    found = summarise(
        scorer_of(run, bodies), bodies, episodes, FIRST_SEED, workers=pool, baseline=False
    )
    rows = [
        own
        | {"body": body, "episode_seed": episode["seed"]}
        | {"distance": _rounded(episode["return"]), "steps": episode["steps"]}
        for body, scores in found["bodies"].items()
        for episode in scores["episodes"]
    ]
    renew_rows(folder / EPISODES, rows)


def score_snapshots(folder: Path, arm: str, run: Run, pool: Workers) -> None:
    """On the unseen body, which no choice may depend on. Only a run folder has the snapshots."""
    rows = []
    for file in sorted((run.path / SNAPSHOTS).glob("*.npz"), key=lambda file: int(file.stem)):
        scorer = scorer_of(file, [table.UNSEEN])
        found = summarise(
            scorer, [table.UNSEEN], _EPISODES_ALONG, FIRST_SEED, workers=pool, baseline=False
        )
        distance = _rounded(found["bodies"][table.UNSEEN]["return_mean"])
        row = {"arm": arm, "seed": run.config.seed, "generation": int(file.stem)}
        rows.append(row | {table.UNSEEN: distance})
    renew_rows(folder / ALONG, rows)


def _rounded(distance: float | None) -> float | None:
    return None if distance is None else round(distance, 1)
