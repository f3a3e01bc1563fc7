"""Parts of a genome that evolve in turn, each with a search of its own.

A gait evolves alone, and drives the motors directly. Beside a motor map's babble or another gait,
each individual would have another start, and that drowns the differences between young gaits.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from metahebb.policy import choice, motor_map
from metahebb.rollout.plan import Plan

RULES = motor_map.RULE, choice.HOPES, choice.RULE
_WIRING = "rewire", "reverse"
_RULES_SIGMA = 0.1
# The rules are few, but show their worth only in longer lives: fewer individuals live those.
_FEWER, _LONGER = 8, 5
_ROUNDS = 4  # generations of each gait, for one of the rules
_HEAD_START = 150  # generations of each gait before the rules' first: until then, none walks


class Part(NamedTuple):
    """`plan`'s policy takes either the evolved genes alone, or the whole genome."""

    plan: Plan
    evolved: np.ndarray  # their places in the whole genome
    name: str = ""  # in a checkpoint


def parts_of(plan: Plan) -> list[Part]:
    """The whole genome; or each gait, and then the rules of the motor map and of the choice."""
    config, layout = plan.config.policy, plan.policy.layout
    everything = np.arange(layout.size)
    if not config.motor_map and config.gaits == 1:
        return [Part(plan, everything)]
    places, parts = layout.split(everything), []
    for gait in range(config.gaits):
        alone = _alone(plan, gait)
        own = [places[name].reshape(config.gaits, -1)[gait] for name in alone.policy.layout.shapes]
        parts.append(Part(alone, np.concatenate(own), f"gait-{gait}/"))
    rules = np.concatenate([places[name] for name in RULES if name in places])
    return [*parts, Part(_for_rules(plan), rules, "rules/")]


def whose_turn(generation: int, parts: int) -> int:
    gaits = max(1, parts - 1)
    place = generation % (_ROUNDS * gaits + 1)
    if generation < _HEAD_START * gaits or parts == 1:
        return generation % gaits
    return gaits if place == _ROUNDS * gaits else place % gaits


def _alone(plan: Plan, gait: int) -> Plan:
    """One gait in its own bodies. With a map, it leaves the rewired ones to the map."""
    config = plan.config
    bodies = {
        name: body
        for name, body in config.task.seen.items()
        if body.gait in (None, gait) or config.policy.gaits == 1
        if not (config.policy.motor_map and any(edit.kind in _WIRING for edit in body.edits))
    }
    policy = replace(config.policy, motor_map=False, gaits=1, goal=None)
    return replace(
        plan, config=replace(config, task=replace(config.task, bodies=bodies), policy=policy)
    )


def _for_rules(plan: Plan) -> Plan:
    task, search = plan.config.task, plan.config.search
    steps = task.episode_steps and max(
        task.episode_steps, min(_LONGER * task.episode_steps, plan.facts.training_steps)
    )
    task = replace(task, episode_steps=steps, fences=())
    population = max(4, search.population // (2 * _FEWER) * 2)
    search = replace(search, population=population, sigma=_RULES_SIGMA)
    return replace(plan, config=replace(plan.config, task=task, search=search))
