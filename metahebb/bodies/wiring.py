"""The edits between a network's outputs and the motors: `reverse` and `rewire`.

They touch no model, so they mean the same in every env and on every simulator.
"""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from metahebb.bodies.access import find_simulation
from metahebb.bodies.motors import motor_labels
from metahebb.bodies.schedule import Edits, sample
from metahebb.config import Body, Edit
from metahebb.errors import InputError, unknown

# For each output of the network, the names of the motor that it drives in the intact body.
type Motors = tuple[tuple[str, ...], ...]


class Wiring[A](NamedTuple):
    """Motor i gets `sign[i] * outputs[source[i]]`."""

    source: A
    sign: A


def motors_of(env: gym.Env) -> Motors:
    """They have names only where the env has an output for each control of its model."""
    outputs, simulation = gym.spaces.flatdim(env.action_space), find_simulation(env)
    model = simulation.model if simulation else None
    if model is None or outputs not in (model.nactuator, model.nu):
        return ((),) * outputs
    counts = [1] * outputs if outputs == model.nactuator else model.actuator_ctrlnum
    named = zip(motor_labels(model), counts, strict=True)
    return tuple(names for names, count in named for _ in range(count))


def draw(body: Body, seed: int, motors: Motors) -> Body:
    """The body of the episode with this seed, with nothing left to chance.

    Each `reverse` then has the index of one motor, and each `rewire` has its list.
    """
    body = sample(body, seed)
    if not rewires(body.edits):
        return body
    random, edits = np.random.default_rng([seed, 4]), list[Edit]()
    for edit in body.edits:
        if edit.kind == "reverse":
            among = _find(motors, edit)
            flipped = among[random.random(len(among)) < _chance(edit)].tolist()
            edits += [replace(edit, target=motor, value=None) for motor in flipped]
        elif edit.kind == "rewire":
            edits.append(replace(edit, value=_shuffle(edit, len(motors), random)))
        else:
            edits.append(edit)
    return replace(body, edits=tuple(edits))


def wiring(edits: Edits, outputs: int) -> Wiring[np.ndarray]:
    """Of a drawn body. A reversed motor stays reversed, whichever output drives it."""
    source, sign = np.arange(outputs, dtype=np.int32), np.ones(outputs, np.float32)
    for edit in edits:
        if edit.kind == "reverse":
            assert isinstance(edit.target, int)
            sign[edit.target] *= -1
        elif edit.kind == "rewire":
            assert isinstance(edit.value, tuple)
            source = source[list(edit.value)]
    return Wiring(source, sign)


def rewires(edits: Edits) -> bool:
    return any(edit.kind in ("reverse", "rewire") for edit in edits)


def left_to_chance(edit: Edit) -> bool:
    """Whether the wiring that it makes can differ between seeds."""
    if edit.kind == "reverse":
        return 0 < _chance(edit) < 1
    return edit.kind == "rewire" and edit.value is None


def net_effect(edits: Edits) -> object:
    """Equal for edits that surely wire alike. To reverse a motor twice is to leave it alone."""
    flips = Counter(e.target for e in edits if e.kind == "reverse" and _chance(e) == 1)
    others = [edit for edit in edits if edit.kind == "rewire" or left_to_chance(edit)]
    return {target for target, count in flips.items() if count % 2}, others


def named(edit: Edit, motors: Motors) -> Edit:
    """A drawn edit, with a name in place of its motor's index if one is that motor's alone."""
    if edit.kind != "reverse" or not isinstance(edit.target, int):
        return edit
    own = (name for name in motors[edit.target] if sum(name in each for each in motors) == 1)
    return replace(edit, target=next(own, edit.target))


def _chance(edit: Edit) -> float:
    if edit.value is None:
        return 0.5 if edit.target is None else 1.0
    assert isinstance(edit.value, int | float), "a range is drawn first"
    return edit.value


def _find(motors: Motors, edit: Edit) -> np.ndarray:
    found = [i for i, names in enumerate(motors) if edit.target in (None, i, *names)]
    if found:
        return np.array(found)
    valid = dict.fromkeys(name for i, names in enumerate(motors) for name in names or [str(i)])
    raise unknown("motor", edit.target, valid, most=len(valid))


def _shuffle(edit: Edit, count: int, random: np.random.Generator) -> tuple[int, ...]:
    """Any order but the intact one."""
    if count < 2:
        raise InputError('a "rewire" edit needs two motors or more')
    if isinstance(edit.value, tuple):
        if len(edit.value) != count:
            raise InputError(f'the list of a "rewire" edit must have all {count} outputs')
        return edit.value
    if isinstance(edit.value, int | float):
        random = np.random.default_rng([int(edit.value), 5])
    while (order := random.permutation(count).tolist()) == sorted(order):
        pass
    return tuple(order)
