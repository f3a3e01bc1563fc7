"""Try a task's env before relying on it: its spaces, its bodies, its seeding and its files."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np

from metahebb.bodies.editing import BodyEditor
from metahebb.bodies.schedule import sample
from metahebb.config import Body
from metahebb.errors import InputError
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.simulators.trials import TRIAL_SEEDS, TRIAL_STEPS, Trace, trial_episode
from metahebb.spaces import Spaces
from metahebb.spaces.normalisation import Moments
from metahebb.system.watchdog import watchdog
from metahebb.tasks.envs import EnvMaker, is_bare, stock_steps
from metahebb.tasks.facts import EnvFacts
from metahebb.tasks.locomotion import Locomotion
from metahebb.tasks.models import mujoco_model


def inspect_env(make: EnvMaker, bodies: dict[str, Body]) -> EnvFacts:
    """Raises InputError if the env, or one of `bodies`, cannot be used."""
    first = next(iter(make.task.seen.values()))
    with make(**sample(first, 0).kwargs) as env:
        spaces = Spaces(env.observation_space, env.action_space)
        steps = make.task.max_steps or stock_steps(env)
        dt, fps = getattr(env.unwrapped, "dt", None), env.metadata.get("render_fps") or 30
        path = getattr(env.unwrapped, "fullpath", None) if mujoco_model(env) else None
        # Box2D keeps contacts between episodes, which changes a later one only now and then.
        box2d = type(getattr(env.unwrapped, "world", None)).__module__.startswith("Box2D")
        stock = Locomotion.of(env) is not None and is_bare(make.task, env)
        _check_bodies(make, env, spaces, bodies)
        keys = _info_keys(env, steps, make.task.info_key)

    def traces(seeds: Iterable[int], fresh: bool) -> list[Trace]:
        simulator = GymnasiumSimulator(make, spaces, 1, fresh=fresh)
        try:
            return [
                trial_episode(simulator, spaces, first, s, min(steps, TRIAL_STEPS)) for s in seeds
            ]
        finally:
            simulator.close()

    new = traces(TRIAL_SEEDS, fresh=not stock)
    repeatable = stock or new[0].same(traces(TRIAL_SEEDS[:1], fresh=True)[0])
    leaks = (
        repeatable
        and not (stock or box2d)
        and not all(map(Trace.same, new, traces(TRIAL_SEEDS, False), strict=False))
    )
    features = np.concatenate([each.observations[:, : spaces.features] for each in new])
    features = features[np.isfinite(features).all(1)]
    return EnvFacts(
        spaces,
        steps,
        steps,
        float(dt) if isinstance(dt, int | float) else None,
        fps,
        repeatable,
        box2d or leaks,
        any(len(set(each.rewards)) > len(each.rewards) / 2 for each in new),
        Moments.of(features if len(features) else np.zeros((1, spaces.features))),
        np.array([each.observations[0] for each in new]),
        keys,
        tuple(Path(f).resolve() for f in mujoco.mju_getXMLDependencies(path)) if path else (),
    )


def _info_keys(env: gym.Env, steps: int, wanted: str) -> frozenset[str]:
    """Step the env directly, so that a departure from Gymnasium's interface gets a clear error."""
    start: Any = env.reset(seed=TRIAL_SEEDS[0])
    if not (isinstance(start, tuple) and len(start) == 2 and isinstance(start[1], dict)):
        raise InputError("the env's reset must return (observation, info)")
    env.action_space.seed(0)
    keys: set[str] = set()
    for step in range(steps):
        result: Any = env.step(env.action_space.sample())
        if not (isinstance(result, tuple) and len(result) == 5):
            raise InputError(
                "the env's step must return (observation, reward, terminated, truncated, info)"
            )
        watchdog.feed()
        keys.update(result[4])
        # A key that fitness needs may come only at the end.
        if result[2] or result[3] or (step >= 10 and (not wanted or wanted in keys)):
            break
    return frozenset(keys)


def _check_bodies(make: EnvMaker, env: gym.Env, spaces: Spaces, bodies: dict[str, Body]) -> None:
    editor, base = BodyEditor(), sample(next(iter(make.task.seen.values())), 0).kwargs
    for name, declared in bodies.items():
        watchdog.feed()
        try:
            body = sample(declared, 0)
            own = env if body.kwargs == base else make(**body.kwargs)
            theirs = Spaces(own.observation_space, own.action_space)
            if not spaces.fits(theirs):
                raise InputError(f"it has {theirs}, but the task has {spaces}")
            if theirs.action != spaces.action:
                raise InputError(f"its actions are {theirs.action}, but the task's {spaces.action}")
            for edit in body.edits:
                if edit.kind == "blind" and edit.target not in range(spaces.size):
                    raise InputError(f"a blind edit's target must be from 0 to {spaces.size - 1}")
            editor.apply(own, body.edits)
            editor.apply(own, ())
            if own is not env:
                own.close()
        except InputError as error:
            raise InputError(f'body "{name}": {error}') from None
