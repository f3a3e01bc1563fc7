"""Every setting, with its default, range and meaning. Flags and the reference derive from here."""

import math
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, with_config

from metahebb.errors import InputError, unknown

TERMS = "ABCDEOT"
# Training draws its seeds at or above this number, and evaluation stays below it.
FIRST_TRAINING_SEED = 2**30
MOST_STEPS = 10**7
BUDGETS = ("generations", "steps", "seconds")
DEFAULT_BUDGET = {"generations": 300, "steps": 3_500_000}
# Stands in a config for an env or rule that was given as a Python object.
FROM_PYTHON = "<python>"

strict = with_config(ConfigDict(extra="forbid", allow_inf_nan=False))
Lower = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Upper = BeforeValidator(lambda value: value.upper() if isinstance(value, str) else value)
Step = Annotated[int, Field(ge=0, le=MOST_STEPS)]
Span = Annotated[int, Field(ge=1, le=MOST_STEPS)]


def about(text: str, **limits: Any) -> Any:
    return Field(description=text, **limits)


@strict
@dataclass(frozen=True)
class Range:
    """A number that is drawn uniformly: each generation in training, each episode in scoring."""

    low: float
    high: float

    def __post_init__(self) -> None:
        if self.low > self.high:
            raise InputError(f"low ({self.low}) is above high ({self.high})")


@strict
@dataclass(frozen=True)
class Edit:
    """One change to a body."""

    kind: Annotated[
        Literal["limb", "motor", "lock", "mass", "friction", "slope", "gravity", "blind"],
        Lower,
        about("What changes."),
    ]
    target: Annotated[
        str | int | None, about("The geom, motor, joint, model body or observation index.")
    ] = None
    value: Annotated[float | Range | None, about("A factor; for a slope, degrees uphill.")] = None
    at: Annotated[Step, about("The step at which the edit strikes.")] = 0
    until: Annotated[Step | None, about("The step at which it heals; unset, never.")] = None

    def __post_init__(self) -> None:
        if self.kind in ("limb", "lock", "blind") and self.target is None:
            raise InputError(f'a "{self.kind}" edit needs a target')
        if self.kind in ("slope", "gravity") and self.target is not None:
            raise InputError(f'a "{self.kind}" edit takes no target')
        if self.kind == "blind" and not isinstance(self.target, int):
            raise InputError('the target of a "blind" edit is an index into the observation')
        if self.until is not None and self.until <= self.at:
            raise InputError(f"until ({self.until}) must come after at ({self.at})")
        if (self.value is None) != (self.kind in ("lock", "blind")):
            need = "needs a" if self.value is None else "takes no"
            raise InputError(f'a "{self.kind}" edit {need} value')
        low = self.value.low if isinstance(self.value, Range) else self.value
        if low is not None and self.kind in ("limb", "mass") and low <= 0:
            raise InputError(f'the value of a "{self.kind}" edit must be above 0, not {low}')
        if low is not None and self.kind != "slope" and low < 0:
            raise InputError(f'the value of a "{self.kind}" edit must be 0 or more, not {low}')


@strict
@dataclass(frozen=True)
class Body:
    """A variant of the task's env."""

    split: Annotated[
        Literal["seen", "validation", "test"],
        Lower,
        about("Trained on; unseen; or unseen and scored only on request."),
    ] = "validation"
    edits: Annotated[tuple[Edit, ...], about("Changes to the model or the sensors.")] = ()
    kwargs: Annotated[dict[str, Any], about("Arguments to the env, over the task's own.")] = field(
        default_factory=dict
    )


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
        str, about("A Gymnasium id, `module:Id` or `file.py:Name`; with an `xml_file`, Ant-v5.")
    ] = ""
    kwargs: Annotated[dict[str, Any], about("Arguments to the env.")] = field(default_factory=dict)
    training_kwargs: Annotated[
        dict[str, Any], about("Arguments to the env in training only, over those.")
    ] = field(default_factory=dict)
    wrappers: Annotated[tuple[Wrapper, ...], about("Wrappers, innermost first.")] = ()
    bodies: Annotated[dict[str, Body], about("Bodies by name.")] = field(default_factory=dict)
    files: Annotated[
        tuple[str, ...], about("Files that the env needs, beyond those that are found unaided.")
    ] = ()
    physics: Annotated[
        Literal["exact", "fast"], Lower, about("MuJoCo physics in training. Scores are exact.")
    ] = "exact"
    substeps: Annotated[
        int | None,
        about("Timesteps into which `fast` cuts a step; unset, as the env does.", ge=1, le=1000),
    ] = None
    simulator: Annotated[
        Literal["cpu", "mjx"], Lower, about("`mjx` trains a v5 locomotion task on a GPU.")
    ] = "cpu"
    fitness: Annotated[
        str, about("`return`, `distance`, or `info.KEY` summed over the episode.")
    ] = "return"
    combine: Annotated[
        Literal["mean", "worst"], Lower, about("An individual's fitness, over the seen bodies.")
    ] = "mean"
    alive_bonus: Annotated[bool, about("Whether fitness keeps the reward for surviving.")] = True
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
        int, about("Most episodes, and so envs, that a worker holds at once.", ge=1, le=64)
    ] = 64
    timeout: Annotated[
        float, about("Seconds without a step after which the env counts as hung.", ge=1, le=10**6)
    ] = 120.0

    def __post_init__(self) -> None:
        if not self.env:
            if "xml_file" not in self.kwargs:
                raise InputError('"env" is missing')
            # Contact forces would add six observations for each part of the robot.
            kwargs = {"include_cfrc_ext_in_observation": False} | self.kwargs
            object.__setattr__(self, "env", "Ant-v5")
            object.__setattr__(self, "kwargs", kwargs)
        if not self.fitness.startswith("info."):
            object.__setattr__(self, "fitness", self.fitness.lower())
            if self.fitness not in ("return", "distance"):
                raise unknown("fitness", self.fitness, ["return", "distance", "info.KEY"])
        if not self.seen:
            if "intact" in self.bodies:
                raise InputError('no body has split = "seen", so there is nothing to train on')
            object.__setattr__(self, "bodies", {"intact": Body("seen"), **self.bodies})

    def for_scoring(self) -> "TaskConfig":
        """The stock task, without anything that serves training alone."""
        stock = replace(self, physics="exact", fitness="return", alive_bonus=True)
        return replace(stock, training_kwargs={}, fences=(), sensor_noise=0.0, motor_noise=0.0)

    @property
    def seen(self) -> dict[str, Body]:
        return {name: body for name, body in self.bodies.items() if body.split == "seen"}


@strict
@dataclass(frozen=True)
class PolicyConfig:
    """The network and, if it is plastic, its rule."""

    kind: Annotated[
        Literal["plastic", "static", "gru"], Lower, about("What the genome encodes.")
    ] = "plastic"
    hidden: Annotated[
        tuple[Annotated[int, Field(ge=1, le=8192)], ...],
        about("Sizes of the hidden layers.", max_length=32),
    ] = (16,)
    bias: Annotated[bool, about("Give each layer an input that is always 1.")] = True
    normalise: Annotated[bool, about("Standardise observations, and clip them to ±5.")] = True
    echoes: Annotated[
        tuple[Annotated[float, Field(ge=0, lt=1)], ...],
        about("Decays of running means of the inputs, which become inputs too.", max_length=8),
    ] = ()
    clock: Annotated[
        Span | None, about("The period, in steps, of a sine and a cosine that become inputs too.")
    ] = None
    terms: Annotated[str, Upper, about(f"The rule's terms: letters from {TERMS}.")] = "ABCD"
    eta: Annotated[bool, about("Evolve a learning rate η beside the terms.")] = False
    rule: Annotated[str | None, about("`file.py:NAME` of a Rule that replaces the terms.")] = None
    sharing: Annotated[
        Literal["synapse", "neuron", "layer", "rules"], Lower, about("What owns a coefficient.")
    ] = "synapse"
    rules: Annotated[int, about("How many rules `sharing = rules` has.", ge=1, le=10**6)] = 16
    rate: Annotated[float, about("Scale of every weight change.", ge=0)] = 0.1
    gain: Annotated[float, about("Scale of the terms that depend on activity.", ge=0)] = 0.3
    leak: Annotated[float, about("Share of a weight lost at each update.", ge=0, le=1)] = 0.1
    bound: Annotated[
        Literal["none", "clip", "max", "variance", "oja"],
        Lower,
        about("How each layer is bounded after an update."),
    ] = "none"
    limit: Annotated[float, about("The size to which the bound holds the weights.", gt=0)] = 1.0
    trace: Annotated[
        float, about("Decay of the activity traces that the rule sees; 0 for none.", ge=0, lt=1)
    ] = 0.5
    window: Annotated[float, about("Decay of the T term's own traces.", gt=0, lt=1)] = 0.8
    period: Annotated[Span, about("Steps between weight updates.")] = 1
    modulated: Annotated[bool, about("Multiply each weight change by the reward.")] = False
    birth: Annotated[
        Literal["uniform", "normal", "zero", "evolved"], Lower, about("The weights at birth.")
    ] = "uniform"
    birth_scale: Annotated[float, about("Their half-width or standard deviation.", ge=0)] = 0.1

    def __post_init__(self) -> None:
        if self.kind != "plastic":
            object.__setattr__(self, "modulated", False)
        letters = set(self.terms)
        if not letters or not letters <= set(TERMS) or len(letters) < len(self.terms):
            raise InputError(f'terms must be distinct letters from {TERMS}, not "{self.terms}"')
        object.__setattr__(self, "terms", "".join(term for term in TERMS if term in letters))


@strict
@dataclass(frozen=True)
class SearchConfig:
    """The evolution strategy."""

    strategy: Annotated[
        Literal["cma", "full-cma", "sep-cma", "open-es", "pgpe", "snes"],
        Lower,
        about("`cma` is full CMA-ES on small genomes and separable on large ones."),
    ] = "cma"
    population: Annotated[int, about("Individuals in a generation.", ge=4, le=10**6)] = 64
    sigma: Annotated[
        float | None,
        about(
            "Initial deviation of the genes; unset, 4 ÷ inputs, kept in [0.05, 1].", gt=0, le=1e6
        ),
    ] = None
    spread: Annotated[
        float, about("If above 0, the first mean is drawn from U[-spread, spread].", ge=0, le=1e6)
    ] = 0.0
    penalty: Annotated[float, about("Fitness lost for each unit of mean(gene²).", ge=0)] = 0.0
    optimiser: Annotated[
        Literal["adam", "sgd", "rmsprop"], Lower, about("For open-es and pgpe.")
    ] = "adam"
    learning_rate: Annotated[float, about("For open-es and pgpe.", gt=0)] = 0.03
    learning_rate_decay: Annotated[float, about("Its factor each generation.", gt=0, le=1)] = 1.0
    sigma_decay: Annotated[
        float, about("For open-es: sigma's factor each generation.", gt=0, le=1)
    ] = 1.0

    def __post_init__(self) -> None:
        if self.strategy in ("open-es", "pgpe") and self.population % 2:
            raise InputError(
                f"{self.strategy} mirrors its samples, so the population must be even: "
                f"use {self.population + 1}"
            )


@strict
@dataclass(frozen=True)
class Config:
    """A whole run. It stops at the first of its budgets."""

    task: TaskConfig
    policy: PolicyConfig = PolicyConfig()
    search: SearchConfig = SearchConfig()
    seed: Annotated[int, about("Decides everything random in the run.", ge=0, lt=2**32)] = 0
    generations: Annotated[int | None, about("Budget of generations.", ge=1)] = None
    steps: Annotated[int | None, about("Budget of environment steps.", ge=1)] = None
    seconds: Annotated[float | None, about("Budget of wall time.", gt=0)] = None
    start: Annotated[str | None, about("An agent whose genome the search starts from.")] = None
    score_every: Annotated[
        int, about("Generations between scores of the agent on the seen bodies; 0, never.", ge=0)
    ] = 20
    tensorboard: Annotated[bool, about("Also log the metrics for TensorBoard.")] = False

    def __post_init__(self) -> None:
        if all(getattr(self, name) is None for name in BUDGETS):
            for name, value in DEFAULT_BUDGET.items():
                object.__setattr__(self, name, value)

    def share_done(self, generation: int, env_steps: int, seconds: float) -> float:
        """How much of its tightest budget a run has used."""
        used = [(generation, self.generations), (env_steps, self.steps), (seconds, self.seconds)]
        return max(amount / budget for amount, budget in used if budget is not None)


@strict
@dataclass(frozen=True)
class Probe:
    """An experiment on a scored life. The parts combine."""

    steps: Annotated[Span | None, about("Length of the life.")] = None
    freeze: Annotated[Step | None, about("Stop plasticity after this many steps.")] = None
    average: Annotated[bool, about("Freeze at the mean of the weights so far.")] = False
    transplant: Annotated[
        str | None, about("Grow the weights in this body until `freeze`; live with them, frozen.")
    ] = None
    birth: Annotated[
        Literal["uniform", "normal", "zero"] | None, Lower, about("Other weights at birth.")
    ] = None
    birth_scale: Annotated[float | None, about("Another scale for them.", ge=0)] = None
    lesion: Annotated[Step | None, about("Zero a share of the weights before this step.")] = None
    share: Annotated[float, about("The share that the lesion takes.", ge=0, le=1)] = 1 / 3
    redraw: Annotated[bool, about("The lesion draws new birth weights instead of zeros.")] = False
    saturate: Annotated[
        tuple[Step, Step] | None,
        about("Hold every output at +1 from the first step to the second."),
    ] = None
    change: Annotated[str | None, about("Turn into this body at `change_at`.")] = None
    change_at: Annotated[Span | None, about("The step at which the body changes.")] = None

    def __post_init__(self) -> None:
        if self.freeze is None and (self.average or self.transplant):
            raise InputError("average and transplant need freeze, the step at which growth ends")
        if self.redraw and self.lesion is None:
            raise InputError("redraw needs lesion, the step at which it happens")
        if (self.change is None) != (self.change_at is None):
            raise InputError("change and change_at go together")
        if self.saturate and self.saturate[0] >= self.saturate[1]:
            raise InputError("saturate takes a first step and a later last step")
