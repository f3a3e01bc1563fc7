"""Apply a body's edits to the MuJoCo model of a live env."""

import functools
import math
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np

from metahebb.bodies.limbs import scale_limbs
from metahebb.bodies.schedule import Edits
from metahebb.config import Edit
from metahebb.errors import InputError, unknown
from metahebb.tasks.models import mujoco_model, read_model

# For each array of the model that an edit changes: where, and to what.
Patch = dict[str, tuple[np.ndarray, np.ndarray]]

_LOCK_ARMATURE = 1e4


class BodyEditor:
    """Edits models in place, so that the env keeps its state and its own changes to the model."""

    def __init__(self) -> None:
        self._patch = functools.lru_cache(maxsize=256)(_patch)

    def apply(self, env: gym.Env, edits: Edits) -> None:
        """Undo the env's earlier edits, then make these."""
        edits = tuple(edit for edit in edits if edit.kind != "blind")
        inner: Any = env.unwrapped
        done, undo = vars(inner).get("_metahebb_edits", ((), {}))
        if edits == done:
            return
        model = mujoco_model(env)
        if model is None or not hasattr(inner, "fullpath"):
            raise InputError(
                f'a "{edits[0].kind}" edit needs a Gymnasium MujocoEnv; '
                "give this env's bodies kwargs instead"
            )
        _apply(model, undo)
        inner._metahebb_edits = edits, _apply(model, self._patch(inner.fullpath, edits))


def _array(model: mujoco.MjModel, name: str) -> np.ndarray:
    return model.opt.gravity if name == "gravity" else getattr(model, name)


def _apply(model: mujoco.MjModel, patch: Patch) -> Patch:
    """Returns the patch that undoes it."""
    undo = {name: (where, _array(model, name)[where]) for name, (where, _) in patch.items()}
    for name, (where, values) in patch.items():
        _array(model, name)[where] = values
    return undo


def _patch(path: str, edits: Edits) -> Patch:
    if not edits:
        return {}
    stock = read_model(path).compile()
    limbs = [(_find(stock, "geom", e.target), e.value) for e in edits if e.kind == "limb"]
    edited = scale_limbs(read_model(path), limbs)  # type: ignore[arg-type]
    for edit in edits:
        _edit(edited, edit)
    mujoco.mj_setConst(edited, mujoco.MjData(edited))
    patch = {}
    for name in ["gravity", *dir(stock)]:
        old, new = _array(stock, name), _array(edited, name)
        if name.startswith("_") or not isinstance(old, np.ndarray):
            continue
        if old.shape != new.shape:
            raise InputError(f"these edits change the size of the model's {name}")
        if not np.array_equal(old, new, equal_nan=old.dtype.kind == "f"):
            patch[name] = old != new, new[old != new]
    return patch


def _edit(model: mujoco.MjModel, edit: Edit) -> None:
    def among(kind: str) -> Any:
        return slice(None) if edit.target is None else _find(model, kind, edit.target)

    value: Any = edit.value
    match edit.kind:
        case "motor":
            motors = slice(None) if edit.target is None else _motors(model, edit.target)
            model.actuator_gainprm[motors, :3] *= value
            model.actuator_biasprm[motors, :3] *= value
            model.actuator_forcerange[motors] *= value
        case "lock":
            # Great inertia and damping hold a joint where it is, and leave the state's size alone.
            dofs = model.dof_jntid == among("joint")
            model.dof_armature[dofs] = _LOCK_ARMATURE
            model.dof_damping[dofs] = _LOCK_ARMATURE / (2 * model.opt.timestep)
        case "mass":
            model.body_mass[among("body")] *= value
            model.body_inertia[among("body")] *= value
        case "friction":
            model.geom_friction[among("geom")] *= value
            if edit.target is None:
                model.pair_friction[:] *= value
        case "gravity":
            model.opt.gravity[:] *= value
        case "slope":
            # Tilting gravity backwards is the same as tilting the ground up.
            cos, sin = math.cos(math.radians(value)), math.sin(math.radians(value))
            x, y, z = model.opt.gravity
            model.opt.gravity[:] = cos * x + sin * z, y, cos * z - sin * x


def _names(model: mujoco.MjModel, kind: str) -> list[str]:
    count = {"geom": model.ngeom, "joint": model.njnt, "body": model.nbody, "actuator": model.nu}
    return [getattr(model, kind)(index).name for index in range(count[kind])]


def _find(model: mujoco.MjModel, kind: str, target: str | int | None) -> int:
    """The index of an element, given its name or, for one without a name, its index."""
    names = _names(model, kind)
    if isinstance(target, int) and 0 <= target < len(names):
        return target
    if not target or target not in names:
        raise _missing(kind, target, [name or str(index) for index, name in enumerate(names)])
    return names.index(str(target))


def _motors(model: mujoco.MjModel, target: str | int) -> list[int]:
    """The actuators with this name or index, or on the joint of this name."""
    labels = [
        {name, model.joint(model.actuator_trnid[index, 0]).name if on_joint else ""} - {""}
        for index, (name, on_joint) in enumerate(
            zip(
                _names(model, "actuator"),
                model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT,
                strict=True,
            )
        )
    ]
    found = [index for index, own in enumerate(labels) if target in own or target == index]
    if not found:
        raise _missing("motor", target, sorted(set().union(*labels)))
    return found


def _missing(kind: str, target: object, names: list[str]) -> InputError:
    return unknown(kind, target, names, most=len(names))
