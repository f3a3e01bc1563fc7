"""Stretch a whole link of a compiled model, from its joint to its far end. No file is needed."""

from typing import NamedTuple

import mujoco
import numpy as np

from metahebb.bodies.stretching import (
    RODS,
    SOLIDS,
    anchor,
    collides,
    rotate,
    show_limbs,
    stretched_inertia,
)
from metahebb.errors import InputError

_GEOM = mujoco.mjtGeom
_HINGE = mujoco.mjtJoint.mjJNT_HINGE.value
_SHORTEST = 1e-6


class Skin(NamedTuple):
    """How to draw a mesh of a stretched link, in that link's frame. Other links may share it."""

    stretch: np.ndarray
    position: np.ndarray


def reach(model: mujoco.MjModel, link: int) -> np.ndarray:
    """From a link's joint to the next link's, or else to the far end of its geoms."""
    start = anchor(model, link)
    geoms = np.flatnonzero(model.geom_bodyid == link).tolist()
    geoms = [geom for geom in geoms if collides(model, geom)] or geoms
    joint, tip = (
        max((point - start for point in points), key=np.linalg.norm, default=np.zeros(3))
        for points in (
            [_attachment(model, child) for child in _children(model, link)],
            [end for geom in geoms for end in _ends(model, geom)],
        )
    )
    whole = joint if 2 * np.linalg.norm(joint) > np.linalg.norm(tip) else tip
    # An offset along a hinge keeps a leg clear of the trunk, and is no part of its length.
    hinges = model.jnt_axis[(model.jnt_bodyid == link) & (model.jnt_type == _HINGE)]
    swung = whole - hinges[0] * (whole @ hinges[0]) if len(hinges) == 1 else whole
    return swung if 2 * np.linalg.norm(swung) > np.linalg.norm(whole) else whole


def stretch_link(model: mujoco.MjModel, link: int, factor: float) -> dict[int, Skin]:
    """Its geoms, sites, children and mass follow, at constant density. Returns its meshes' skins.

    `mj_setConst` must come after, to fit the bounding volumes too.
    """
    start, axis = anchor(model, link), reach(model, link)
    if not link or np.linalg.norm(axis) < _SHORTEST:
        raise InputError(f'the link "{model.body(link).name or link}" has no length to scale')
    axis = axis / np.linalg.norm(axis)
    growth = (factor - 1) * np.outer(axis, axis)
    stretch, skins = np.eye(3) + growth, {}

    def shift(points: np.ndarray) -> np.ndarray:
        return (points - start) @ growth

    for child in _children(model, link):
        model.body_pos[child] += shift(_attachment(model, child))
    for places, owners in (model.site_pos, model.site_bodyid), (model.cam_pos, model.cam_bodyid):
        places[owners == link] += shift(places[owners == link])
    for geom in np.flatnonzero(model.geom_bodyid == link).tolist():
        point = model.geom_pos[geom].copy()
        if model.geom_type[geom] == _GEOM.mjGEOM_MESH.value:
            skins[geom] = Skin(stretch, point + shift(point))
            if collides(model, geom):  # it keeps its shape, so put its far end where that belongs
                point = max(_ends(model, geom), key=axis.dot)
        elif _GEOM(model.geom_type[geom]) in (*RODS, *SOLIDS):
            _resize(model, geom, stretch)
        model.geom_pos[geom] += shift(point)

    inertia = stretched_inertia(model, link, axis, factor)
    mujoco.mju_eig3(model.body_inertia[link], np.empty(9), model.body_iquat[link], inertia.ravel())
    model.body_mass[link] *= factor
    model.body_ipos[link] += shift(model.body_ipos[link])
    show_limbs(model, link)
    return skins


def _children(model: mujoco.MjModel, link: int) -> list[int]:
    return [child for child in np.flatnonzero(model.body_parentid == link).tolist() if child]


def _attachment(model: mujoco.MjModel, child: int) -> np.ndarray:
    """Where a link is attached, in its parent's frame."""
    return model.body_pos[child] + rotate(anchor(model, child), model.body_quat[child])


def _long_side(model: mujoco.MjModel, geom: int) -> int:
    return 2 if _GEOM(model.geom_type[geom]) in RODS else int(model.geom_aabb[geom, 3:].argmax())


def _ends(model: mujoco.MjModel, geom: int) -> list[np.ndarray]:
    """Of its long axis, in its link's frame. A sphere or a capsule's cap ends at its centre."""
    kind, side, box = _GEOM(model.geom_type[geom]), _long_side(model, geom), model.geom_aabb[geom]
    rounded = kind in (_GEOM.mjGEOM_SPHERE, _GEOM.mjGEOM_CAPSULE)
    half = np.eye(3)[side] * (box[3 + side] - rounded * model.geom_size[geom, 0])
    return [
        model.geom_pos[geom] + rotate(box[:3] + h, model.geom_quat[geom]) for h in (-half, half)
    ]


def _resize(model: mujoco.MjModel, geom: int, stretch: np.ndarray) -> None:
    """Its long axis turns and grows as a line does. A rod keeps its thickness."""
    kind, side = _GEOM(model.geom_type[geom]), _long_side(model, geom)
    size, quat, frame = model.geom_size[geom], model.geom_quat[geom], _frame(model.geom_quat[geom])
    sides = stretch @ frame
    lengths = np.linalg.norm(sides, axis=0)
    old, new = frame[:, side], sides[:, side] / lengths[side]
    turn = np.array([1 + old @ new, *np.cross(old, new)])
    mujoco.mju_mulQuat(quat, turn / np.linalg.norm(turn), quat.copy())
    size[:] = size * ([1, lengths[2], 1] if kind in RODS else lengths)


def _frame(quat: np.ndarray) -> np.ndarray:
    matrix = np.empty(9)
    mujoco.mju_quat2Mat(matrix, quat)
    return matrix.reshape(3, 3)
