"""Build the Gymnasium env that a task describes."""

import copy
import difflib
import functools
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
import mujoco

from metahebb.config import FROM_PYTHON, TaskConfig
from metahebb.config.specs import PRESETS
from metahebb.config.task import WALK
from metahebb.errors import InputError, unknown
from metahebb.system.extras import missing_extra
from metahebb.system.imports import imported_together, load_object, split_reference
from metahebb.system.places import working_folder, working_in
from metahebb.tasks.arguments import Drawn, construct
from metahebb.tasks.gymnax_envs import GymnaxEnv, as_gymnasium, is_gymnax, registered
from metahebb.tasks.isolation import (
    GlobalRandom,
    is_stock,
    keeping_globals,
    seed_globals,
    tidily,
    wrappers,
)
from metahebb.tasks.models import read_model, use_fast_physics
from metahebb.tasks.robots import refuse_urdf
from metahebb.tasks.walking.env import WalkEnv
from metahebb.tasks.walking.timesteps import fewest_substeps
from metahebb.tasks.working_folder import InFolder

type EnvFactory = Callable[..., gym.Env]

# The length of an episode in an env that declares none.
DEFAULT_STEPS = 1000

# HalfCheetah's own model causes the first. A user's file that registers an id runs several times.
warnings.filterwarnings("ignore", message=".*'settotalmass' is deprecated")
warnings.filterwarnings("ignore", message=".*Overriding environment")


class EnvMaker:
    """Makes a task's env any number of times. The user's files are read once."""

    def __init__(self, task: TaskConfig, factory: EnvFactory | None = None) -> None:
        self.task, self.from_file = task, ".py:" in task.env.lower()
        names = [task.env, *(each.name for each in task.wrappers)]
        self._folder = working_folder(Path(split_reference(name)[0] or "") for name in names)
        with keeping_globals(), imported_together(), working_in(self._folder):
            seed_globals(0)
            found = _factory(task.env, factory)
            self.factory = as_gymnasium(found) if is_gymnax(found) else found
            self._wrappers = [(_wrapper(each.name), each.kwargs) for each in task.wrappers]
            # A file runs each time, so a seed that it sets is the same in every process.
            if not self.from_file:
                seed_globals(0)
            self._random = GlobalRandom()
        self._models: set[str] = set()  # those that have been found valid

    def __call__(self, **kwargs: Any) -> gym.Env:
        kwargs = self.task.kwargs | self.task.training_kwargs | kwargs
        with keeping_globals(), working_in(self._folder):
            self._random.restore()  # what a constructor draws is the same in every instance
            return tidily(lambda: self._build(kwargs))

    def for_scoring(self) -> EnvMaker:
        make = copy.copy(self)
        make.task = self.task.for_scoring()
        return make

    def _build(self, kwargs: dict[str, Any]) -> gym.Env:
        if (model := str(kwargs.get("xml_file", ""))) not in self._models:
            if self.task.env in gym.registry:
                refuse_urdf(model)
            if Path(model).is_absolute() and self.task.env != WALK:
                read_model(model)
            self._models.add(model)
        try:
            env = construct(self.factory, self.task.env, **kwargs)
        except gym.error.DependencyNotInstalled as error:
            if any(word in str(error).lower() for word in ("box2d", "pygame")):
                raise missing_extra(self.task.env, "box2d") from None
            raise InputError(str(error)) from None
        except OSError as error:
            if "xml_file" in kwargs and "does not exist" in str(error):
                raise InputError(f'the xml_file "{kwargs["xml_file"]}" does not exist') from None
            raise
        if not isinstance(env, gym.Env):
            raise InputError(f"{self.task.env} gave a {type(env).__name__}, not a gymnasium.Env")
        if isinstance(env, GymnaxEnv):
            env = gym.wrappers.TimeLimit(env, env.limit)
        for (wrapper, arguments), config in zip(self._wrappers, self.task.wrappers, strict=True):
            env = construct(functools.partial(wrapper, env), config.name, **arguments)
        if self.task.physics == "fast":
            _use_fast_physics(env, self.task.substeps)
        return InFolder(env, self._folder) if self._folder else env


def _use_fast_physics(env: gym.Env, substeps: int | None) -> None:
    inner = env.unwrapped
    if not isinstance(inner, WalkEnv):
        use_fast_physics(env, substeps)
    elif substeps := substeps or fewest_substeps(inner):
        inner.model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        use_fast_physics(env, substeps)


def _factory(name: str, given: EnvFactory | None) -> EnvFactory:
    if name == FROM_PYTHON:
        if given is None:
            raise InputError(
                "the env was a Python object, which is never stored; pass it again as env=... in "
                "Python, or name its file with --spec"
            )
        return given
    refuse_urdf(name)
    if name.lower().endswith(".py"):
        raise InputError(f"say which class or factory to use, as in {name}:MyEnv")
    home, _, identifier = name.rpartition(":")
    if home == "gymnax":
        return registered(identifier)
    if home and (found := load_object(name, gym.registry)) is not None:
        return found
    if identifier not in gym.registry:
        names = [*PRESETS, *gym.registry]
        versions = [n for n in gym.registry if n.lower().startswith(f"{identifier.lower()}-v")]
        if versions or not difflib.get_close_matches(identifier.lower(), map(str.lower, names)):
            hint = f'did you mean "{max(versions)}"?' if versions else "see `metahebb list`"
            raise InputError(f'unknown preset or env "{identifier}"; {hint}')
        raise unknown("preset or env", identifier, names)
    return functools.partial(gym.make, gym.registry[identifier], disable_env_checker=True)


def _wrapper(name: str) -> Callable[..., Any]:
    if ":" in name:
        return load_object(name)
    if name not in gym.wrappers.__all__:
        raise unknown("wrapper", name, gym.wrappers.__all__)
    return getattr(gym.wrappers, name)


def time_limits(env: gym.Env) -> list[Any]:
    """The env's TimeLimit wrappers."""
    return [layer for layer in wrappers(env) if isinstance(layer, gym.wrappers.TimeLimit)]


def stock_steps(env: gym.Env) -> int:
    return min((limit._max_episode_steps for limit in time_limits(env)), default=DEFAULT_STEPS)


def is_bare(task: TaskConfig, env: gym.Env) -> bool:
    """Whether nothing of the user's stands between the stock env and the policy."""
    plain = gym.wrappers.TimeLimit | gym.wrappers.OrderEnforcing
    return is_stock(task, env) and all(isinstance(layer, plain) for layer in wrappers(env))


def own_limit(task: TaskConfig, kwargs: dict[str, Any]) -> int | None:
    """The time limit that a body's arguments or training's name, at most. It beats the task's."""
    limit = (task.training_kwargs | kwargs).get("max_episode_steps")
    limit = limit.get("high") if isinstance(limit, dict) else limit
    limit = limit.whole if isinstance(limit, Drawn) else limit
    return limit if isinstance(limit, int) and limit > 0 else None
