"""The part of the standard bodies that a robot with none of its own is scored on, unasked."""

from collections import Counter

from metahebb.bodies.standard import standard_bodies
from metahebb.config import Body, TaskConfig
from metahebb.config.task import WALK
from metahebb.scoring.scorer import Scorer
from metahebb.tasks.guards import simulating

# They get one step for this many of training, whose steps cost far less.
_TRAINED_STEPS = 1000


def is_bare_robot(task: TaskConfig) -> bool:
    return task.env == WALK and list(task.bodies.values()) == [Body("seen")]


def standard_share(scorer: Scorer, *, test: bool) -> tuple[dict[str, Body], int]:
    """Some of the test bodies, or else of the others; and the episodes for each."""
    task = scorer.task
    with simulating(task.timeout):
        found = standard_bodies(scorer.make, required=False)
    bodies = {name: body for name, body in found.items() if (body.split == "test") == test}
    lives = max(task.eval_episodes, _trained(scorer) // _TRAINED_STEPS // scorer.facts.steps)
    chosen = _some(bodies, lives)
    return chosen, min(task.eval_episodes, lives // max(1, len(chosen)))


def _trained(scorer: Scorer) -> int:
    """The most steps that it can have taken, which is the same for all seeds of a study's arm."""
    agent, task = scorer.agent, scorer.agent.config.task
    each = (
        agent.config.search.population * task.episodes * (task.episode_steps or scorer.facts.steps)
    )
    return agent.config.steps or agent.generation * each


def _some(bodies: dict[str, Body], count: int) -> dict[str, Body]:
    """One from each family in turn, in their own order."""
    met, turns = Counter[str | None](), {}
    for name, body in bodies.items():
        turns[name] = met[body.family]
        met[body.family] += 1
    chosen = sorted(bodies, key=turns.__getitem__)[:count]
    return {name: body for name, body in bodies.items() if name in chosen}
