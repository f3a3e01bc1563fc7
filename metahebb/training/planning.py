"""Check a config against its env and this machine, and decide how to run it."""

import warnings
from dataclasses import replace

import numpy as np

from metahebb.bodies.standard import standard_bodies
from metahebb.config import Config
from metahebb.config.tables import to_toml
from metahebb.config.validation import plain
from metahebb.errors import InputError
from metahebb.policy.networks import find_rule
from metahebb.policy.plasticity import Rule
from metahebb.rollout.placement import with_simulator
from metahebb.rollout.plan import Plan
from metahebb.runs.agent import agent_file, load
from metahebb.runs.user_files import dependencies
from metahebb.scoring.twins import inspect_for_training
from metahebb.spaces.normalisation import Moments, Normaliser
from metahebb.tasks.envs import EnvFactory, EnvMaker
from metahebb.tasks.guards import simulating
from metahebb.tasks.symmetry import find_symmetry
from metahebb.training.requirements import check_bodies, check_settings
from metahebb.training.senses import first_senses
from metahebb.training.strategies import require_memory
from metahebb.training.turns import RULES


def make_plan(
    config: Config,
    env: EnvFactory | None = None,
    rule: Rule | None = None,
    *,
    kernel: bool = True,
    stored: bool = False,
) -> Plan:
    """Raises InputError for anything that would stop the run later.

    A run that began without the kernel or a JAX twin must go on without it: pass `kernel=False`.
    A `stored` run keeps even those edits that do nothing.
    """
    task = config.task
    to_toml(plain(config))
    with dependencies(config) as files, simulating(task.timeout):
        make, own = EnvMaker(task, env), task.bodies
        if task.auto_bodies and not stored:  # the run stores them, so they never change under it
            bodies = own | standard_bodies(make, required=True) | own
            make.task = task = replace(task, bodies=bodies)
            config = replace(config, task=task)
        facts = inspect_for_training(make, allowed=kernel)
        if config.policy.mirror and config.policy.symmetry is None:
            found = replace(config.policy, symmetry=find_symmetry(make, facts.spaces))
            config = replace(config, policy=found)
        check_settings(config, facts)
        if not stored:
            check_bodies(make, facts, tried=task.bodies.keys() - own.keys())
        plan = Plan(config, facts, env, rule)
        policy = plan.policy
        episodes = config.search.population * len(task.seen) * task.episodes
        require_memory(
            config.search, policy.layout.size, 32 * episodes * (facts.spaces.features + 3)
        )
        if config.policy.rule:
            plan.make_lanes().trace_step()
        plan = with_simulator(plan, kernel=kernel)
        moments = policy.pooled(facts.moments) if config.policy.normalise else None
        senses = {}
        if config.policy.motor_map:
            senses = first_senses(make, facts.spaces, Normaliser.of(facts.spaces, moments))
    if not facts.repeatable:
        warnings.warn(
            f"{task.env} gives different episodes for one seed, so this run cannot be repeated; "
            "draw its random numbers from self.np_random, after super().reset(seed=seed)",
            stacklevel=1,
        )
    genome, moments = _start(plan, senses, moments)
    return replace(plan, files=files, genome=genome, moments=moments)


def _start(
    plan: Plan, senses: dict[str, np.ndarray], moments: Moments | None
) -> tuple[np.ndarray, Moments | None]:
    config, policy, facts = plan.config, plan.policy, plan.facts
    if config.start is None:
        genome, spread = policy.layout.start(), config.search.spread
        random = np.random.default_rng(config.seed)
        for name, genes in policy.layout.split(genome).items():
            if name in senses:
                genes[...] = senses[name]
            elif spread and name not in RULES:
                genes[...] = random.uniform(-spread, spread, genes.shape)
            elif name.startswith("kernel/"):  # around zero, no feature would be heritable
                genes[...] = random.normal(0, genes[..., 0].size ** -0.5, genes.shape)
        return genome, moments
    agent = load(agent_file(config.start), rule=find_rule(config.policy, plan.rule))
    if not agent.spaces.fits(facts.spaces):
        raise InputError(f"{config.start} has {agent.spaces}, but this task has {facts.spaces}")
    old, new = plain(agent.config.policy), plain(config.policy)
    same = all(old[key] == new[key] for key in ("kind", "normalise", "mirror"))
    if not same or agent.policy.layout.shapes != policy.layout.shapes:
        changed = [f"policy.{key} = {value}" for key, value in old.items() if new.get(key) != value]
        raise InputError(
            f"the genome of {config.start} does not fit this policy; it has {', '.join(changed)}"
        )
    return agent.genome, agent.moments
