"""Replay the agents of Table 1 in the stock env, for the data that the table and figures need."""

from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from experiments.paper import table
from experiments.paper.training import QUADRUPED, is_toy
from experiments.publishing import EPISODES, published_runs, write_rows
from metahebb import Probe, Run
from metahebb.parallel.workers import Workers
from metahebb.reports.figures import weight_paths
from metahebb.rollout.episodes import masked
from metahebb.scoring.evaluation import summarise
from metahebb.scoring.recording import follow, record_life
from metahebb.scoring.requests import Bodies, make_scorer
from metahebb.scoring.scorer import Scorer
from metahebb.system.files import replacing

LIVES = "lives.npz"
PLASTIC_ARMS = ("paper-rule", "plastic")
# The closing scores, by which settings were chosen, use the seeds from 0.
FIRST_SEED = 1000
FREEZES = (0, 5, 10, 20, 30, 50, 80, 150, 300)
# As shares of a life of 960 steps: 100 steps of saturation from step 300, and a lesion there.
DISTURBANCE = (300 / 960, 400 / 960)
DISTURBED = "front-right"  # the seen body in which the best paper-rule agent goes further

Runs = dict[tuple[str, int], Run]


def replay(folder: Path) -> None:
    found = published_runs(folder / "table1")
    runs = {(arm, run.config.seed): run for arm in found for run in found[arm]}
    with Workers() as pool:
        _score(folder, runs, pool)
        _record(folder, runs, pool)


def _scorer(run: Run, bodies: Bodies) -> Scorer:
    return make_scorer(run, bodies, test=True, probe=Probe(), env=QUADRUPED, rule=None)[0]


def _score(folder: Path, runs: Runs, pool: Workers) -> None:
    bodies, episodes = list(table.BODIES), 2 if is_toy(folder) else 100
    rows = [
        {"arm": arm, "seed": seed, "body": body, "episode_seed": episode["seed"]}
        | {"distance": _rounded(episode["return"]), "steps": episode["steps"]}
        for (arm, seed), run in runs.items()
        for body, scores in summarise(
            _scorer(run, bodies), bodies, episodes, FIRST_SEED, workers=pool
        )["bodies"].items()
        for episode in scores["episodes"]
    ]
    write_rows(folder / EPISODES, rows)


def _record(folder: Path, runs: Runs, pool: Workers) -> None:
    distances, arrays = table.read(folder), dict[str, Any]()
    seeds = range(FIRST_SEED, FIRST_SEED + (2 if is_toy(folder) else 10))
    for arm in PLASTIC_ARMS:
        best = runs[arm, table.ranked(distances[arm])[-1]]
        scorer = _scorer(best, table.BODIES)
        inside = _look_inside(scorer, seeds, pool) | _disturb(best, scorer.facts.steps, seeds)
        arrays |= {f"{arm}/{name}": values for name, values in inside.items()}
    arrays |= {f"pictures/{body}": _picture(scorer, body) for body in table.BODIES}
    with replacing(folder / LIVES) as file:
        np.savez_compressed(file, **arrays)


def _rounded(distance: float | None) -> float | None:
    return None if distance is None else round(distance, 1)


def _look_inside(scorer: Scorer, seeds: range, pool: Workers) -> dict[str, Any]:
    steps = scorer.facts.steps
    freezes = [*(step for step in FREEZES if step < steps), steps]
    frozen = scorer.sweep(table.SEEN, [Probe(freeze=step) for step in freezes], seeds, pool)
    weights = {b: record_life(scorer, b, seeds[0], Probe()).weights for b in table.BODIES}
    paths, shares = weight_paths(weights)
    found = {"freezes": freezes, "frozen": masked(frozen, "return"), "shares": shares}
    return found | {f"paths/{body}": path.astype(np.float32) for body, path in paths.items()}


def _disturb(run: Run, steps: int, seeds: range) -> dict[str, Any]:
    # Under the paper's protocol saturation ends every life, and leaves no recovery to see.
    kwargs = run.config.task.bodies[DISTURBED].kwargs | {"grace": steps}
    scorer = _scorer(run, {"deathless": {"split": "validation", "kwargs": kwargs}})
    first, last = (round(share * steps) for share in DISTURBANCE)
    found: dict[str, Any] = {"disturbance": (first, last)}
    for name, probe, moments in (
        ("undisturbed", Probe(), (0, 10, steps)),
        ("saturated", Probe(saturate=(first, last)), ()),
        ("lesioned", Probe(lesion=first), (first, first + 1, last)),
    ):
        found[f"{name}/rewards"] = rewards = np.zeros((len(seeds), steps), np.float32)
        for row, seed in enumerate(seeds):
            life = record_life(scorer, "deathless", seed, probe)
            rewards[row] = life.reward
            for step, layers in life.moments(*moments if row == 0 else ()).items():
                found |= {f"{name}/weights/{step}/{i}": layer for i, layer in enumerate(layers)}
    return found


def _picture(scorer: Scorer, body: str) -> np.ndarray:
    """The body as it stands at birth."""
    with closing(follow(scorer, body, FIRST_SEED, Probe(), render_mode="rgb_array")) as life:
        simulator: Any = next(life).simulator
        return np.array(simulator.env(0).render(), np.uint8)
