"""Try a task's env before relying on it: its spaces, its bodies, its seeding and its files."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import mujoco
import numpy as np

from metahebb.bodies import sample, stages
from metahebb.config import FIRST_TRAINING_SEED, FROM_PYTHON, Body, TaskConfig
from metahebb.errors import InputError
from metahebb.locomotion import Locomotion
from metahebb.normalisation import Moments
from metahebb.simulators import Simulator
from metahebb.simulators.batched import BatchedSimulator
from metahebb.simulators.general import GeneralSimulator
from metahebb.spaces import Spaces
from metahebb.surgery import Surgeon
from metahebb.tasks import EnvMaker, mujoco_model, stock_steps
from metahebb.watchdog import watchdog

_TRIAL_STEPS = 100
_SEEDS = range(FIRST_TRAINING_SEED, FIRST_TRAINING_SEED + 3)


@dataclass(frozen=True)
class Survey:
    spaces: Spaces
    steps: int  # of a scored episode
    dt: float | None  # seconds in a step
    fps: float  # steps in a second of video, if there is no dt
    repeatable: bool  # whether a seed decides an episode
    fresh: bool  # whether a used env differs from a new one
    dense: bool  # whether the reward changes from step to step
    moments: Moments  # of the features under random actions
    starts: np.ndarray  # the first observation of a few episodes
    info_keys: frozenset[str]
    models: tuple[Path, ...]  # the MJCF file, with its includes and assets


class Walk(NamedTuple):
    observations: np.ndarray
    rewards: np.ndarray

    def same(self, other: "Walk", tolerance: float = 0.0) -> bool:
        return np.array_equal(
            self.observations, other.observations, equal_nan=True
        ) and np.allclose(self.rewards, other.rewards, tolerance, tolerance, equal_nan=True)


def walk(
    simulator: Simulator,
    spaces: Spaces,
    body: Body,
    seed: int,
    steps: int = _TRIAL_STEPS,
    *,
    still: bool = False,
) -> Walk:
    """One episode in lane 0, under random actions or, with `still`, a network's zero output."""
    actions = copy.deepcopy(spaces.action)
    actions.seed(seed)
    rest, lane = spaces.decode(np.zeros((1, spaces.outputs), np.float32)), np.zeros(1, np.int32)
    body = sample(body, seed)
    changes = stages(body)
    simulator.reset(0, body, changes[0], seed, steps)
    observations, rewards = [simulator.observation[0].copy()], []
    for step in range(1, steps + 1):
        with np.errstate(all="ignore"):
            ended = simulator.step(lane, rest.copy() if still else np.array([actions.sample()]))
        watchdog.feed()
        if step <= _TRIAL_STEPS:
            observations.append(simulator.observation[0].copy())
        rewards.append(simulator.reward[0])
        if ended:
            break
        if step in changes:
            simulator.strike(0, changes[step])
    return Walk(np.array(observations), np.array(rewards))


def survey(make: EnvMaker, bodies: dict[str, Body]) -> Survey:
    """Raises InputError if the env, or one of `bodies`, cannot be used."""
    first = next(iter(make.task.seen.values()))
    with make(**sample(first, 0).kwargs) as env:
        spaces = Spaces(env.observation_space, env.action_space)
        steps = make.task.max_steps or stock_steps(env)
        dt, fps = getattr(env.unwrapped, "dt", None), env.metadata.get("render_fps") or 30
        path = getattr(env.unwrapped, "fullpath", None) if mujoco_model(env) else None
        # Box2D keeps contacts between episodes, which changes a later one only now and then.
        box2d = type(getattr(env.unwrapped, "world", None)).__module__.startswith("Box2D")
        stock = Locomotion.of(env) is not None and _is_bare(make.task, env)
        _check_bodies(make, env, spaces, bodies)
        keys = _info_keys(env, steps, make.task.fitness.partition("info.")[2])

    def walks(seeds: Iterable[int], fresh: bool) -> list[Walk]:
        simulator = GeneralSimulator(make, spaces, 1, fresh=fresh)
        try:
            return [walk(simulator, spaces, first, s, min(steps, _TRIAL_STEPS)) for s in seeds]
        finally:
            simulator.close()

    new = walks(_SEEDS, fresh=not stock)
    repeatable = stock or new[0].same(walks(_SEEDS[:1], fresh=True)[0])
    leaks = (
        repeatable and not (stock or box2d) and not all(map(Walk.same, new, walks(_SEEDS, False)))
    )
    features = np.concatenate([each.observations[:, : spaces.features] for each in new])
    features = features[np.isfinite(features).all(1)]
    return Survey(
        spaces,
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
    start: Any = env.reset(seed=_SEEDS[0])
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
    surgeon, base = Surgeon(), sample(next(iter(make.task.seen.values())), 0).kwargs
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
            surgeon.operate(own, body.edits)
            surgeon.operate(own, ())
            if own is not env:
                own.close()
        except InputError as error:
            raise InputError(f'body "{name}": {error}') from None


def _is_bare(task: TaskConfig, env: gym.Env) -> bool:
    """Whether nothing of the user's stands between the stock env and the policy."""
    while isinstance(env, gym.wrappers.TimeLimit | gym.wrappers.OrderEnforcing):
        env = env.env
    return env is env.unwrapped and task.env != FROM_PYTHON and ".py:" not in task.env.lower()


def can_batch(make: EnvMaker, spaces: Spaces) -> bool:
    """Whether the batched simulator covers this task, and agrees with the env's own `step`."""
    task = make.task
    if task.fitness.startswith("info.") or any(body.kwargs for body in task.seen.values()):
        return False
    with make() as env:
        if Locomotion.of(env) is None or not _is_bare(task, env):
            return False
    general = GeneralSimulator(make, spaces, 1, fresh=False)
    batched = BatchedSimulator(make, 1, rewarded=True)
    body = next(iter(task.seen.values()))
    expected, found = (walk(each, spaces, body, _SEEDS[0]) for each in (general, batched))
    general.close()
    batched.close()
    return expected.same(found, tolerance=1e-5)
