"""Refuse edits that cannot be made, that never strike, or that change nothing."""

from collections.abc import Callable
from contextlib import closing

import gymnasium as gym
import numpy as np

from metahebb.bodies.arrays import Arrays
from metahebb.bodies.editing import BodyEditor
from metahebb.bodies.schedule import Edits, blinded, extremes, physical, stages
from metahebb.bodies.wiring import draw, motors_of, net_effect
from metahebb.config import FIRST_TRAINING_SEED, Body, Edit
from metahebb.errors import InputError
from metahebb.tasks.envs import EnvMaker


def try_edits(env: gym.Env, body: Body, observations: int) -> None:
    """Make each of the body's edits in `env`, at each of its extremes, and then undo them."""
    continuous = isinstance(env.action_space, gym.spaces.Box)
    if not continuous and any(edit.kind == "reverse" for edit in body.edits):
        raise InputError(f'a "reverse" edit needs actions with a sign, not {env.action_space}')
    editor, motors = BodyEditor(), motors_of(env)
    for each in extremes(body):
        if any(target not in range(observations) for target in blinded(each.edits)):
            raise InputError(f"a blind edit's target must be from 0 to {observations - 1}")
        for edits in stages(draw(each, 0, motors)).values():
            editor.apply(env, edits)
    editor.apply(env, ())


def require_effect(make: EnvMaker, name: str, steps: int | None) -> None:
    """Each edit of this body must change something, last, and strike within any `steps`."""
    body = make.task.bodies[name]
    try:
        for edit in body.edits:
            if steps is not None and edit.start >= steps:
                raise InputError(
                    f"{_described(edit)} at step {edit.start:,} never strikes in an episode of "
                    f"{steps:,} steps"
                )
        if idle := set.intersection(*(_idle_edits(make, each) for each in extremes(body))):
            raise InputError(f"{_described(body.edits[min(idle)])} changes nothing")
    except InputError as error:
        raise InputError(f'body "{name}": {error}') from None


def _idle_edits(make: EnvMaker, body: Body) -> set[int]:
    """The index of each edit without which the body would be the same at every step."""
    if not physical(body.edits):
        return _idle(body, lambda edits: {})
    editor = BodyEditor()
    with closing(make(**body.kwargs)) as env:
        edited = editor.edited(env, physical(body.edits))

        def model(edits: Edits) -> Arrays:
            # A factor of 1 can still change a last digit, or how a muscle's force is written.
            editor.apply(env, tuple(e for e in edits if e.value != 1 or e.kind == "slope"))
            return {name: array.astype(float) for name, array in edited.arrays.items()}

        env.action_space.seed(0)
        for edits in stages(body).values():
            editor.apply(env, edits)
            env.reset(seed=FIRST_TRAINING_SEED)
            env.step(env.action_space.sample())
            if lost := edited.overwritten():
                raise InputError(
                    f"the env's step overwrites the model's {lost[0]}, and so the edit"
                )
        return _idle(body, model)


def _idle(body: Body, model: Callable[[Edits], Arrays]) -> set[int]:
    def same(first: Edits, second: Edits) -> bool:
        a, b = model(first), model(second)
        sensed, wired = set(blinded(first)), net_effect(first)
        return (sensed, wired) == (set(blinded(second)), net_effect(second)) and all(
            a[name].tobytes() == b[name].tobytes() or np.allclose(a[name], b[name], 1e-9, 0)
            for name in a
        )

    spans = stages(body).values()
    if all(same(edits, ()) for edits in spans):  # even if they only cancel each other
        return set(range(len(body.edits)))
    return {
        index
        for index, edit in enumerate(body.edits)
        if all(same(edits, tuple(e for e in edits if e is not edit)) for edits in spans)
    }


def _described(edit: Edit) -> str:
    targets = " or ".join(f'"{target}"' for target in edit.targets)
    return f'its "{edit.kind}" edit' + ("" if edit.target is None else f" of {targets}")
