"""Try a task's env before relying on it: its spaces, its bodies, its seeding and its files.

No two envs are open at once here, unless they are said to be isolated.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import gymnasium as gym
import mujoco
import numpy as np

from metahebb.bodies.checking import try_edits
from metahebb.bodies.schedule import sample
from metahebb.bodies.wiring import Motors, motors_of
from metahebb.config import Body
from metahebb.errors import InputError
from metahebb.scoring.repeatability import Trials
from metahebb.scoring.timing import Timing, read_timing
from metahebb.simulators.gymnasium_envs import checked_reset, checked_step
from metahebb.simulators.trials import TRIAL_SEEDS
from metahebb.spaces import Spaces
from metahebb.spaces.normalisation import Moments
from metahebb.system.watchdog import watchdog
from metahebb.tasks.envs import EnvMaker, is_bare
from metahebb.tasks.facts import MOST_LANES, EnvFacts
from metahebb.tasks.isolation import is_stock, remembers
from metahebb.tasks.locomotion import terms_of
from metahebb.tasks.models import mujoco_model
from metahebb.tasks.robots import check_robot


class _Look(NamedTuple):
    """What the first seen body's env shows."""

    spaces: Spaces
    timing: Timing
    fps: float
    info_keys: frozenset[str]
    models: tuple[Path, ...]
    stock: bool
    remembers: bool
    bare_locomotion: bool
    motors: Motors


def inspect_env(make: EnvMaker, bodies: dict[str, Body]) -> EnvFacts:
    """Raises InputError if the env, or one of `bodies`, cannot be used."""
    task = make.task
    seen = {name: body for name, body in bodies.items() if body.split == "seen"}
    scored = trained = _look(make, seen if task.training_kwargs else bodies)
    if task.training_kwargs:
        scored = _look(make.for_scoring(), bodies)
        _require_fit(scored.spaces, trained.spaces, "with task.training_kwargs, the env")
    spaces, isolated = trained.spaces, task.isolated or trained.stock
    trials = Trials(make, spaces, trained.timing.steps)
    new = trials.alone(TRIAL_SEEDS, fresh=not trained.bare_locomotion)
    repeatable = trained.bare_locomotion or trials.repeats(new[0], whole=not isolated)
    if not trained.stock:
        if not repeatable:
            trials.require_no_history()
        elif task.isolated:
            trials.require_isolation(new)
    features = np.concatenate([each.observations[:, : spaces.features] for each in new])
    features = features[np.isfinite(features).all(1)]
    return EnvFacts(
        spaces=spaces,
        steps=scored.timing.steps,
        training_steps=trained.timing.steps,
        dt=scored.timing.dt,
        fps=scored.fps,
        repeatable=repeatable,
        fresh=trained.remembers if trained.stock else not isolated,
        dense=any(len(set(each.rewards)) > len(each.rewards) / 2 for each in new),
        moments=Moments.of(features if len(features) else np.zeros((1, spaces.features))),
        starts=np.array([each.observations[0] for each in new]),
        info_keys=trained.info_keys,
        models=tuple(dict.fromkeys(scored.models + trained.models)),
        motors=trained.motors,
        most_lanes=MOST_LANES if isolated else 1,
    )


def _look(make: EnvMaker, bodies: dict[str, Body]) -> _Look:
    """Also checks the bodies. The timing has the longest episode of those that are seen."""
    first = next(iter(make.task.seen.values()))
    alike = {name: body for name, body in bodies.items() if body.kwargs == first.kwargs}
    look = _look_at_first(make, first, alike)
    lengths = [look.timing.steps]
    for name, body in bodies.items():
        if name not in alike:
            steps = _check_other(make, look.spaces, name, body)
            lengths += [steps] if body.split == "seen" else []
    return look._replace(timing=look.timing._replace(steps=max(lengths)))


def _look_at_first(make: EnvMaker, first: Body, alike: dict[str, Body]) -> _Look:
    with closing(make(**sample(first, 0).kwargs)) as env:
        check_robot(env)
        spaces = Spaces(env.observation_space, env.action_space)
        timing = read_timing(make, env, first)
        for name, body in alike.items():
            with _blaming(name):
                try_edits(env, body, spaces.size)
        path = getattr(env.unwrapped, "fullpath", None) if mujoco_model(env) else None
        return _Look(
            spaces,
            timing,
            env.metadata.get("render_fps") or 30,
            _info_keys(env, timing.steps, make.task.info_key),
            tuple(Path(f).resolve() for f in mujoco.mju_getXMLDependencies(path)) if path else (),
            is_stock(make.task, env),
            remembers(env),
            is_bare(make.task, env) and terms_of(env) is not None,
            motors_of(env),
        )


def _check_other(make: EnvMaker, spaces: Spaces, name: str, body: Body) -> int:
    """Check a body that has an env of its own. Returns the length of its episodes."""
    with _blaming(name), closing(make(**sample(body, 0).kwargs)) as env:
        check_robot(env)
        _require_fit(spaces, Spaces(env.observation_space, env.action_space), "it")
        try_edits(env, body, spaces.size)
        return read_timing(make, env, body).steps


@contextmanager
def _blaming(body: str) -> Iterator[None]:
    watchdog.feed()
    try:
        yield
    except InputError as error:
        raise InputError(f'body "{body}": {error}') from None


def _require_fit(task: Spaces, other: Spaces, who: str) -> None:
    if not task.fits(other):
        raise InputError(f"{who} has {other}, but the task has {task}")
    if other.action != task.action:
        raise InputError(f"{who} acts in {other.action}, but the task in {task.action}")


def _info_keys(env: gym.Env, steps: int, wanted: str) -> frozenset[str]:
    checked_reset(env, TRIAL_SEEDS[0])
    env.action_space.seed(0)
    keys: set[str] = set()
    for step in range(steps):
        *_, terminated, truncated, info = checked_step(env.step(env.action_space.sample()))
        watchdog.feed()
        keys.update(info)
        # A key that fitness needs may come only at the end.
        if terminated or truncated or (step >= 10 and (not wanted or wanted in keys)):
            break
    return frozenset(keys)
