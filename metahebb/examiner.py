"""Put an agent in its stock env, under any probe, for scores, records and video."""

import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from metahebb import plasticity
from metahebb.agents import Agent, load
from metahebb.blocks import Player
from metahebb.bodies import sample, spliced
from metahebb.config import FIRST_TRAINING_SEED, Body, Probe, TaskConfig, strict
from metahebb.errors import InputError, unknown, users_code
from metahebb.lanes import Lanes
from metahebb.numerics import birth_key, pinned
from metahebb.probes import controls
from metahebb.rollout import Block, Rollout, Trial
from metahebb.setups import Setup, find_rule
from metahebb.simulators import Simulator
from metahebb.specs import Spec, anchor, load_config, read_toml
from metahebb.survey import Survey, survey
from metahebb.tasks import EnvMaker, simulating
from metahebb.usercode import Code
from metahebb.validation import plain, validate
from metahebb.workers import Workers

AgentLike = Agent | str | os.PathLike[str]
Bodies = Sequence[str | os.PathLike[str]] | Mapping[str, Any] | str
ProbeLike = Probe | Mapping[str, Any] | None


@strict
@dataclass(frozen=True)
class _BodiesFile:
    bodies: dict[str, Body]


class Examiner:
    """An agent with a task whose env has been surveyed."""

    def __init__(self, agent: Agent, setup: Setup, found: Survey) -> None:
        self.agent, self.setup, self.survey = agent, setup.for_scoring(), found
        self.task = self.setup.task

    def bodies(self, names: Sequence[str] | None, *, test: bool) -> list[str]:
        return _select(self.task, names, test)

    def trial(self, name: str, seed: int, probe: Probe) -> Trial:
        if not 0 <= seed < FIRST_TRAINING_SEED:
            raise InputError(f"the seed should be from 0 to {FIRST_TRAINING_SEED - 1}, not {seed}")
        body = sample(self.task.bodies[name], seed)
        if probe.change is not None and probe.change_at is not None:
            body = spliced(body, sample(self.task.bodies[probe.change], seed), probe.change_at)
        if not _touches_network(probe):
            return Trial(body, seed)
        policy, graft = self.agent.policy, None
        if policy.config.kind != "plastic" and (_reborn(probe) or probe.redraw):
            raise InputError(f"a {policy.config.kind} policy has no birth weights to draw")
        if probe.transplant is not None:
            graft = self._grown(probe.transplant, seed, probe)
            probe = replace(probe, freeze=0)
        elif _reborn(probe):
            kind = probe.birth or policy.config.birth.replace("evolved", "uniform")
            scale = policy.config.birth_scale if probe.birth_scale is None else probe.birth_scale
            with pinned():
                drawn = plasticity.birth_weights(kind, scale, birth_key(seed), policy.shapes)
            graft = tuple(map(np.asarray, drawn))
        return Trial(body, seed, controls(probe, policy, graft))

    def _grown(self, donor: str, seed: int, probe: Probe) -> tuple[np.ndarray, ...]:
        """The weights of `donor` at the probe's freeze, or at its death if that comes sooner."""
        growth = Probe(freeze=probe.freeze, birth=probe.birth, birth_scale=probe.birth_scale)
        block = self.block(self.trial(donor, seed, growth), probe.freeze or 1)
        with simulating(self.task.timeout):
            lanes, simulator = self._nursery
            history = [lanes.weights(0) for _ in Rollout(lanes, simulator, block)]
        if probe.average:
            return tuple(np.mean(layer, axis=0) for layer in zip(*history, strict=True))
        return history[-1]

    @functools.cached_property
    def _nursery(self) -> tuple[Lanes, Simulator]:
        setup = replace(self.setup, probed=True)
        return setup.make_lanes(), setup.make_simulator()

    def block(self, trial: Trial, steps: int) -> Block:
        return Block(self.agent.genome[None], [trial], range(1), steps, self.agent.normaliser)

    def play(self, trials: Sequence[Trial], steps: int | None, workers: Workers | None) -> Any:
        """The scores of the trials, all of which are probed or none."""
        player = Player(replace(self.setup, probed=trials[0].controls is not None), workers)
        genome, normaliser = self.agent.genome[None], self.agent.normaliser
        return player.play(genome, trials, steps or self.survey.steps, normaliser).scores

    def sweep(
        self, bodies: Sequence[str], probes: Sequence[Probe], seeds: range, workers: Workers | None
    ) -> Any:
        """The scores by body, probe and seed. The first probe sets the length of a life."""
        trials = [self.trial(b, seed, probe) for b in bodies for probe in probes for seed in seeds]
        return self.play(trials, probes[0].steps, workers).reshape(len(bodies), len(probes), -1)


def examine(
    agent: AgentLike,
    bodies: Bodies | None,
    *,
    test: bool = False,
    probe: Probe,
    env: Spec | None,
    rule: plasticity.Rule | None,
) -> tuple[Examiner, list[str]]:
    """Open an agent and check it against its env. Also returns the names of the chosen bodies."""
    given = None if env is None else load_config(env)
    if not isinstance(agent, Agent):
        with users_code():
            rule = rule or (find_rule(given.policy, None) if given else None)
        agent = load(agent, rule=rule)
    task = _task(agent, given.task if given else None)
    names, added = _requested(bodies)
    for name, body in added.items():
        if task.bodies.get(name, body) != body:
            raise InputError(f'the task already has a body "{name}"; give the new one another name')
    task = replace(task, bodies=task.bodies | added).for_scoring()
    explicit = _select(task, names, test) if names or not added else []
    chosen = list(dict.fromkeys(explicit + [n for n in _select(task, None, test) if n in added]))
    if not chosen:
        raise InputError("there is no body to score; test bodies need --test")
    others = [name for name in (probe.transplant, probe.change) if name is not None]
    used = chosen + (_select(task, others, test) if others else [])
    code = Code(env if callable(env) else None, agent.rule)
    with simulating(task.timeout):
        found = survey(EnvMaker(task, code.env), {name: task.bodies[name] for name in used})
    if not agent.spaces.fits(found.spaces):
        raise InputError(f"the agent has {agent.spaces}, but {task.env} has {found.spaces}")
    if agent.spaces.action != found.spaces.action:
        raise InputError(f"the agent acts in {agent.spaces.action}, not {found.spaces.action}")
    setup = Setup(task, agent.config.policy, agent.spaces, code, found.fresh)
    return Examiner(agent, setup, found), chosen


def as_probe(probe: ProbeLike) -> Probe:
    return validate(Probe, plain(probe or {}), "probe")


def _task(agent: Agent, given: TaskConfig | None) -> TaskConfig:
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
            added |= validate(_BodiesFile, table["task"], item).bodies
        else:
            names.append(item)
    return names, added


def _select(task: TaskConfig, names: Sequence[str] | None, test: bool) -> list[str]:
    if not names:
        return [name for name, body in task.bodies.items() if test or body.split != "test"]
    for name in names:
        if name not in task.bodies:
            raise unknown("body", name, task.bodies)
        if task.bodies[name].split == "test" and not test:
            raise InputError(f'"{name}" is a test body, which is scored only with --test')
    return list(names)


def _reborn(probe: Probe) -> bool:
    return probe.birth is not None or probe.birth_scale is not None


def _touches_network(probe: Probe) -> bool:
    return _reborn(probe) or any(
        x is not None for x in (probe.freeze, probe.lesion, probe.saturate)
    )
