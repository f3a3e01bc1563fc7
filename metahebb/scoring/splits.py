"""Whether a scored body is one that the agent was trained on."""

import math
from pathlib import Path

import gymnasium as gym

from metahebb.bodies.schedule import strikes_within
from metahebb.config import Body, TaskConfig


def shown_split(trained: TaskConfig, scored: TaskConfig, name: str) -> str:
    """A body's split. One that is declared as seen, but that training never met, is validation."""
    body = scored.bodies[name]
    if body.split != "seen":
        return body.split
    steps = trained.episode_steps or math.inf
    met = [_identity(trained, b) for b in trained.seen.values() if strikes_within(b, steps)]
    # The user's own code may be named in several ways: by file, by module or as an object.
    other_env = trained.env != scored.env and all(t.env in gym.registry for t in (trained, scored))
    return "seen" if _identity(scored, body) in met and not other_env else "validation"


def _identity(task: TaskConfig, body: Body) -> object:
    """A run can be moved, so a file counts by its name."""
    kwargs = {
        key: Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value
        for key, value in (task.kwargs | body.kwargs).items()
    }
    wrappers = [(each.name.rpartition(":")[2], list(each.kwargs)) for each in task.wrappers]
    return body.edits, kwargs, wrappers
