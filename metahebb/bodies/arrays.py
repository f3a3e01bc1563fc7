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


def lookup(model: mujoco.MjModel, kind: str, target: str | int | None) -> int | None:
    """The index of a geom, joint or body, given its name or its index."""
    if isinstance(target, int):
        return target if 0 <= target < _count(model, kind) else None
    names = [getattr(model, kind)(index).name for index in range(_count(model, kind))]
    return names.index(target) if target and target in names else None


def named_link(model: mujoco.MjModel, target: str | int | None) -> int | None:
    """Where a target can be of two kinds, an index is never a link's."""
    return lookup(model, "body", target) if isinstance(target, str) else None


def find(model: mujoco.MjModel, kind: str, target: str | int | None) -> list[int]:
    """The geom, joint or body with this name or index, or else all of those in the named link."""
    if (index := lookup(model, kind, target)) is not None:
        return [index]
    if (link := named_link(model, target)) is not None:
        return np.flatnonzero(_owners(model, kind) == link).tolist()
    links = [model.body(link).name for link in _owners(model, kind)]
    labels = [
        getattr(model, kind)(index).name or f"{index}{f' in {link}' if link else ''}"
        for index, link in enumerate(links)
    ]
    valid = [*labels, *(link for link in links if link and link != "world")]
    raise unknown("link" if kind == "body" else f"{kind} or link", target, valid, most=len(valid))


def _owners(model: mujoco.MjModel, kind: str) -> np.ndarray:
    """The link of each."""
    return {"geom": model.geom_bodyid, "joint": model.jnt_bodyid}.get(kind, np.arange(model.nbody))


def _count(model: mujoco.MjModel, kind: str) -> int:
    return len(_owners(model, kind))
