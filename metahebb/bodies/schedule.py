"""Bodies in time: drawing their ranges, and which edits hold at which step."""

from dataclasses import replace
from typing import Any

import numpy as np

from metahebb.config import Body, Edit, Range
from metahebb.config.validation import validate
from metahebb.errors import InputError

Edits = tuple[Edit, ...]


def sample(body: Body, seed: int) -> Body:
    """The body with each range replaced by a draw from it."""
    # A stream of its own, or the draw would repeat the env's first random number.
    random = np.random.default_rng([seed, 1])

    def draw(value: Any) -> Any:
        if isinstance(value, dict) and set(value) == {"low", "high"}:
            span = validate(Range, value)
            if all(isinstance(end, int) for end in value.values()):
                return int(random.integers(value["low"], value["high"], endpoint=True))
            value = span
        return float(random.uniform(value.low, value.high)) if isinstance(value, Range) else value

    edits = tuple(replace(edit, value=draw(edit.value)) for edit in body.edits)
    return replace(body, edits=edits, kwargs={k: draw(v) for k, v in body.kwargs.items()})


def stages(body: Body) -> dict[int, Edits]:
    """The edits in force from each step at which they change, starting with step 0."""
    steps = {0, *(edit.at for edit in body.edits), *(edit.until or 0 for edit in body.edits)}
    return {
        step: tuple(e for e in body.edits if e.at <= step and (e.until is None or step < e.until))
        for step in sorted(steps)
    }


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
