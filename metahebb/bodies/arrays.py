"""The arrays of a MuJoCo model that an edit can change, and the names of its parts."""

import mujoco
import numpy as np

from metahebb.errors import unknown

type Arrays = dict[str, np.ndarray]

# Meshes, textures and height fields are large, and no edit changes them.
_EDITABLE = (
    *("actuator_", "body_", "bvh_", "cam_", "dof_", "eq_", "flex_friction", "geom_", "jnt_"),
    *("light_", "pair_", "qpos", "site_", "ten_", "tendon_", "wrap_"),
)
_NAMES = [name for name in dir(mujoco.MjModel) if name.startswith(_EDITABLE)]


def editable(model: mujoco.MjModel) -> Arrays:
    """Views, by name, of those that are not empty."""
    views = {name: getattr(model, name) for name in _NAMES}
    views |= {"gravity": model.opt.gravity, "o_friction": model.opt.o_friction}
    return {
        name: view for name, view in views.items() if isinstance(view, np.ndarray) and view.size
    }


def snapshot(arrays: Arrays) -> dict[str, bytes]:
    return {name: array.tobytes() for name, array in arrays.items()}


def find(model: mujoco.MjModel, kind: str, target: str | int | None) -> int:
    """The index of a geom, joint or body, given its name or its index."""
    count = {"geom": model.ngeom, "joint": model.njnt, "body": model.nbody}[kind]
    if isinstance(target, int) and 0 <= target < count:
        return target
    parts = [getattr(model, kind)(index) for index in range(count)]
    for part in parts:
        if target and part.name == target:
            return int(part.id)

    def label(index: int) -> str:
        link = "" if kind == "body" else model.body(int(parts[index].bodyid[0])).name
        return parts[index].name or f"{index}{f' in {link}' if link else ''}"

    raise unknown(kind, target, map(label, range(count)), most=count)
