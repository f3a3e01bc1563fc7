"""An evolved agent: a genome with its frozen observation statistics, and its file."""

import functools
import math
import os
import secrets
import warnings
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import ArrayLike

from metahebb.config import Config
from metahebb.config.paths import moved, portable
from metahebb.config.specs import Spec, load_config
from metahebb.config.validation import plain
from metahebb.errors import InputError, RunError, unknown, users_code
from metahebb.policy.functions import Functions, pure_functions
from metahebb.policy.networks import find_rule, make_policy
from metahebb.policy.plasticity import Rule
from metahebb.rollout.lanes import Lanes
from metahebb.rollout.plan import Plan
from metahebb.runs.folder import Run
from metahebb.runs.formats import OTHER_FORMATS, open_container, save_container, settings_in
from metahebb.runs.resuming import differing
from metahebb.runs.user_files import finding_the_same, unchanged
from metahebb.spaces import Spaces
from metahebb.spaces.normalisation import Moments, Normaliser
from metahebb.system.manifest import Manifest

DEMO = Path(__file__).with_name("demo.npz")


class Agent:
    """Call `reset` at each birth and `act` at each step.

    Attributes:
        config: The settings of the run that evolved it.
        genome: What evolved, as one flat array.
        generation: How many generations it had.
        trusted: Whether the code that its config names may be run. An agent file's may not.
    """

    def __init__(
        self,
        config: Config,
        spaces: Spaces,
        genome: np.ndarray,
        moments: Moments | None,
        generation: int,
        rule: Rule | None = None,
        trusted: bool = True,
    ) -> None:
        self.config, self.spaces, self.genome, self.moments = config, spaces, genome, moments
        self.generation, self.rule, self.trusted = generation, rule, trusted
        self.policy = make_policy(config.policy, spaces, rule)
        self.normaliser = Normaliser.of(spaces, moments)
        self.files: Manifest | None = None  # the user's, if it was opened from a run folder
        self._age: int | None = None
        self._reward = np.zeros(1)

    @staticmethod
    def of(plan: Plan, genome: np.ndarray, moments: Moments | None, generation: int) -> Agent:
        rule = getattr(plan.policy, "rule", None) if plan.config.policy.rule else None
        return Agent(plan.config, plan.spaces, genome, moments, generation, rule)

    def __getstate__(self) -> dict[str, Any]:
        """With its life so far. The rule goes by value, as no import finds a user's file."""
        state = {k: v for k, v in vars(self).items() if k not in ("policy", "_lanes")}
        life = None if self._age is None else self._lanes.arrays()
        return state | {"rule": cloudpickle.dumps(self.rule), "life": life}

    def __setstate__(self, state: dict[str, Any]) -> None:
        life = state.pop("life")
        vars(self).update(state, rule=cloudpickle.loads(state["rule"]))
        self.policy = make_policy(self.config.policy, self.spaces, self.rule)
        if life is not None:
            self._lanes.restore(life)

    @functools.cached_property
    def _lanes(self) -> Lanes:
        return Lanes(self.policy, 1)

    def reset(self, seed: int | None = None) -> None:
        """Be born, with new random weights."""
        seed = secrets.randbits(32) if seed is None else int(seed) % 2**32
        self._lanes.give_birth(0, self.genome, seed)
        self._age = 0

    def act(self, observation: Any, reward: float | None = None) -> Any:
        """From a raw observation to an action for the env. The weights learn.

        A reward-modulated agent needs the reward for its last action. Others ignore it.
        """
        if self._age is None:
            raise InputError("call agent.reset() before agent.act()")
        if reward is None and self._age and self.policy.rewarded:
            raise InputError("this agent is reward-modulated: call act(observation, reward)")
        self._reward[0] = reward or 0
        inputs = self.normaliser(self.spaces.flatten(observation))
        outputs = self._lanes.step(inputs[None], self._reward)
        self._age += 1
        if math.isnan(outputs.sum()):
            raise RunError("the agent's output is NaN: so is the observation, or a weight")
        return self.spaces.decode(outputs)[0]

    def functions(self) -> Functions:
        """`init(key) -> state` and `step(state, observation) -> (state, action)`, both pure."""
        return pure_functions(self.policy, self.genome, self.normaliser)

    @property
    def weights(self) -> tuple[np.ndarray, ...]:
        """The current matrices, each (inputs, outputs). A bias is the last row.

        They are read-only copies. To change them for the rest of this life, assign all at once.
        """
        if self._age is None:
            raise InputError("the agent has no weights before agent.reset()")
        matrices = self._lanes.weights(0)
        for matrix in matrices:
            matrix.flags.writeable = False
        return matrices

    @weights.setter
    def weights(self, matrices: Sequence[ArrayLike]) -> None:
        wanted = [matrix.shape for matrix in self.weights]
        given = [np.asarray(matrix, np.float32) for matrix in matrices]
        if (shapes := [matrix.shape for matrix in given]) != wanted:
            raise InputError(f"the weights should have the shapes {wanted}, not {shapes}")
        self._lanes.set_weights(0, given)

    @property
    def genes(self) -> Mapping[str, np.ndarray]:
        """The genome by name, such as "A/0" for the first layer's A coefficients.

        These are views: what is written into one holds from the next `reset`.
        """
        return MappingProxyType(self.policy.layout.split(self.genome))

    def checking_files(self, *, own_env: bool) -> AbstractContextManager[None]:
        """A context for trying the agent's own env, which refuses files that have changed."""
        return unchanged(self.files, self.config) if self.files and own_env else nullcontext()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an agent file, for `load`."""
        path = Path(path)
        if path.suffix.lower() in {".jax", *OTHER_FORMATS}:
            raise InputError(
                f"save writes an .npz file, not {path.suffix}; "
                "`metahebb export` writes the agent for use without metahebb"
            )
        run = Run(path.parent)
        config = (
            run.as_stored(self.config) if run.exists and run.meta_file.exists() else self.config
        )
        header = {
            "config": portable(config, path.resolve().parent),
            "spaces": self.spaces.to_data(),
            "generation": self.generation,
        }
        moments = self.moments._asdict() if self.moments else {}
        save_container(path, "agent", header, {"genome": self.genome, **moments})


AgentLike = Agent | str | os.PathLike[str]


def as_agent(agent: AgentLike, env: Spec | None, rule: Rule | None) -> Agent:
    """Open it if it is a path. A custom rule is `rule`, or else the one that `env` names."""
    if isinstance(agent, Agent):
        return agent
    if not isinstance(agent, str | os.PathLike):
        raise InputError(f"an Agent or its path is needed here, not {agent!r:.40}")
    with users_code():
        rule = rule or (None if env is None else find_rule(load_config(env).policy, None))
    return load(agent, rule=rule)


def load(path: str | os.PathLike[str], *, rule: Rule | None = None) -> Agent:
    """Open a run folder or an agent file.

    A file is only data, so an agent that was evolved with a custom rule needs `rule`. A run folder
    is trusted like a script: its task and its code are those that its config.toml shows.
    """
    file, run = agent_file(path), Run(path)
    trusted = run.exists
    with open_container(file, "agent") as (header, arrays):
        config = settings_in(header, file)
        spaces, generation = Spaces.from_data(header["spaces"]), int(header["generation"])
        genome = arrays["genome"].astype(np.float32)
        moments = read_moments(arrays, spaces) if config.policy.normalise else None
        if not np.isfinite(genome).all():
            raise ValueError("its genome is not finite")
    files = None
    if trusted:
        files = Manifest.open(run.path)
        config = moved(_with_task_of(run, config), files.located)
    own_rule = config.policy.kind == "plastic" and config.policy.rule and not rule
    if own_rule and not trusted:
        raise InputError(
            f"{file} needs a custom rule, and an agent file never runs code; pass it with "
            "load(path, rule=...) or --spec, or open the run folder"
        )
    with finding_the_same(files) if files and own_rule else nullcontext(), users_code():
        rule = find_rule(config.policy, rule)
    agent = Agent(config, spaces, genome, moments, generation, rule, trusted)
    agent.files = files
    if genome.shape != (agent.policy.layout.size,):
        raise InputError(
            f"{file} has {genome.size:,} genes, but its policy and rule take "
            f"{agent.policy.layout.size:,}"
        )
    return agent


def _with_task_of(run: Run, evolved: Config) -> Config:
    """A genome means nothing under another policy, so that stays the agent's own."""
    shown = run.stored_config
    if evolved.policy.rule not in (None, shown.policy.rule) or evolved.task.seen != shown.task.seen:
        raise InputError(
            f"{run.config_file} names another rule, or other seen bodies, than its agent evolved "
            f"with; undo that, or open {run.agent_file} with --spec"
        )
    if edited := differing(plain(evolved.policy), plain(shown.policy)):
        warnings.warn(
            f"policy.{edited[0]} has been edited in {run.config_file}; the agent keeps its own",
            stacklevel=1,
        )
    return replace(evolved, task=shown.task)


def agent_file(path: str | os.PathLike[str]) -> Path:
    path = Path(path)
    if str(path) == "demo" and not path.exists():
        return DEMO
    if path.is_dir():
        if not Run(path).agent_file.is_file():
            raise InputError(f"{path} has no agent.npz: it is no run folder, or has yet to start")
        return Run(path).agent_file
    if not path.is_file():
        raise unknown("run folder or agent file", path, map(str, path.parent.glob("*")), most=0)
    return path


def read_moments(arrays: dict[str, np.ndarray], spaces: Spaces) -> Moments:
    mean, variance = (arrays[name].reshape(spaces.features) for name in ("mean", "variance"))
    if not (np.isfinite(mean + variance).all() and (variance >= 0).all()):
        raise ValueError("its observation statistics are invalid")
    return Moments(float(arrays["samples"]), mean, variance)
