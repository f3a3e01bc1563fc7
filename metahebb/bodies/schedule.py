"""Bodies in time: drawing their values, targets and times, and which edits hold at which step."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from metahebb.config import Body, Edit, OneOf, Range, StepRange
from metahebb.config.validation import validate
from metahebb.errors import InputError
from metahebb.tasks.arguments import Drawn

type Edits = tuple[Edit, ...]


def sample(body: Body, seed: int) -> Body:
    """The body with each range and choice replaced by a draw. `wiring.draw` finishes the job."""
    # A stream of its own, or the draw would repeat the env's first random number.
    random = np.random.default_rng([seed, 1])
    # Which of the two a range with whole ends gives is for the env's parameter to decide.
    reals = functools.cache(lambda: np.random.default_rng([seed, 2]))
    places = functools.cache(lambda: np.random.default_rng([seed, 3]))

    def pick[T](options: Sequence[T], _: int = 0) -> T:
        return options[int(places().integers(len(options)))]

    return _settled(
        _placed(body, pick, pick),
        lambda low, high: float(random.uniform(low, high)),
        lambda low, high: Drawn(
            int(random.integers(low, high, endpoint=True)), float(reals().uniform(low, high))
        ),
    )


def extremes(body: Body) -> list[Body]:
    """The body with each of its targets, and all ranges at their low ends; then at their high."""

    def extreme(end: int, turn: int) -> Body:
        # Edits that draw from one list are staggered, or they would always strike the same part.
        placed = _placed(
            body, lambda among, index: among[(turn + index) % len(among)], lambda span: span[end]
        )
        return _settled(
            placed, lambda *ends: ends[end], lambda *ends: Drawn(ends[end], float(ends[end]))
        )

    turns = range(max((len(edit.targets) for edit in body.edits), default=1))
    found = [extreme(end, turn) for end in (0, -1) for turn in turns]
    return [each for index, each in enumerate(found) if each not in found[:index]]


def _placed(
    body: Body,
    target: Callable[[Sequence[str | int], int], str | int],
    step: Callable[[range], int],
) -> Body:
    """With its targets and times chosen. `target` is also told the edit's index."""

    def place(index: int, edit: Edit) -> Edit:
        chosen: dict[str, Any] = {}
        if isinstance(edit.target, OneOf):
            chosen["target"] = target(edit.target.one_of, index)
        for name, time in ("at", edit.at), ("until", edit.until):
            if isinstance(time, StepRange):
                chosen[name] = step(range(time.low, time.high + 1))
        return replace(edit, **chosen) if chosen else edit

    return replace(body, edits=tuple(place(*each) for each in enumerate(body.edits)))


def is_range(value: object) -> bool:
    return isinstance(value, Range) or (isinstance(value, dict) and set(value) == {"low", "high"})


def _settled(
    body: Body, real: Callable[[float, float], float], whole: Callable[[int, int], Drawn]
) -> Body:
    def settle(value: Any) -> Any:
        if isinstance(value, dict) and is_range(value):
            span = validate(Range, value)
            if all(isinstance(end, int) for end in value.values()):
                return whole(value["low"], value["high"])
            value = span
        return real(value.low, value.high) if isinstance(value, Range) else value

    edits = tuple(replace(edit, value=settle(edit.value)) for edit in body.edits)
    return replace(body, edits=edits, kwargs={k: settle(v) for k, v in body.kwargs.items()})


def stages(body: Body) -> dict[int, Edits]:
    """The edits in force from each step at which they change, starting with step 0."""
    spans = [(edit, edit.start, edit.stop) for edit in body.edits]
    steps = {0, *(step or 0 for _, *ends in spans for step in ends)}
    return {
        step: tuple(e for e, start, stop in spans if start <= step < (stop or step + 1))
        for step in sorted(steps)
    }


def most_stages(body: Body) -> int:
    """In any draw."""
    times = [time for edit in body.edits for time in (edit.at, edit.until or 0)]
    fixed = {0, *(time for time in times if isinstance(time, int))}
    return len(fixed) + sum(isinstance(time, StepRange) for time in times)


def physical(edits: Edits) -> Edits:
    """Those that change the model, without their times: all that a simulator needs to know.

    Simulators keep a model for each such tuple, so lives that differ in nothing else share one.
    """
    return tuple(
        replace(edit, at=0, until=None) if edit.at or edit.until else edit
        for edit in edits
        if edit.kind not in ("blind", "reverse", "rewire")
    )


def strikes_within(body: Body, steps: float) -> bool:
    """Whether a life of this length can meet all of the body's edits."""
    return all(edit.start < steps for edit in body.edits)


def blinded(edits: Edits) -> list[int]:
    """The indices of the observations that read zero."""
    return [e.target for e in edits if e.kind == "blind" and isinstance(e.target, int)]


def spliced(first: Body, second: Body, step: int) -> Body:
    """A body that is `first` before `step`, and `second` from then on."""
    if first.kwargs != second.kwargs:
        raise InputError("bodies that differ in the env's arguments cannot change in mid-life")
    early = [replace(e, until=min(e.stop or step, step)) for e in first.edits if e.start < step]
    late = [replace(e, at=max(e.start, step)) for e in second.edits if (e.stop or step + 1) > step]
    return replace(first, edits=(*early, *late))


def regrows(body: Body) -> bool:
    """Whether a limb can get longer in mid-life. The robot must then be lifted out of the floor."""
    return any(
        edit.kind == "limb"
        and isinstance(edit.value, int | float)
        and (edit.start > 0 if edit.value > 1 else edit.until is not None)
        for each in extremes(body)
        for edit in each.edits
    )
