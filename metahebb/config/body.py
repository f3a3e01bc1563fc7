"""Settings of a body: its split, its edits and its arguments."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from metahebb.config.fields import Lower, Step, about, strict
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
