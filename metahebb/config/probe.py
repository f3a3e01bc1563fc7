"""Settings of an experiment on a scored life."""

from dataclasses import dataclass
from typing import Annotated

from metahebb.config.fields import Lower, Span, Step, about, strict
from metahebb.config.policy import Birth
from metahebb.errors import InputError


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
    birth: Annotated[Birth | None, Lower, about("Other weights at birth.")] = None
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
