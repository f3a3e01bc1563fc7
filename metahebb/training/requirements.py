"""Refuse settings that the env cannot honour."""

from collections.abc import Set

from metahebb.bodies.checking import require_effect
from metahebb.bodies.schedule import extremes
from metahebb.config import Body, Config, Fence
from metahebb.config.specs import preset_bodies
from metahebb.errors import InputError, unknown
from metahebb.rollout.step import strayed
from metahebb.scoring.timing import Timings
from metahebb.simulators.gymnasium_envs import ALIVE_BONUS, POSITION
from metahebb.tasks.envs import EnvMaker
from metahebb.tasks.facts import EnvFacts


def check_settings(config: Config, facts: EnvFacts) -> None:
    _check_fitness(config, facts)
    _check_fences(config.task.fences, facts)
    _check_gaits(config)


def check_bodies(make: EnvMaker, facts: EnvFacts, tried: Set[str] = frozenset()) -> None:
    """Each edit of a new run must change something, and strike while its body lives."""
    known = preset_bodies(make.task) | tried  # trying these would add a second to each start
    for name, body in make.task.bodies.items():
        # Shortening a preset's training episodes is no mistake, even if one of its edits is lost.
        timed = body.split != "seen" and any(edit.at for edit in body.edits)
        if timed or (body.edits and name not in known):
            own = make if body.split == "seen" else make.for_scoring()
            require_effect(own, name, _longest_life(own, extremes(body)[-1], facts))


def _longest_life(make: EnvMaker, body: Body, facts: EnvFacts) -> int | None:
    """In training, if the body is seen. None if the task cuts an unseen body's life short.

    Such a task may have inherited a late edit; `config.effects` refuses one that is its own.
    """
    task, limited = make.task, "max_episode_steps" in body.kwargs
    if body.split != "seen":
        shortened = task.max_steps or "max_episode_steps" in task.kwargs
        return None if shortened and not limited else Timings(make, facts)(body).steps
    own = Timings(make, facts)(body).steps if body.kwargs else facts.training_steps
    steps = task.episode_steps or own
    return min(steps, own) if limited else steps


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


def _check_gaits(config: Config) -> None:
    """A single gait evolves in all seen bodies, so that any kind of policy can share a task."""
    if (gaits := config.policy.gaits) == 1:
        return
    named = {name: body.gait for name, body in config.task.seen.items()}
    for name, gait in named.items():
        if (gait or 0) >= gaits:
            raise InputError(f'the gait of "{name}" must be from 0 to {gaits - 1}, not {gait}')
    if None not in named.values() and (idle := set(range(gaits)) - set(named.values())):
        raise InputError(f"gait {min(idle)} has no seen body to evolve in")


def _check_fences(fences: tuple[Fence, ...], facts: EnvFacts) -> None:
    for fence in fences:
        if fence.target >= facts.spaces.size:
            raise InputError(f"a fence's target must be from 0 to {facts.spaces.size - 1}")
        if strayed(facts.starts, [(fence.target, fence.limits)]).all():
            raise InputError(
                f"episodes start outside the fence on observation {fence.target}, at "
                f"{facts.starts[0, fence.target]:.3g}; change task.fences, or set it to []"
            )
