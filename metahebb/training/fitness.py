"""The episodes that a population meets, and the fitness that they give each genome."""

import numpy as np

from metahebb.config import TaskConfig
from metahebb.rollout.episodes import Trial, masked
from metahebb.rollout.plan import Plan


def population_trials(plan: Plan, generation: int, size: int) -> tuple[list[Trial], int | None]:
    """The trials, and how many of them each genome has to itself: None if all meet all."""
    trials = plan.trials(generation)
    if plan.config.task.shared_seeds:
        return trials, None
    others = (plan.trials(generation, individual=each) for each in range(1, size))
    return trials + [trial for own in others for trial in own], len(trials)


def fitness_of(task: TaskConfig, scores: np.ndarray) -> np.ndarray:
    """From a row of episodes for each genome. It is NaN if one of them failed."""
    episodes = masked(scores, "fitness")
    if task.combine == "worst":
        return episodes.reshape(len(scores), -1, task.episodes).mean(2).min(1)
    return episodes.mean(1)
