"""The bodies that `--bodies auto` makes from a model alone."""

import re
from collections.abc import Iterator
from contextlib import closing
from typing import Literal

import gymnasium as gym
import mujoco
import numpy as np

from metahebb.bodies.access import find_simulation
from metahebb.bodies.arrays import snapshot
from metahebb.bodies.editing import BodyEditor
from metahebb.bodies.limbs import long_geoms
from metahebb.bodies.links import reach
from metahebb.bodies.motors import motor_labels
from metahebb.config import FIRST_TRAINING_SEED, Body, Edit
from metahebb.errors import InputError
from metahebb.system.watchdog import watchdog
from metahebb.tasks.envs import EnvMaker
from metahebb.tasks.walking.root import driven_dofs

type Split = Literal["seen", "validation", "test"]
# A body's family, the rest of its name, its split and its edit.
type Candidate = tuple[str, str, Split, Edit]

AUTO = "auto"
_CUT, _WEAK = 0.5, 0.3
# A link that is shorter than this share of the longest limb is a joint's housing.
_SHORTEST_LIMB = 0.4
_LOADS: dict[int, Split] = {25: "seen", 50: "validation", 100: "test"}  # % of the robot's mass
_FRICTIONS: dict[int, Split] = {25: "test", 50: "validation", 200: "validation"}  # %
_SLOPES: dict[int, Split] = {5: "validation", -5: "validation", 10: "test", -10: "test"}


def may_be_standard(name: str) -> bool:
    return re.match("(cut|weak|dead|load|friction|slope)-", name) is not None


def standard_bodies(make: EnvMaker, *, required: bool) -> dict[str, Body]:
    """Each has been tried in the stock env. With no MuJoCo model there are none, or an error."""
    with closing(make.for_scoring()()) as env:
        if simulation := find_simulation(env):
            editor, candidates = BodyEditor(), list(_candidates(simulation.model))
            return {
                f"{family}-{name}": Body(split, (edit,), family=family)
                for family, name, split, edit in candidates
                if _works(editor, env, edit)
            }
    if required:
        raise InputError(
            f"the auto bodies are made from a MuJoCo model, and {make.task.env} has none"
        )
    return {}


def _candidates(model: mujoco.MjModel) -> Iterator[Candidate]:
    links = _robot(model)
    for place, target in enumerate(_limbs(model, links[1:])):
        yield "cut", str(target), _split(place, trains=True), Edit("limb", target, _CUT)
    labels = motor_labels(model)
    for family, factor in ("weak", _WEAK), ("dead", 0.0):
        for motor, own in enumerate(labels):
            alone = (name for name in own if sum(name in each for each in labels) == 1)
            edit = Edit("motor", next(alone, motor), factor)
            yield family, str(edit.target), _split(motor, trains=family == "weak"), edit
    if links and (mass := model.body_mass[links[0]]):
        for load, split in _LOADS.items():
            factor = round(float(1 + load / 100 * model.body_mass[links].sum() / mass), 3)
            yield (
                "load",
                str(load),
                split,
                Edit("mass", model.body(links[0]).name or links[0], factor),
            )
    for share, split in _FRICTIONS.items() if _touches(model, links) else ():
        yield "friction", str(share), split, Edit("friction", None, share / 100)
    for degrees, split in _SLOPES.items():
        name = f"{'up' if degrees > 0 else 'down'}-{abs(degrees)}"
        yield "slope", name, split, Edit("slope", None, float(degrees))


def _split(place: int, *, trains: bool) -> Split:
    """To alternate would put every thigh in one split and every shin in the other."""
    return "seen" if trains and not place else "validation" if place.bit_count() % 2 else "test"


def _robot(model: mujoco.MjModel) -> list[int]:
    """The links of the tree that the motors drive most, from its trunk on."""
    tree = np.bincount(model.dof_treeid[driven_dofs(model)], minlength=1).argmax()
    return np.flatnonzero((model.body_treeid == tree) & (model.body_geomnum > 0)).tolist()


def _limbs(model: mujoco.MjModel, links: list[int]) -> Iterator[str | int]:
    """A link without a name goes by its geom."""
    lengths = {k: float(np.linalg.norm(reach(model, k))) for k in links if model.body_jntnum[k]}
    for link, length in lengths.items():
        if length >= _SHORTEST_LIMB * max(lengths.values()):
            geoms = [model.geom(geom).name or geom for geom in long_geoms(model, link)]
            yield from [name] if (name := model.body(link).name) else geoms[:1]


def _touches(model: mujoco.MjModel, links: list[int]) -> bool:
    """Whether the robot can touch anything else."""
    own = np.isin(model.geom_bodyid, links)
    can = (model.geom_contype[:, None] & model.geom_conaffinity) != 0
    can[model.pair_geom1, model.pair_geom2] = True
    disabled = model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_CONTACT.value
    return bool((can | can.T)[own][:, ~own].any() and not disabled)


def _works(editor: BodyEditor, env: gym.Env, edit: Edit) -> bool:
    """Whether the edit can be made, and changes something."""
    watchdog.feed()
    edited = editor.edited(env, (edit,))
    before = snapshot(edited.arrays)
    try:
        editor.apply(env, (edit,))
        changed = snapshot(edited.arrays) != before
        env.reset(seed=FIRST_TRAINING_SEED)
    except InputError:
        changed = False
    editor.apply(env, ())
    return changed
