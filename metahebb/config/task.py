"""Settings of the task: the env, its bodies, and how training departs from scoring."""

import math
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, Self

from metahebb.config.body import Body, Range
from metahebb.config.fields import Lower, Span, about, strict
from metahebb.errors import InputError, unknown

# Training draws its seeds at or above this number, and evaluation stays below it.
FIRST_TRAINING_SEED = 2**30
# The env that a robot in MJCF gets.
WALK = "metahebb/Walk-v0"

# In degrees. A gait that is trained up to the tilt at which it falls, sooner or later falls.
_TRAINING_TILT = 30
# A robot that is given any of these runs as Ant-v5 instead.
_ANT_ARGUMENTS = frozenset(
    {
        *("contact_cost_weight", "contact_force_range", "ctrl_cost_weight", "main_body"),
        *("default_camera_config", "exclude_current_positions_from_observation"),
        *("forward_reward_weight", "healthy_reward", "healthy_z_range", "reset_noise_scale"),
        *("include_cfrc_ext_in_observation", "terminate_when_unhealthy"),
    }
)
# Beyond this many steps, training episodes grow unasked.
LONG_EPISODE = 1000


@strict
@dataclass(frozen=True)
class Fence:
    """A range for one observation. A training episode ends when it leaves the range."""

    target: Annotated[int, about("An index into the observation.", ge=0)]
    low: Annotated[float | None, about("The least value; unset, any.")] = None
    high: Annotated[float | None, about("The greatest value; unset, any.")] = None
    generations: Annotated[
        int | None, about("How many generations it stands for; unset, all.", ge=1)
    ] = None

    def __post_init__(self) -> None:
        if self.low is None and self.high is None:
            raise InputError("a fence needs a low or a high")
        Range(*self.limits)  # checks their order

    @property
    def limits(self) -> tuple[float, float]:
        low = -math.inf if self.low is None else self.low
        return low, math.inf if self.high is None else self.high


@strict
@dataclass(frozen=True)
class Wrapper:
    """A wrapper around the env."""

    name: Annotated[str, about("A class of gymnasium.wrappers, `module:Name` or `file.py:Name`.")]
    kwargs: Annotated[dict[str, Any], about("Its arguments.")] = field(default_factory=dict)


@strict
@dataclass(frozen=True)
class TaskConfig:
    """What to simulate and score."""

    env: Annotated[
        str, about("A Gymnasium id, `module:Id` or `file.py:Name`; with an `xml_file`, walking.")
    ] = ""
    kwargs: Annotated[dict[str, Any], about("Arguments to the env.")] = field(default_factory=dict)
    training_kwargs: Annotated[
        dict[str, Any], about("Arguments to the env in training only, over those.")
    ] = field(default_factory=dict)
    wrappers: Annotated[tuple[Wrapper, ...], about("Wrappers, innermost first.")] = ()
    bodies: Annotated[dict[str, Body], about("Bodies by name.")] = field(default_factory=dict)
    auto_bodies: Annotated[
        bool,
        about("Add the standard bodies that are made from the model, as `--bodies auto` does."),
    ] = False
    files: Annotated[
        tuple[str, ...], about("Files and folders for the run to copy, even private ones.")
    ] = ()
    physics: Annotated[
        Literal["exact", "fast"], Lower, about("MuJoCo physics in training. Scores are exact.")
    ] = "exact"
    substeps: Annotated[
        int | None,
        about("Timesteps into which `fast` cuts a step; unset, as the env does.", ge=1, le=1000),
    ] = None
    simulator: Annotated[
        Literal["cpu", "mujoco", "mjx"],
        Lower,
        about("`cpu` takes the kernel where it fits, `mujoco` never does, and `mjx` is for a GPU."),
    ] = "cpu"
    fitness: Annotated[
        str, about("`return`, `distance`, or `info.KEY` summed over the episode.")
    ] = "return"
    combine: Annotated[
        Literal["mean", "worst"], Lower, about("An individual's fitness, over the seen bodies.")
    ] = "mean"
    alive_bonus: Annotated[
        bool | None,
        about("Whether fitness keeps the reward for surviving; unset, not in a locomotion task."),
    ] = None
    max_steps: Annotated[
        Span | None, about("Length of a scored episode; unset, the env's limit, or else 1,000.")
    ] = None
    episode_steps: Annotated[
        Span | None, about("Length of a training episode; unset, up to that of a scored one.")
    ] = None
    first_steps: Annotated[
        Span | None, about("If set, training episodes start this long and grow to episode_steps.")
    ] = None
    growth: Annotated[int, about("Generations over which the episodes grow.", ge=1)] = 300
    episodes: Annotated[
        int, about("Training episodes for each individual and seen body.", ge=1, le=1000)
    ] = 1
    shared_seeds: Annotated[
        bool, about("Whether a generation's individuals meet the same starts, births and noise.")
    ] = True
    fences: Annotated[
        tuple[Fence, ...], about("In training, ranges that the observations must stay in.")
    ] = ()
    sensor_noise: Annotated[
        float, about("In training, the deviation of an error in each normalised input.", ge=0)
    ] = 0.0
    motor_noise: Annotated[
        float, about("In training, the deviation of an error in each output.", ge=0)
    ] = 0.0
    noise_steps: Annotated[Span, about("Steps for which each error lasts.")] = 1
    eval_episodes: Annotated[
        int, about("Scored episodes for each body, unless told otherwise.", ge=1, le=100_000)
    ] = 10
    lanes: Annotated[
        int,
        about("Most envs that a worker holds at once, if they are stock or isolated.", ge=1, le=64),
    ] = 64
    isolated: Annotated[
        bool,
        about(
            "A promise that your envs share no state and that `reset` clears all of theirs, "
            "so they are reused and stepped side by side, as Gymnasium's own are."
        ),
    ] = False
    timeout: Annotated[
        float, about("Seconds without a step after which the env counts as hung.", ge=1, le=10**6)
    ] = 120.0

    def __post_init__(self) -> None:
        if not self.env:
            if "xml_file" not in self.kwargs:
                raise InputError('"env" is missing')
            self._choose_env()
        if not self.fitness.startswith("info."):
            object.__setattr__(self, "fitness", self.fitness.lower())
            if self.fitness not in ("return", "distance"):
                raise unknown("fitness", self.fitness, ["return", "distance", "info.KEY"])
        if not self.seen:
            if "intact" in self.bodies:
                raise InputError('no body has split = "seen", so there is nothing to train on')
            object.__setattr__(self, "bodies", {"intact": Body("seen"), **self.bodies})

    def _choose_env(self) -> None:
        """For a robot that comes with none."""
        tables = [self.kwargs, self.training_kwargs, *(b.kwargs for b in self.bodies.values())]
        as_ant = any(_ANT_ARGUMENTS.intersection(table) for table in tables)
        object.__setattr__(self, "env", "Ant-v5" if as_ant else WALK)
        if as_ant:  # contact forces would add six observations for each part of the robot
            kwargs = {"include_cfrc_ext_in_observation": False} | self.kwargs
            object.__setattr__(self, "kwargs", kwargs)
        elif "max_tilt" not in self.kwargs:
            kwargs = {"max_tilt": _TRAINING_TILT} | self.training_kwargs
            object.__setattr__(self, "training_kwargs", kwargs)

    def for_scoring(self) -> Self:
        """The stock task, without anything that serves training alone."""
        stock = replace(
            self, physics="exact", fitness="return", alive_bonus=True, episode_steps=None
        )
        return replace(stock, training_kwargs={}, fences=(), sensor_noise=0.0, motor_noise=0.0)

    @property
    def info_key(self) -> str:
        """The key of `info` whose sum is the fitness; empty if the fitness is another."""
        return self.fitness.partition("info.")[2]

    @property
    def seen(self) -> dict[str, Body]:
        return {name: body for name, body in self.bodies.items() if body.split == "seen"}
