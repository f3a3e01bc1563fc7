"""The geometry of a limb edit, in a model's MjSpec."""

from typing import Any, NamedTuple

import mujoco
import numpy as np

from metahebb.errors import InputError

_GEOM = mujoco.mjtGeom
RODS = (_GEOM.mjGEOM_CAPSULE, _GEOM.mjGEOM_CYLINDER)
SOLIDS = (_GEOM.mjGEOM_BOX, _GEOM.mjGEOM_ELLIPSOID)
_HIDDEN_GROUP = 5


def stretch_limbs(
    spec: mujoco.MjSpec, model: mujoco.MjModel, factors: dict[int, float]
) -> mujoco.MjModel:
    """Scale each geom along its length, and compile. `model` is what `spec` compiles to now."""
    geoms, links = {geom.id: geom for geom in spec.geoms}, dict[int, list[_Limb]]()
    for index, factor in factors.items():
        links.setdefault(model.geom_bodyid[index], []).append(_Limb.of(geoms[index], model, factor))
    for limbs in links.values():
        _scale_link(model, limbs)
    try:
        edited = spec.compile()
    except ValueError as error:
        reason = " ".join(str(error).split())
        raise InputError(f"MuJoCo refuses a limb of this length: {reason}") from None
    for link in links:
        show_limbs(edited, link)
    return edited


def set_row(
    spec: mujoco.MjSpec, model: mujoco.MjModel, name: str, row: int, values: tuple[float, ...]
) -> None:
    """Make `spec` compile to these values in a row of `geom_size`, or of a part's `pos`."""
    parts = {"geom": spec.geoms, "site": spec.sites, "body": spec.bodies}[name.partition("_")[0]]
    part, old = next(part for part in parts if part.id == row), getattr(model, name)[row]
    if name != "geom_size":
        _move(part, np.array(values) - old)
    elif np.isnan(part.fromto[0]):
        part.size = values
    else:
        long_side = 1 if part.type in RODS else 2
        part.size[0] = values[0]
        _stretch(part, long_side, values[long_side] / old[long_side])


class _Limb(NamedTuple):
    """A geom's long axis in its link's frame, pointing away from the link's joint."""

    geom: Any
    centre: np.ndarray
    axis: np.ndarray
    length: float
    long_side: int
    factor: float

    @staticmethod
    def of(geom: Any, model: mujoco.MjModel, factor: float = 1.0) -> _Limb:
        size, centre = model.geom_size[geom.id], model.geom_pos[geom.id]
        long_side = 1 if geom.type in RODS else int(size.argmax())
        axis = rotate(np.eye(3)[2 if geom.type in RODS else long_side], model.geom_quat[geom.id])
        if axis @ (centre - anchor(model, geom.parent.id)) < 0:
            axis = -axis
        return _Limb(geom, centre, axis, 2 * size[long_side], long_side, factor)

    @property
    def ends(self) -> np.ndarray:
        return self.centre + np.outer([-0.5, 0.5], self.length * self.axis)

    def reach(self, point: np.ndarray) -> Any:
        """How much of the limb lies between its near end and a point, or each of several."""
        return np.clip((point - self.centre) @ self.axis + self.length / 2, 0, self.length)


def _scale_link(model: mujoco.MjModel, limbs: list[_Limb]) -> None:
    """Scale some geoms of one link, each from its near end, and move what lies beyond them."""
    link, scaled = limbs[0].geom.parent, {limb.geom.id: limb for limb in limbs}

    def shift(point: np.ndarray) -> np.ndarray:
        total = np.zeros(3)
        for index, limb in enumerate(limbs):
            reach = limb.reach(point)
            if index:  # where two run side by side, the first has already moved the point
                beside = limb.reach(np.concatenate([other.ends for other in limbs[:index]]))
                reach -= np.clip(reach, beside.min(), beside.max()) - beside.min()
            total += (limb.factor - 1) * reach * limb.axis
        return total

    # What has no length of its own, a declared mass or a mesh, follows the link's share of limb.
    solid = collides(model, limbs[0].geom.id)
    peers = [
        _Limb.of(geom, model)
        for geom in link.geoms
        if geom.type in (*RODS, *SOLIDS)
        and (geom.id in scaled or collides(model, geom.id) == solid)
    ]
    share = float(
        np.average(
            [scaled.get(peer.geom.id, peer).factor for peer in peers],
            weights=[_volume(model, peer) for peer in peers],
        )
    )

    for child in link.bodies:
        joint = rotate(anchor(model, child.id), model.body_quat[child.id])
        _move(child, shift(model.body_pos[child.id] + joint))
    for site in link.sites:
        _move(site, shift(model.site_pos[site.id]))
    for geom in link.geoms:
        if limb := scaled.get(geom.id):
            growth = (limb.factor - 1) * limb.reach(limb.centre) * limb.axis
            _move(geom, growth + (shift(limb.ends[0]) if len(limbs) > 1 else 0))
            _stretch(geom, limb.long_side, limb.factor)
            geom.mass *= limb.factor  # NaN, and so ignored, where the mass follows from a density
        else:
            _move(geom, shift(model.geom_pos[geom.id]))
            if geom.type == _GEOM.mjGEOM_MESH and not collides(model, geom.id):
                geom.mass, geom.density = geom.mass * share, geom.density * share
    if link.explicitinertial:
        axis = max(limbs, key=lambda limb: limb.length).axis
        _stretch_inertia(link, model, axis, share, shift(model.body_ipos[link.id]))


def _stretch(geom: Any, long_side: int, factor: float) -> None:
    if np.isnan(geom.fromto[0]):
        geom.size[long_side] *= factor
    else:
        ends = geom.fromto.reshape(2, 3)
        geom.fromto = (ends.mean(0) + factor * (ends - ends.mean(0))).ravel()


def _volume(model: mujoco.MjModel, limb: _Limb) -> float:
    """Without a capsule's caps, which keep their size."""
    size = model.geom_size[limb.geom.id]
    if limb.geom.type in RODS:
        return float(np.pi * size[0] ** 2 * limb.length)
    return float(size.prod() * (8 if limb.geom.type == _GEOM.mjGEOM_BOX else 4 * np.pi / 3))


def collides(model: mujoco.MjModel, geom: int) -> bool:
    paired = geom in model.pair_geom1 or geom in model.pair_geom2
    return bool(paired or model.geom_contype[geom] or model.geom_conaffinity[geom])


def show_limbs(model: mujoco.MjModel, link: int) -> None:
    """A mesh that is only drawn keeps its length, so draw what collides in its place."""
    geoms = np.flatnonzero(model.geom_bodyid == link)
    solid = np.array([collides(model, int(geom)) for geom in geoms], bool)
    skins = geoms[~solid & (model.geom_type[geoms] == _GEOM.mjGEOM_MESH.value)]
    if len(skins) and solid.any():
        model.geom_group[geoms[solid]] = model.geom_group[skins[0]]
        model.geom_group[skins] = _HIDDEN_GROUP


def stretched_inertia(
    model: mujoco.MjModel, link: int, axis: np.ndarray, factor: float
) -> np.ndarray:
    """A link's inertia in its own frame, once its mass is stretched at constant density."""
    frame = np.stack([rotate(unit, model.body_iquat[link]) for unit in np.eye(3)], 1)
    inertia = frame @ np.diag(model.body_inertia[link]) @ frame.T
    stretch = np.eye(3) + (factor - 1) * np.outer(axis, axis)
    moment = factor * stretch @ (np.trace(inertia) / 2 * np.eye(3) - inertia) @ stretch
    return np.trace(moment) * np.eye(3) - moment


def _stretch_inertia(
    body: Any, model: mujoco.MjModel, axis: np.ndarray, factor: float, shift: np.ndarray
) -> None:
    """Stretch a declared mass distribution along `axis`."""
    inertia = stretched_inertia(model, body.id, axis, factor)
    body.mass *= factor
    body.ipos = model.body_ipos[body.id] + shift
    body.inertia, body.iquat, body.ialt.type = [0, 0, 0], [1, 0, 0, 0], mujoco.mjtOrientation(0)
    body.fullinertia = inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]


def anchor(model: mujoco.MjModel, body: int) -> np.ndarray:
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
        shift = rotate(shift, quat * [1, -1, -1, -1] / np.linalg.norm(quat))
    if hasattr(element, "fromto") and not np.isnan(element.fromto[0]):
        element.fromto += np.tile(shift, 2)
    else:
        element.pos += shift


def rotate(vector: np.ndarray, quat: np.ndarray) -> np.ndarray:
    turned = np.empty(3)
    mujoco.mju_rotVecQuat(turned, vector, quat)
    return turned
