"""Score the published agents in the test bodies, and probe the plastic ones."""

from collections.abc import Iterator

import numpy as np

from experiments.adaptation import Robot
from experiments.publishing import Row, published_runs, renew_rows
from metahebb import Probe
from metahebb.parallel.workers import Workers
from metahebb.scoring.recording import record_life
from metahebb.scoring.requests import make_scorer
from metahebb.scoring.scorer import Scorer

SCORES, TRANSPLANTS, PACE = "scores.csv", "transplants.csv", "pace.csv"
MID_LIFE = "mid-life"
STRETCH, BEFORE, AFTER = 25, 200, 400  # steps of a pace, and around a rewiring
_EPISODES, _TRANSPLANTED_EPISODES, _GROWN = range(3), range(2), 400


def measure(robot: Robot, pool: Workers) -> None:
    for arm, runs in published_runs(robot.out).items():
        for run in runs:
            asked = [str(robot.test_bodies), *robot.others]
            scorer, names = make_scorer(
                run.agent_file, asked, test=True, probe=Probe(), env=robot.spec, rule=None
            )
            found = {SCORES: _scores(scorer, names, pool)}
            if arm == "plastic":
                found[TRANSPLANTS] = _transplants(scorer, names, pool)
                found[PACE] = _paces(scorer, names)
            for file, rows in found.items():
                if named := [{"arm": arm, "seed": run.config.seed} | row for row in rows]:
                    renew_rows(robot.out / file, named)


def _episode(scorer: Scorer, body: str, seed: int, score: np.void) -> Row:
    """A failed episode goes nowhere."""
    return {
        "family": scorer.task.bodies[body].family or body,
        "body": body,
        "episode_seed": seed,
        "distance": 0.0 if score["failed"] else round(float(score["distance"]), 2),
        "steps": int(score["steps"]),
    }


def _scores(scorer: Scorer, names: list[str], pool: Workers) -> Iterator[Row]:
    for body, scores in zip(names, scorer.sweep(names, [Probe()], _EPISODES, pool), strict=True):
        yield from (_episode(scorer, body, seed, scores[0, seed]) for seed in _EPISODES)


def _transplants(scorer: Scorer, names: list[str], pool: Workers) -> Iterator[Row]:
    """New lives, frozen at the weights that the body itself grew, or that the intact one did."""
    lives = [
        (body, donor, seed)
        for body in names
        if scorer.task.bodies[body].family not in (None, MID_LIFE)
        for donor in (body, "intact")
        for seed in _TRANSPLANTED_EPISODES
    ]
    trials = (scorer.trial(b, seed, Probe(freeze=_GROWN, transplant=d)) for b, d, seed in lives)
    for (body, donor, seed), score in zip(lives, scorer.play(trials, None, pool), strict=True):
        yield _episode(scorer, body, seed, score) | {"grown_in": donor}


def _paces(scorer: Scorer, names: list[str]) -> Iterator[Row]:
    """Metres in each stretch around a rewiring, named by its end. After a fall, none."""
    for body in names:
        edits = scorer.task.bodies[body].edits
        if edits and edits[0].kind in ("rewire", "reverse") and (strike := edits[0].start):
            ends = np.arange(-BEFORE, AFTER + 1, STRETCH)
            for seed in _EPISODES:
                position = record_life(scorer, body, seed, Probe()).position
                metres = np.diff(position.take(strike + ends - 1, mode="clip")).round(2).tolist()
                stretches = {f"to {end}": m for end, m in zip(ends[1:], metres, strict=True)}
                yield {"body": body, "episode_seed": seed} | stretches
