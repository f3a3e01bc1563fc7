"""Replay the agents of Table 1 in the stock env, for the data that the figures need."""

from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from experiments.paper import table
from experiments.paper.scoring import FIRST_SEED, scorer_of
from experiments.paper.training import is_toy
from experiments.publishing import published_runs
from metahebb import Probe, Run
from metahebb.parallel.workers import Workers
from metahebb.reports.figures import weight_paths
from metahebb.rollout.episodes import masked
from metahebb.scoring.recording import follow, record_life
from metahebb.scoring.scorer import Scorer
from metahebb.system.files import replacing

LIVES = "lives.npz"
PLASTIC_ARMS = ("paper-rule", "plastic")
FREEZES = (0, 5, 10, 20, 30, 50, 80, 150, 300)
# As shares of a life of 960 steps: 100 steps of saturation from step 300, and a lesion there.
DISTURBANCE = (300 / 960, 400 / 960)
DISTURBED = "intact"


def record(folder: Path, pool: Workers) -> None:
    found = published_runs(folder / "table1")
    runs = {(arm, run.config.seed): run for arm in found for run in found[arm]}
    distances, arrays = table.read(folder), dict[str, Any]()
    seeds = range(FIRST_SEED, FIRST_SEED + (2 if is_toy(folder) else 10))
    for arm in PLASTIC_ARMS:
        best = runs[arm, table.ranked(distances[arm])[-1]]
        scorer = scorer_of(best, table.BODIES)
        inside = _look_inside(scorer, seeds, pool) | _disturb(best, scorer.facts.steps, seeds)
        arrays |= {f"{arm}/{name}": values for name, values in inside.items()}
    arrays |= {f"pictures/{body}": _picture(scorer, body) for body in table.BODIES}
    with replacing(folder / LIVES) as file:
        np.savez_compressed(file, **arrays)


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
    scorer = scorer_of(run, {"deathless": {"split": "validation", "kwargs": kwargs}})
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
