"""For `fast` physics: a model that the kernel covers, near to one that it does not."""

import copy
from typing import NamedTuple

import mujoco
import numpy as np

from metahebb.physics.collision import BOX, CAPSULE, PLANE, SPHERE, candidate_pairs
from metahebb.physics.support import unsupported
from metahebb.tasks.shapes import support

_Shape = mujoco.mjtGeom
_CURVED = tuple(getattr(_Shape, f"mjGEOM_{n}").value for n in ("ELLIPSOID", "CYLINDER", "MESH"))
# A shape with more points that can touch must fit so much better.
_PREFERENCE = {SPHERE: 1.0, CAPSULE: 1.3, BOX: 1.7}
_MOST_SELF_PAIRS = 100
_FLOOR_ONLY = 1 << 30
_MOST_IMPEDANCE = 0.99


def _directions(count: int) -> np.ndarray:
    """Evenly spread over the sphere, along a Fibonacci spiral."""
    z, angle = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - 5**0.5)
    return np.stack([np.sqrt(1 - z * z) * np.cos(angle), np.sqrt(1 - z * z) * np.sin(angle), z], 1)


_DIRECTIONS = _directions(256)


class Fit(NamedTuple):
    """A simple shape inside a geom's convex hull, in the geom's frame."""

    centre: np.ndarray
    axis: np.ndarray
    size: np.ndarray
    gap: float  # between the two, on average


def fit(model: mujoco.MjModel, geom: int, shape: int) -> Fit:
    """Least squares on how far each reaches in every direction; then shrunk to stay inside."""
    d, z, ones = _DIRECTIONS, np.array([0.0, 0.0, 1.0]), np.ones((len(_DIRECTIONS), 1))
    reach = np.vecdot(support(model, geom, d), d)

    def solve(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        matrix = np.hstack([d, *columns])
        unknowns = np.linalg.lstsq(matrix, reach)[0]
        return unknowns, reach - matrix @ unknowns

    if shape == BOX:
        unknowns, gaps = solve(abs(d))
        size = np.maximum(unknowns[3:] + (gaps / abs(d).sum(1)).min(), 0.1 * abs(unknowns[3:]))
        return Fit(unknowns[:3], z, size, np.mean(abs(reach - d @ unknowns[:3] - abs(d) @ size)))
    half = np.eye(3)[model.geom_aabb[geom, 3:].argmax()] * (shape == CAPSULE)
    for _ in range(8 if shape == CAPSULE else 1):  # which end leads depends on the axis
        unknowns, gaps = solve(d * np.sign(d @ half)[:, None], ones)
        half = unknowns[3:6]
    radius, length = max(unknowns[6] + gaps.min(), 0.1 * abs(unknowns[6])), np.linalg.norm(half)
    size, gap = np.array([radius, length, 0]), np.mean(abs(gaps + unknowns[6] - radius))
    return Fit(unknowns[:3], half / length if length > 1e-9 else z, size, gap)


class Approximation:
    """Decides once, on the intact model, so that all of a robot's bodies keep one structure."""

    def __init__(self, intact: mujoco.MjModel, *, allowed: bool = True) -> None:
        self._needed = allowed and unsupported(intact) is not None
        self._fits: dict[tuple[int, int, bytes], Fit] = {}
        pairs = candidate_pairs(intact) if self._needed else np.zeros((0, 2), int)
        self._geoms = geoms = np.unique(pairs)
        moving = geoms[intact.body_treeid[intact.geom_bodyid[geoms]] >= 0]
        curved = moving[np.isin(intact.geom_type[moving], _CURVED)].tolist()
        self._wheels = {geom for geom in curved if _is_wheel(intact, geom)}
        self._shapes = {geom: self._best_shape(intact, geom) for geom in curved}
        types = intact.geom_type.copy()
        types[curved] = list(self._shapes.values())
        on_floor = types[pairs[:, 0]] == PLANE
        own = pairs[np.isin(pairs, moving).all(1)]
        many = (types[own] != BOX).all(1).sum() > _MOST_SELF_PAIRS
        self._ghosts = np.array([g for g in np.unique(own) if many or types[g] == BOX], int)
        self._floors, self._grounded = pairs[on_floor].T
        changes = {
            f"simpler shapes for {len(curved)} geoms": bool(curved),
            f"{len(self._ghosts)} geoms that touch only the floor": bool(len(self._ghosts)),
            "friction pyramids": intact.opt.cone == mujoco.mjtCone.mjCONE_ELLIPTIC,
            "no torsional or rolling friction": (intact.geom_condim[geoms] > 3).any(),
            "the default solver": True,
        }
        self.changes = [words for words, made in changes.items() if made and self._needed]

    def __call__(self, model: mujoco.MjModel) -> mujoco.MjModel:
        """Masses and inertias stay as they are."""
        if not self._needed:
            return model
        near = copy.copy(model)
        _plain_solver(near.opt)
        for geom, shape in self._shapes.items():
            _reshape(near, geom, shape, self._fit(model, geom, shape))
        near.geom_condim[:] = np.minimum(near.geom_condim, 3)
        near.geom_solimp[:, :2] = np.minimum(near.geom_solimp[:, :2], _MOST_IMPEDANCE)
        near.geom_contype[self._ghosts] = 0
        near.geom_conaffinity[self._ghosts] = _FLOOR_ONLY * np.isin(self._ghosts, self._grounded)
        near.geom_contype[self._floors] |= _FLOOR_ONLY
        for links, geoms in (
            (near.body_contype, near.geom_contype),
            (near.body_conaffinity, near.geom_conaffinity),
        ):
            np.bitwise_or.at(links, near.geom_bodyid, geoms)
        return near

    def _best_shape(self, model: mujoco.MjModel, geom: int) -> int:
        if geom in self._wheels:
            return SPHERE
        return min(_PREFERENCE, key=lambda s: _PREFERENCE[s] * self._fit(model, geom, s).gap)

    def _fit(self, model: mujoco.MjModel, geom: int, shape: int) -> Fit:
        if geom in self._wheels:
            return Fit(np.zeros(3), np.eye(3)[2], model.geom_size[geom] * [1, 0, 0], 0.0)
        key = geom, shape, model.geom_size[geom].tobytes()
        if key not in self._fits:
            if len(self._fits) > 16 * len(self._geoms):  # a limb's length may be drawn at random
                self._fits.clear()
            self._fits[key] = fit(model, geom, shape)
        return self._fits[key]


def _is_wheel(model: mujoco.MjModel, geom: int) -> bool:
    """A disc on its own hinge. It must keep its radius, though a sphere is far wider."""
    link, (radius, half) = model.geom_bodyid[geom], model.geom_size[geom, :2]
    if model.geom_type[geom] != _Shape.mjGEOM_CYLINDER.value or half > radius:
        return False
    axis = np.zeros(3)
    mujoco.mju_rotVecQuat(axis, np.eye(3)[2], model.geom_quat[geom])
    spinning = (model.jnt_bodyid == link) & (model.jnt_type == mujoco.mjtJoint.mjJNT_HINGE.value)
    return bool((abs(model.jnt_axis[spinning & ~model.jnt_limited] @ axis) > 0.99).any())


def _plain_solver(options: mujoco.MjOption) -> None:
    default = mujoco.MjOption()
    if options.cone != default.cone:
        options.impratio = default.impratio  # in a pyramid it would stiffen the normal force too
    for name in "cone", "solver", "iterations", "ls_iterations", "tolerance", "noslip_iterations":
        setattr(options, name, getattr(default, name))
    if options.integrator == mujoco.mjtIntegrator.mjINT_IMPLICIT:
        options.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    options.disableflags &= ~mujoco.mjtDisableBit.mjDSBL_EULERDAMP.value
    # The tree of bounding boxes is that of the old shapes.
    options.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE.value


def _reshape(model: mujoco.MjModel, geom: int, shape: int, fitted: Fit) -> None:
    shift, turn, quat = np.zeros(3), np.zeros(4), model.geom_quat[geom].copy()
    mujoco.mju_rotVecQuat(shift, fitted.centre, quat)
    mujoco.mju_quatZ2Vec(turn, fitted.axis)
    mujoco.mju_mulQuat(model.geom_quat[geom], quat, turn)
    model.geom_pos[geom] += shift
    model.geom_type[geom], model.geom_dataid[geom], model.geom_size[geom] = shape, -1, fitted.size
    model.geom_sameframe[geom] = mujoco.mjtSameFrame.mjSAMEFRAME_NONE.value
    model.geom_rbound[geom] = bound = fitted.size.sum()
    model.geom_aabb[geom] = 0, 0, 0, bound, bound, bound
