"""What each kind of edit does to a MuJoCo model. Each scales the values that the model has now."""

import math
from typing import assert_never

import mujoco
import numpy as np

from metahebb.bodies.arrays import find
from metahebb.bodies.friction import scale_all_friction, scale_friction
from metahebb.bodies.limbs import Limbs
from metahebb.bodies.links import Skin
from metahebb.bodies.motors import fix_muscles, scale_motors
from metahebb.bodies.schedule import Edits
from metahebb.config import Edit, OneOf
from metahebb.errors import InputError

_LOCK_ARMATURE = 1e4


def change(
    model: mujoco.MjModel, edits: Edits, limbs: Limbs, path: str | None, scratch: mujoco.MjData
) -> dict[int, Skin]:
    """Edit `model`, which was read from `path`, in place. Returns how to draw stretched meshes."""
    inertial = any(edit.kind in ("limb", "lock", "mass") for edit in edits)
    if inertial:
        fix_muscles(model)
    skins = limbs.scale(model, path, [(_target(e), _value(e)) for e in edits if e.kind == "limb"])
    for edit in edits:
        _change(model, edit)
    if inertial:
        try:
            mujoco.mj_setConst(model, scratch)
        except mujoco.FatalError as error:
            raise InputError(f"MuJoCo refuses the edited model: {error}") from None
    return skins


def _change(model: mujoco.MjModel, edit: Edit) -> None:
    target = _target(edit)
    match edit.kind:
        case "motor":
            scale_motors(model, target, _value(edit))
        case "lock":
            # Great inertia and damping hold a joint where it is, and leave the state's size alone.
            dofs = np.isin(model.dof_jntid, find(model, "joint", target))
            model.dof_armature[dofs] = _LOCK_ARMATURE
            model.dof_damping[dofs] = _LOCK_ARMATURE / (2 * model.opt.timestep)
        case "mass":
            links = range(model.nbody) if target is None else find(model, "body", target)
            moving = [link for link in links if model.body_treeid[link] >= 0]
            model.body_mass[moving] *= _value(edit)
            model.body_inertia[moving] *= _value(edit)
        case "friction" if target is None:
            scale_all_friction(model, _value(edit))
        case "friction":
            for geom in find(model, "geom", target):
                scale_friction(model, geom, _value(edit))
        case "gravity":
            model.opt.gravity[:] *= _value(edit)
        case "slope":
            # Tilting gravity backwards is the same as tilting the ground up.
            angle = math.radians(_value(edit))
            cos, sin = math.cos(angle), math.sin(angle)
            x, y, z = model.opt.gravity
            model.opt.gravity[:] = cos * x + sin * z, y, cos * z - sin * x
        case "limb":  # limbs are scaled first, all together
            pass
        case "blind" | "reverse" | "rewire":  # the rollout makes these
            pass
        case _:
            assert_never(edit.kind)


def _target(edit: Edit) -> str | int | None:
    assert not isinstance(edit.target, OneOf), "a target is drawn before it is applied"
    return edit.target


def _value(edit: Edit) -> float:
    assert isinstance(edit.value, int | float), "a range is drawn before it is applied"
    return edit.value
