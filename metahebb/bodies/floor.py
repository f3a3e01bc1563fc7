"""Keep a robot whose limbs have changed out of the floor, which would throw it into the air."""

from typing import NamedTuple

import mujoco
import numpy as np

# A plane takes one lift. A limb that has gone right through a slab takes several.
_MOST_LIFTS = 200
_ROUNDING = 1e-9
_FREE, _SLIDE = mujoco.mjtJoint.mjJNT_FREE.value, mujoco.mjtJoint.mjJNT_SLIDE.value


class _Overlap(NamedTuple):
    depth: float
    margin: float
    link: int


def depths(model: mujoco.MjModel, data: mujoco.MjData, scratch: mujoco.MjData) -> dict[int, float]:
    """For each moving object that `data` puts inside something fixed: how deep."""
    return {tree: each.depth for tree, each in _overlaps(model, data, scratch).items()}


def lift(
    model: mujoco.MjModel, data: mujoco.MjData, scratch: mujoco.MjData, allowed: dict[int, float]
) -> bool:
    """Stand on the floor each object that is deeper than `allowed`. Returns whether it could."""
    start = data.qpos.copy()
    for _ in range(_MOST_LIFTS):
        overlaps = _overlaps(model, data, scratch).items()
        sunk = [each for tree, each in overlaps if each.depth > allowed.get(tree, 0) + _ROUNDING]
        if not sunk:
            return True
        if not all(_raise(model, data, scratch, each) for each in sunk):
            break
    data.qpos[:] = start
    return False


def _overlaps(
    model: mujoco.MjModel, data: mujoco.MjData, scratch: mujoco.MjData
) -> dict[int, _Overlap]:
    """Each tree's deepest. `data` is left alone, since computing in it would change its future."""
    if not np.isfinite(data.qpos).all():
        return {}
    scratch.qpos, scratch.mocap_pos, scratch.mocap_quat = data.qpos, data.mocap_pos, data.mocap_quat
    mujoco.mj_fwdKinematics(model, scratch)
    mujoco.mj_collision(model, scratch)
    contacts, found = scratch.contact, {}
    for index in np.argsort(-contacts.dist):
        distance, geoms = contacts.dist[index], contacts.geom[index]
        moving = [link for link in model.geom_bodyid[geoms] if model.body_treeid[link] >= 0]
        if distance < 0 and len(moving) == 1 and geoms.min() >= 0:
            overlap = _Overlap(-distance, max(0, contacts.includemargin[index]), moving[0])
            found[int(model.body_treeid[overlap.link])] = overlap
    return found


def _raise(
    model: mujoco.MjModel, data: mujoco.MjData, scratch: mujoco.MjData, overlap: _Overlap
) -> bool:
    """Move the free joint, or the upright slide, that is nearest the root."""
    chain = [overlap.link]
    while chain[-1]:
        chain.append(model.body_parentid[chain[-1]])
    height = overlap.depth + overlap.margin
    for joint in np.flatnonzero(np.isin(model.jnt_bodyid, chain)):
        address, upward = model.jnt_qposadr[joint], scratch.xaxis[joint, 2]
        if model.jnt_type[joint] == _FREE:
            data.qpos[address + 2] += height
            return True
        if model.jnt_type[joint] == _SLIDE and abs(upward) > 0.5:
            data.qpos[address] += height / upward
            return True
    return False
