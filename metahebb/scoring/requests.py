"""From the arguments of `evaluate`, `record` and `render` to a scorer and its bodies."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym

from metahebb.bodies.standard import AUTO, may_be_standard, standard_bodies
from metahebb.config import Body, Probe, TaskConfig, strict
from metahebb.config.paths import anchor
from metahebb.config.specs import Spec, load_config
from metahebb.config.tables import read_toml
from metahebb.config.validation import plain, validate
from metahebb.errors import InputError
from metahebb.policy import plasticity
from metahebb.rollout.plan import Plan
from metahebb.runs.agent import Agent, AgentLike, as_agent
from metahebb.scoring.inspection import inspect_env
from metahebb.scoring.scorer import Scorer, select_bodies
from metahebb.tasks.envs import EnvFactory, EnvMaker
from metahebb.tasks.guards import simulating

Bodies = Sequence[str | os.PathLike[str]] | Mapping[str, Any] | str
ProbeLike = Probe | Mapping[str, Any] | None


@strict
@dataclass(frozen=True)
class _BodiesFile:
    bodies: dict[str, Body]


def make_scorer(
    agent: AgentLike,
    bodies: Bodies | None,
    *,
    test: bool = False,
    probe: Probe,
    env: Spec | None,
    rule: plasticity.Rule | None,
) -> tuple[Scorer, list[str]]:
    """Open an agent and check it against its env. Also returns the names of the chosen bodies."""
    given = None if env is None else load_config(env)
    agent = as_agent(agent, env, rule)
    task = agents_task(agent, given.task if given else None)
    factory = env if callable(env) else None
    with agent.checking_files(own_env=given is None), simulating(task.timeout):
        asked = request(task, factory, bodies, test, probe)
        task = asked.task
        found = inspect_env(EnvMaker(task, factory), asked.used)
    if not agent.spaces.fits(found.spaces):
        raise InputError(f"the agent has {agent.spaces}, but {task.env} has {found.spaces}")
    if agent.spaces.action != found.spaces.action:
        raise InputError(f"the agent acts in {agent.spaces.action}, not {found.spaces.action}")
    config, facts = replace(agent.config, task=task), replace(found, spaces=agent.spaces)
    scorer = Scorer(agent, Plan(config, facts, factory, agent.rule))
    scorer.check(asked.chosen, asked.named, probe)
    return scorer, asked.chosen


class Request(NamedTuple):
    task: TaskConfig  # for scoring, with any new bodies
    chosen: list[str]
    named: set[str]  # those that were asked for, and are no default
    used: dict[str, Body]  # the chosen, and those that the probe needs


def request(
    task: TaskConfig, factory: EnvFactory | None, bodies: Bodies | None, test: bool, probe: Probe
) -> Request:
    names, added = _requested(bodies)
    for name, body in added.items():
        if task.bodies.get(name, body) != body:
            raise InputError(f'the task already has a body "{name}"; give the new one another name')
    steps = probe.steps or task.max_steps
    task = replace(task, bodies=task.bodies | added, max_steps=steps).for_scoring()
    others = [name for name in (probe.transplant, probe.change) if name is not None]
    asked, absent = {*names, *added}, {*names, *others} - set(task.bodies)
    if AUTO in absent or any(map(may_be_standard, absent)):
        standard = standard_bodies(EnvMaker(task, factory), required=AUTO in absent)
        task = replace(task, bodies=task.bodies | standard | task.bodies)
        if AUTO in absent:
            whole = [n for n in select_bodies(task, None, test) if n in standard or n == "intact"]
            names = [each for name in names for each in (whole if name == AUTO else [name])]
    explicit = select_bodies(task, names, test) if names or not added else []
    chosen = list(
        dict.fromkeys(explicit + [n for n in select_bodies(task, None, test) if n in added])
    )
    if not chosen:
        raise InputError("there is no body to score; test bodies need --test")
    used = chosen + (select_bodies(task, others, test) if others else [])
    return Request(task, chosen, asked, {name: task.bodies[name] for name in used})


def as_probe(probe: ProbeLike) -> Probe:
    return validate(Probe, plain(probe or {}), "probe")


def agents_task(agent: Agent, given: TaskConfig | None) -> TaskConfig:
    own = agent.config.task
    if given is not None:
        only_code = given == TaskConfig(env=given.env) and given.env not in gym.registry
        if not only_code or own.env in gym.registry:
            return given
        own = replace(own, env=given.env)  # the arguments and bodies stay the agent's
    elif not agent.trusted and own.env not in gym.registry:
        raise _untrusted("env")
    if not agent.trusted and own.wrappers:
        raise _untrusted("wrappers")
    return own


def _untrusted(what: str) -> InputError:
    return InputError(
        f"this agent's task needs the user's own {what}, and an agent file never runs code; "
        "pass the run's config with --spec or env=..., or open the run folder"
    )


def _requested(bodies: Bodies | None) -> tuple[list[str], dict[str, Body]]:
    """The names asked for, and the new bodies that files or a mapping declare."""
    if isinstance(bodies, Mapping):
        return [], validate(_BodiesFile, {"bodies": plain(dict(bodies))}).bodies
    names: list[str] = []
    added: dict[str, Body] = {}
    for item in map(str, [bodies] if isinstance(bodies, str | Path) else bodies or []):
        if item.lower().endswith(".toml"):
            table = read_toml(Path(item))
            table = anchor(table if set(table) == {"task"} else {"task": table}, Path(item).parent)
            declared = validate(_BodiesFile, table["task"], item).bodies
            if twice := [name for name in declared if name in added]:
                raise InputError(f'{item}: the body "{twice[0]}" is given twice')
            added |= declared
        elif item in names:
            raise InputError(f'the body "{item}" is given twice')
        else:
            names.append(item)
    return names, added
