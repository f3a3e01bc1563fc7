"""Bodies in time: drawing their ranges, and which edits hold at which step."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from metahebb.config import Body, Edit, Range
from metahebb.config.validation import validate
from metahebb.errors import InputError
from metahebb.tasks.arguments import Drawn

type Edits = tuple[Edit, ...]


def sample(body: Body, seed: int) -> Body:
    """The body with each range replaced by a draw from it."""
    # A stream of its own, or the draw would repeat the env's first random number.
    random = np.random.default_rng([seed, 1])
    # Which of the two a range with whole ends gives is for the env's parameter to decide.
    reals = functools.cache(lambda: np.random.default_rng([seed, 2]))
    return _settled(
        body,
        lambda low, high: float(random.uniform(low, high)),
        lambda low, high: Drawn(
            int(random.integers(low, high, endpoint=True)), float(reals().uniform(low, high))
        ),
    )


def extremes(body: Body) -> list[Body]:
    """The body with each range at its low end, and at its high end; or itself, if it has none."""
    first = _settled(body, lambda low, _: low, lambda low, _: Drawn(low, float(low)))
    last = _settled(body, lambda _, high: high, lambda _, high: Drawn(high, float(high)))
    return [first] if first == last else [first, last]


def _settled(
    body: Body, real: Callable[[float, float], float], whole: Callable[[int, int], Drawn]
) -> Body:
    def settle(value: Any) -> Any:
        if isinstance(value, dict) and set(value) == {"low", "high"}:
            span = validate(Range, value)
            if all(isinstance(end, int) for end in value.values()):
                return whole(value["low"], value["high"])
            value = span
        return real(value.low, value.high) if isinstance(value, Range) else value

    edits = tuple(replace(edit, value=settle(edit.value)) for edit in body.edits)
    return replace(body, edits=edits, kwargs={k: settle(v) for k, v in body.kwargs.items()})


def stages(body: Body) -> dict[int, Edits]:
    """The edits in force from each step at which they change, starting with step 0."""
    steps = {0, *(edit.at for edit in body.edits), *(edit.until or 0 for edit in body.edits)}
    return {
        step: tuple(e for e in body.edits if e.at <= step and (e.until is None or step < e.until))
        for step in sorted(steps)
    }


def strikes_within(body: Body, steps: float) -> bool:
    """Whether a life of this length meets all of the body's edits."""
    return all(edit.at < steps for edit in body.edits)


def blinded(edits: Edits) -> list[int]:
    """The indices of the observations that read zero."""
    return [e.target for e in edits if e.kind == "blind" and isinstance(e.target, int)]


def spliced(first: Body, second: Body, step: int) -> Body:
    """A body that is `first` before `step`, and `second` from then on."""
    if first.kwargs != second.kwargs:
        raise InputError("bodies that differ in the env's arguments cannot change in mid-life")
    early = [replace(e, until=min(e.until or step, step)) for e in first.edits if e.at < step]
    late = [replace(e, at=max(e.at, step)) for e in second.edits if (e.until or step + 1) > step]
    return replace(first, edits=(*early, *late))


def regrows(body: Body) -> bool:
    """Whether a limb can get longer in mid-life. The robot must then be lifted out of the floor."""
    return any(
        edit.kind == "limb"
        and isinstance(edit.value, int | float)
        and (edit.at > 0 if edit.value > 1 else edit.until is not None)
        for each in extremes(body)
        for edit in each.edits
    )
