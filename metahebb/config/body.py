"""Settings of a body: its split, its edits and its arguments."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from metahebb.config.fields import Lower, Step, about, strict
from metahebb.config.validation import validate
from metahebb.errors import InputError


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
class StepRange:
    """A step that is drawn as a `Range` is. Both ends can come up."""

    low: Step
    high: Step

    def __post_init__(self) -> None:
        Range(self.low, self.high)  # checks their order


@strict
@dataclass(frozen=True)
class OneOf:
    """A target that is drawn as a `Range` is."""

    one_of: tuple[str | int, ...]

    def __post_init__(self) -> None:
        if not self.one_of or len(set(self.one_of)) < len(self.one_of):
            raise InputError("one_of should list some targets, each once")


def _table_is(kind: type) -> BeforeValidator:
    """Left to the union, a mistake inside the table would be reported as its not being a number."""

    def read(value: object) -> object:
        if kind is OneOf and isinstance(value, list | tuple):
            raise InputError("write { one_of = [...] } to draw a target, or an edit for each")
        return validate(kind, value) if isinstance(value, dict) else value

    return BeforeValidator(read)


Kind = Literal[
    "limb", "motor", "lock", "mass", "friction", "slope", "gravity", "blind", "reverse", "rewire"
]


@strict
@dataclass(frozen=True)
class Edit:
    """One change to a body."""

    kind: Annotated[Kind, Lower, about("What changes.")]
    target: Annotated[
        str | int | OneOf | None,
        _table_is(OneOf),
        about("The link, geom, motor, joint or observation index."),
    ] = None
    value: Annotated[
        float | Range | tuple[int, ...] | None,
        _table_is(Range),
        about("For most kinds a factor; see [bodies](bodies.md)."),
    ] = None
    at: Annotated[
        Step | StepRange, _table_is(StepRange), about("The step at which the edit strikes.")
    ] = 0
    until: Annotated[
        Step | StepRange | None,
        _table_is(StepRange),
        about("The step at which it heals; unset, never."),
    ] = None

    def __post_init__(self) -> None:
        if self.kind in ("limb", "lock", "blind") and self.target is None:
            raise InputError(f'a "{self.kind}" edit needs a target')
        if self.kind in ("slope", "gravity", "rewire") and self.target is not None:
            raise InputError(f'a "{self.kind}" edit takes no target')
        if self.kind == "blind" and not all(isinstance(each, int) for each in self.targets):
            raise InputError('the target of a "blind" edit is an index into the observation')
        if self.until is not None and _ends(self.until)[0] <= _ends(self.at)[1]:
            raise InputError(
                f"until ({_ends(self.until)[0]}) must come after at ({_ends(self.at)[1]})"
            )
        if self.kind == "rewire":
            _check_shuffle(self.value)
        else:
            self._check_value()

    def _check_value(self) -> None:
        kind, value = self.kind, self.value
        if kind != "reverse" and (value is None) != (kind in ("lock", "blind")):
            raise InputError(f'a "{kind}" edit {"needs a" if value is None else "takes no"} value')
        if isinstance(value, tuple):
            raise InputError(f'the value of a "{kind}" edit is a number, or {{ low, high }}')
        if value is None:
            return
        low, high = (value.low, value.high) if isinstance(value, Range) else (value, value)
        if kind == "reverse" and not 0 <= low <= high <= 1:
            raise InputError('the value of a "reverse" edit is a chance, from 0 to 1')
        if kind in ("limb", "mass") and low <= 0:
            raise InputError(f'the value of a "{kind}" edit must be above 0, not {low}')
        if kind != "slope" and low < 0:
            raise InputError(f'the value of a "{kind}" edit must be 0 or more, not {low}')

    @property
    def targets(self) -> tuple[str | int | None, ...]:
        """Each that it can have."""
        return self.target.one_of if isinstance(self.target, OneOf) else (self.target,)

    @property
    def start(self) -> int:
        """`at`, or the earliest that it can be."""
        return _ends(self.at)[0]

    @property
    def stop(self) -> int | None:
        """`until`, or the latest that it can be."""
        return None if self.until is None else _ends(self.until)[1]


def _ends(step: int | StepRange) -> tuple[int, int]:
    return (step.low, step.high) if isinstance(step, StepRange) else (step, step)


def _check_shuffle(value: float | Range | tuple[int, ...] | None) -> None:
    if isinstance(value, tuple):
        if sorted(value) != list(range(len(value))) or sorted(value) == list(value):
            raise InputError(
                'the list of a "rewire" edit must have each output once, from 0, and move some'
            )
    elif isinstance(value, Range) or (value is not None and (value < 0 or value % 1)):
        raise InputError(
            'the value of a "rewire" edit is a seed, which is a whole number from 0, or a list of '
            "the output that drives each motor; leave it out for a new shuffle in each episode"
        )


@strict
@dataclass(frozen=True)
class Body:
    """A variant of the task's env."""

    split: Annotated[
        Literal["seen", "validation", "test"],
        Lower,
        about("Trained on; unseen; or unseen and scored only on request."),
    ] = "validation"
    edits: Annotated[tuple[Edit, ...], about("Changes to the model, sensors or wiring.")] = ()
    kwargs: Annotated[dict[str, Any], about("Arguments to the env, over the task's own.")] = field(
        default_factory=dict
    )
    family: Annotated[str | None, about("A name under which tables gather like bodies.")] = None
    gait: Annotated[
        int | None, about("Which of `policy.gaits` evolves in it, from 0; unset, all.", ge=0)
    ] = None
