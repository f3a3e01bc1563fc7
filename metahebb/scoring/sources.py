"""The task of a SPEC or of an agent, and any of its bodies as a Gymnasium env."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium as gym

from metahebb.bodies.checking import require_effect, try_edits
from metahebb.bodies.schedule import sample
from metahebb.config import Body, Config, Probe
from metahebb.config.specs import PRESETS, Spec, load_config
from metahebb.errors import InputError
from metahebb.runs.agent import Agent, load
from metahebb.scoring.body_env import BodyEnv
from metahebb.scoring.requests import agents_task, request
from metahebb.scoring.timing import read_timing
from metahebb.tasks.envs import EnvFactory, EnvMaker
from metahebb.tasks.robots import check_robot

type Source = Spec | Agent  # a run folder or an agent file stands for its agent


def make_env(
    spec_or_agent: Source,
    body: str | os.PathLike[str] | Mapping[str, Any] = "intact",
    *,
    render_mode: str | None = None,
) -> gym.Env:
    """A body as a plain Gymnasium env, as scoring has it: nothing in it serves training alone.

    Args:
        spec_or_agent: A SPEC, an Agent, a run folder or an agent file.
        body: The name of one of the task's bodies, of any split; a TOML file that declares one; or
            a new one's table, as in `{"edits": [{"kind": "gravity", "value": 2}]}`.
        render_mode: Goes to the env.
    """
    with open_source(spec_or_agent) as (config, factory):
        bodies: Any = {"given": body} if isinstance(body, Mapping) else os.fspath(body)
        if body == "intact" and "intact" not in config.task.bodies:
            bodies = {"intact": Body()}
        asked = request(config.task, factory, bodies, True, Probe())
        if len(asked.chosen) > 1:
            raise InputError(f"an env is one body, but {body} has {len(asked.chosen)}")
        make, name = EnvMaker(asked.task, factory), asked.chosen[0]
        declared = asked.task.bodies[name]
        with make(**sample(declared, 0).kwargs) as env:
            check_robot(env)
            try_edits(env, declared, gym.spaces.flatdim(env.observation_space))
            steps = read_timing(make, env, declared).steps
        require_effect(make, name, steps)
    return BodyEnv(make, declared, render_mode=render_mode)


@contextmanager
def open_source(source: Source) -> Iterator[tuple[Config, EnvFactory | None]]:
    """A run's files must not have changed, nor do so while its env is tried in this context."""
    if isinstance(source, str | os.PathLike) and str(source).lower() not in PRESETS:
        path = Path(source)
        if str(source) == "demo" or path.suffix.lower() == ".npz" or os.path.isdir(path):  # noqa: PTH112
            source = load(path)
    if isinstance(source, Agent):
        config = replace(source.config, task=agents_task(source, None))
        with source.checking_files(own_env=True):
            yield config, None
    else:
        yield load_config(source), source if callable(source) else None
