"""Check a config against its env and this machine, and decide how to run it."""

import math
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import jax
import numpy as np

from metahebb.agents import agent_file, load
from metahebb.bodies import sample
from metahebb.config import FIRST_TRAINING_SEED, Config, Fence, SearchConfig
from metahebb.errors import InputError, unknown
from metahebb.lanes import block_width
from metahebb.normalisation import Moments
from metahebb.policies import Policy
from metahebb.rollout import Trial, crossed
from metahebb.setups import Setup, find_rule
from metahebb.simulators.general import ALIVE_BONUS, POSITION
from metahebb.specs import paths_in, to_toml
from metahebb.strategies import require_memory
from metahebb.survey import Survey, can_batch, survey
from metahebb.tasks import EnvMaker, simulating
from metahebb.usercode import Code, files_read, import_root, is_beside
from metahebb.validation import plain

MOST_COPIED_BYTES = 2**30
_SHORT_EPISODE, _LONG_EPISODE = 200, 1000


@dataclass(frozen=True)
class Plan:
    config: Config
    survey: Survey
    setup: Setup
    policy: Policy
    genome: np.ndarray  # where the search starts
    moments: Moments | None

    @property
    def search(self) -> SearchConfig:
        """With its sigma settled: many inputs need small genes, or the first neurons saturate."""
        search = self.config.search
        return replace(
            search, sigma=search.sigma or min(1, max(0.05, 4 / self.policy.shapes[0][0]))
        )

    def steps(self, generation: int) -> int:
        """The length of a training episode."""
        task = self.config.task
        last = task.episode_steps or self.survey.steps
        # On a long episode, most of the budget would go on individuals that stand still.
        grows = task.episode_steps is None and last > _LONG_EPISODE and self.survey.dense
        first = min(task.first_steps or (_SHORT_EPISODE if grows else last), last)
        return first + (last - first) * min(generation, task.growth) // task.growth

    def fences(self, generation: int) -> tuple[Fence, ...]:
        return tuple(f for f in self.config.task.fences if generation < (f.generations or math.inf))

    def trials(self, generation: int, episodes: int | None = None) -> list[Trial]:
        """What every individual of a generation meets."""
        trials = []
        for index, body in enumerate(self.config.task.seen.values()):
            for episode in range(episodes or self.config.task.episodes):
                entropy = [self.config.seed, generation, index, episode, 1]
                bits = int(np.random.SeedSequence(entropy).generate_state(1)[0])
                seed = FIRST_TRAINING_SEED + bits % FIRST_TRAINING_SEED
                trials.append(Trial(sample(body, seed), seed))
        return trials


def make_plan(config: Config, code: Code) -> Plan:
    """Raises InputError for anything that would stop the run later."""
    task = config.task
    to_toml(plain(config))
    with simulating(task.timeout), files_read() as read:
        make = EnvMaker(task, code.env)
        found = survey(make, task.bodies)
        _check_fitness(config, found)
        _check_fences(task.fences, found)
        setup = Setup(task, config.policy, found.spaces, code, found.fresh)
        policy = setup.make_policy()
        episodes = config.search.population * len(task.seen) * task.episodes
        require_memory(
            config.search, policy.layout.size, 32 * episodes * (found.spaces.features + 3)
        )
        if config.policy.rule:
            setup.make_lanes().rehearse()
        width = block_width(policy, episodes, task.lanes)
        setup = replace(setup, batched=can_batch(make, found.spaces), width=width)
    if task.simulator == "mjx":
        _check_device(setup)
    if not found.repeatable:
        warnings.warn(
            f"{task.env} gives different episodes for one seed, so this run cannot be repeated; "
            "draw its random numbers from self.np_random, after super().reset(seed=seed)",
            stacklevel=1,
        )
    genome, moments = _start(config, code, policy, found)
    setup = replace(setup, files=_own_files(config, found, read))
    return Plan(config, found, setup, policy, genome, moments)


def _check_device(setup: Setup) -> None:
    if not setup.batched:
        raise InputError(
            'task.simulator = "mjx" needs one of the six v5 locomotion tasks, with no wrappers, '
            "no kwargs in its seen bodies, and return or distance as its fitness"
        )
    from metahebb.simulators.device import DevicePlayer  # MJX is an extra

    DevicePlayer(setup)
    if jax.default_backend() == "cpu":
        warnings.warn("JAX has no GPU, and MJX on a CPU is much slower than MuJoCo", stacklevel=1)


def _check_fitness(config: Config, found: Survey) -> None:
    task, key = config.task, config.task.fitness.partition("info.")[2]
    if task.fitness == "distance" and POSITION not in found.info_keys:
        raise InputError(f'task.fitness = "distance" needs info["{POSITION}"] from the env')
    if key and key not in found.info_keys:
        raise unknown("key of info", key, sorted(map(str, found.info_keys)))
    # A MuJoCo task that reports no bonus, such as Swimmer, has none to leave out.
    unreported = ALIVE_BONUS not in found.info_keys and POSITION not in found.info_keys
    if task.fitness == "return" and not task.alive_bonus and unreported:
        raise InputError(f'task.alive_bonus = false needs info["{ALIVE_BONUS}"] from the env')


def _check_fences(fences: tuple[Fence, ...], found: Survey) -> None:
    for fence in fences:
        if fence.target >= found.spaces.size:
            raise InputError(f"a fence's target must be from 0 to {found.spaces.size - 1}")
        if crossed(fence, found.starts).all():
            raise InputError(
                f"episodes start outside the fence on observation {fence.target}, at "
                f"{found.starts[0, fence.target]:.3g}; change task.fences, or set it to []"
            )


def _start(
    config: Config, code: Code, policy: Policy, found: Survey
) -> tuple[np.ndarray, Moments | None]:
    if config.start is None:
        genome, spread = policy.layout.start(), config.search.spread
        random = np.random.default_rng(config.seed)
        for name, genes in policy.layout.split(genome).items():
            if spread:
                genes[...] = random.uniform(-spread, spread, genes.shape)
            elif name.startswith("kernel/"):  # around zero, no feature would be heritable
                genes[...] = random.normal(0, genes[..., 0].size ** -0.5, genes.shape)
        return genome, found.moments if config.policy.normalise else None
    agent = load(agent_file(config.start), rule=find_rule(config.policy, code.rule))
    if not agent.spaces.fits(found.spaces):
        raise InputError(f"{config.start} has {agent.spaces}, but this task has {found.spaces}")
    old, new = plain(agent.config.policy), plain(config.policy)
    same = all(old[key] == new[key] for key in ("kind", "normalise"))
    if not same or agent.policy.layout.shapes != policy.layout.shapes:
        changed = [f"policy.{key} = {value}" for key, value in old.items() if new.get(key) != value]
        raise InputError(
            f"the genome of {config.start} does not fit this policy; it has {', '.join(changed)}"
        )
    return agent.genome, agent.moments


def _own_files(config: Config, found: Survey, read: set[Path]) -> frozenset[Path]:
    named = paths_in(config)
    for path in named:
        if not path.exists():
            raise InputError(f"{path} does not exist")
    files = {path for path in named if path.is_file()}
    roots = {import_root(path) for path in files if path.suffix.lower() == ".py"}
    files |= {f for f in read if any(is_beside(f, root) for root in roots) and f.is_file()}
    if any(model in files or any(is_beside(model, r) for r in roots) for model in found.models):
        files |= {model for model in found.models if model.is_file()}
    if sum(file.stat().st_size for file in files) > MOST_COPIED_BYTES:
        raise InputError("the env's files are larger than the 1 GB that a run folder may copy")
    return frozenset(files)
