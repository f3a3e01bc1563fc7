"""Refuse settings that the env cannot honour."""

from metahebb.config import Config, Fence
from metahebb.errors import InputError, unknown
from metahebb.rollout.step import strayed
from metahebb.simulators.gymnasium_envs import ALIVE_BONUS, POSITION
from metahebb.tasks.facts import EnvFacts


def check_settings(config: Config, facts: EnvFacts) -> None:
    _check_fitness(config, facts)
    _check_fences(config.task.fences, facts)


def _check_fitness(config: Config, facts: EnvFacts) -> None:
    task, key = config.task, config.task.info_key
    if task.fitness == "distance" and POSITION not in facts.info_keys:
        raise InputError(f'task.fitness = "distance" needs info["{POSITION}"] from the env')
    if key and key not in facts.info_keys:
        raise unknown("key of info", key, sorted(map(str, facts.info_keys)))
    # A MuJoCo task that reports no bonus, such as Swimmer, has none to leave out.
    unreported = ALIVE_BONUS not in facts.info_keys and POSITION not in facts.info_keys
    if task.fitness == "return" and task.alive_bonus is False and unreported:
        raise InputError(f'task.alive_bonus = false needs info["{ALIVE_BONUS}"] from the env')


def _check_fences(fences: tuple[Fence, ...], facts: EnvFacts) -> None:
    for fence in fences:
        if fence.target >= facts.spaces.size:
            raise InputError(f"a fence's target must be from 0 to {facts.spaces.size - 1}")
        if strayed(facts.starts, [(fence.target, fence.limits)]).all():
            raise InputError(
                f"episodes start outside the fence on observation {fence.target}, at "
                f"{facts.starts[0, fence.target]:.3g}; change task.fences, or set it to []"
            )
