"""Lengthen or shorten the limbs of a MuJoCo model, and recompile it."""

from typing import Any

import mujoco
import numpy as np

from metahebb.errors import InputError

_GEOM = mujoco.mjtGeom
_RODS = (_GEOM.mjGEOM_CAPSULE, _GEOM.mjGEOM_CYLINDER)
_SOLIDS = (_GEOM.mjGEOM_BOX, _GEOM.mjGEOM_ELLIPSOID)


def scale_limbs(spec: mujoco.MjSpec, limbs: list[tuple[int, float]]) -> mujoco.MjModel:
    """Scale each (geom index, factor) along its length, from the end nearest its joint."""
    total = spec.compiler.settotalmass
    if not limbs:
        return spec.compile()
    # A fixed total mass would make the other limbs gain what this one loses.
    spec.compiler.settotalmass = -1
    model = spec.compile()
    density = total / model.body_mass.sum() if total > 0 else 1.0
    for geom, factor in limbs:
        _scale(spec, model, geom, factor)
        model = spec.compile()
    model.body_mass[:] *= density
    model.body_inertia[:] *= density
    return model


def _scale(spec: mujoco.MjSpec, model: mujoco.MjModel, index: int, factor: float) -> None:
    geom = next(geom for geom in spec.geoms if geom.id == index)
    if geom.type not in (*_RODS, *_SOLIDS):
        shape = geom.type.name.removeprefix("mjGEOM_").lower()
        raise InputError(
            f'the geom "{geom.name or index}" is a {shape}; '
            "a limb must be a capsule, cylinder, box or ellipsoid"
        )
    body, size = geom.parent, model.geom_size[index].copy()
    long_side = 1 if geom.type in _RODS else int(size.argmax())
    direction = np.eye(3)[2 if geom.type in _RODS else long_side]
    axis, centre = _rotate(direction, model.geom_quat[index]), model.geom_pos[index]
    if axis @ (centre - _anchor(model, body.id)) < 0:
        axis = -axis
    length = 2 * size[long_side]

    def shift(point: np.ndarray) -> np.ndarray:
        """How far a point of the limb's body moves."""
        return (factor - 1) * np.clip((point - centre) @ axis + length / 2, 0, length) * axis

    for child in body.bodies:
        joint = _rotate(_anchor(model, child.id), model.body_quat[child.id])
        _move(child, shift(model.body_pos[child.id] + joint))
    for site in body.sites:
        _move(site, shift(model.site_pos[site.id]))
    for other in body.geoms:
        _move(other, shift(model.geom_pos[other.id]))

    if np.isnan(geom.fromto[0]):
        geom.size[long_side] *= factor
    else:
        ends = geom.fromto.reshape(2, 3)
        geom.fromto = (ends.mean(0) + factor * (ends - ends.mean(0))).ravel()
    geom.mass *= factor  # NaN, and so ignored, where the mass follows from a density
    if body.explicitinertial:
        _stretch_inertia(body, model, axis, factor, shift(model.body_ipos[body.id]))


def _stretch_inertia(
    body: Any, model: mujoco.MjModel, axis: np.ndarray, factor: float, shift: np.ndarray
) -> None:
    """Stretch a declared mass distribution along `axis`, at constant density."""
    frame = np.stack([_rotate(unit, model.body_iquat[body.id]) for unit in np.eye(3)], 1)
    inertia = frame @ np.diag(model.body_inertia[body.id]) @ frame.T
    stretch = np.eye(3) + (factor - 1) * np.outer(axis, axis)
    moment = factor * stretch @ (np.trace(inertia) / 2 * np.eye(3) - inertia) @ stretch
    inertia = np.trace(moment) * np.eye(3) - moment
    body.mass *= factor
    body.ipos = model.body_ipos[body.id] + shift
    body.inertia, body.iquat, body.ialt.type = [0, 0, 0], [1, 0, 0, 0], mujoco.mjtOrientation(0)
    body.fullinertia = inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]


def _anchor(model: mujoco.MjModel, body: int) -> np.ndarray:
    """Where a body is attached, in its own frame."""
    if model.body_jntnum[body] == 0:
        return np.zeros(3)
    return model.jnt_pos[model.body_jntadr[body] + model.body_jntnum[body] - 1]


def _move(element: Any, shift: np.ndarray) -> None:
    frames, frame = [], element.frame
    while frame is not None:
        frames.append(frame)
        frame = frame.frame
    for frame in reversed(frames):  # an element inside a <frame> is placed in that frame's axes
        spec = element.compiler
        quat = mujoco.MjSpec.resolve_orientation(spec.degree, spec.eulerseq, frame.alt)
        quat = np.array(quat) if frame.alt.type != mujoco.mjtOrientation(0) else frame.quat
        shift = _rotate(shift, quat * [1, -1, -1, -1] / np.linalg.norm(quat))
    if hasattr(element, "fromto") and not np.isnan(element.fromto[0]):
        element.fromto += np.tile(shift, 2)
    else:
        element.pos += shift


def _rotate(vector: np.ndarray, quat: np.ndarray) -> np.ndarray:
    turned = np.empty(3)
    mujoco.mju_rotVecQuat(turned, vector, quat)
    return turned
