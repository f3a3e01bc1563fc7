"""The pose in which a robot starts: on the floor, and facing along x."""

import math
from typing import Literal

import mujoco
import numpy as np

from metahebb.errors import InputError, unknown
from metahebb.tasks.shapes import extent
from metahebb.tasks.walking.root import HINGE, SLIDE, Root

type Direction = Literal["x", "-x", "y", "-y"]

HEADINGS: dict[str, float] = {"x": 0, "y": math.pi / 2, "-x": math.pi, "-y": -math.pi / 2}
_STANDING = ("home", "stand")
# As shares of the robot's size: how far a link may be from its mirror image, and the strides in
# which the floor is looked for.
_ASYMMETRY, _STRIDE = 0.02, 0.02
_MOST_STRIDES = 5000
_CLEARLY_LONGER = 1.2


def find_keyframe(model: mujoco.MjModel, wanted: str | int | bool) -> int | None:
    """True is the one whose name says that it stands, or else the first; False is none."""
    names = [model.key(index).name for index in range(model.nkey)]
    if isinstance(wanted, bool):
        standing = [i for word in _STANDING for i, n in enumerate(names) if word in n.lower()]
        return [*standing, 0][0] if wanted and names else None
    if wanted in range(len(names)):
        return int(wanted)
    if wanted not in names:
        raise unknown("keyframe", wanted, [name or str(i) for i, name in enumerate(names)])
    return names.index(str(wanted))


def posed(model: mujoco.MjModel, root: Root, keyframe: int | None) -> mujoco.MjData:
    """At rest in the keyframe, or in `qpos0`, with each joint inside its range."""
    data = mujoco.MjData(model)
    if keyframe is not None:
        mujoco.mj_resetDataKeyframe(model, data, keyframe)
        data.qvel, data.time = 0, 0
    for joint in root.limbs(model):
        if model.jnt_limited[joint] and model.jnt_type[joint] in (HINGE, SLIDE):
            address, (low, high) = model.jnt_qposadr[joint], model.jnt_range[joint]
            if not low <= data.qpos[address] <= high:
                near = np.clip(data.qpos[address], low, high)
                data.qpos[address] = (low + high) / 2 if keyframe is None else near
    mujoco.mj_normalizeQuat(model, data.qpos)
    mujoco.mj_fwdKinematics(model, data)
    return data


def dimensions(model: mujoco.MjModel, data: mujoco.MjData, root: Root) -> np.ndarray:
    """The robot's length, width and height."""
    if not len(geoms := root.geoms(model)):
        raise InputError("it has no geoms, so it has nothing to walk on")
    return np.ptp(extent(model, data, geoms), axis=0)


def find_forward(model: mujoco.MjModel, data: mujoco.MjData, root: Root) -> Direction:
    """Along its only level slide; else in its only mirror plane; else where it is longer."""
    along_x, along_y = np.abs(root.translation(model)[:2]).max(1)
    if min(along_x, along_y) < 0.9:
        return "x" if along_x >= along_y else "y"
    size, centres = dimensions(model, data, root), data.xipos[root.links]
    centres = centres - (centres.min(0) + centres.max(0)) / 2

    def mirrored(flip: list[int]) -> bool:
        gaps = np.linalg.norm(centres[:, None] - centres * flip, axis=2).min(1)
        return bool(np.quantile(gaps, 0.75) < _ASYMMETRY * size.max())

    faces_x, faces_y = mirrored([1, -1, 1]), mirrored([-1, 1, 1])
    if faces_x != faces_y:
        return "x" if faces_x else "y"
    trunk = np.flatnonzero(model.body_weldid[model.geom_bodyid] == model.body_weldid[root.trunk])
    # Sprawling legs make a robot wider than it is long, so its trunk must agree.
    boxes = [size, *([np.ptp(extent(model, data, trunk), axis=0)] if len(trunk) else [])]
    return "y" if all(box[1] > _CLEARLY_LONGER * box[0] for box in boxes) else "x"


def face_x(model: mujoco.MjModel, data: mujoco.MjData, root: Root, forward: str) -> None:
    """Turn the robot: in `data` if it is free, and in `model` if it runs on slides."""
    if forward not in HEADINGS:
        raise unknown("forward direction", forward, HEADINGS)
    if half := -HEADINGS[forward] / 2:
        address = model.jnt_qposadr[root.joints[0]]
        top = model.body_rootid[root.trunk]
        quat = data.qpos[address + 3 : address + 7] if root.free else model.body_quat[top]
        mujoco.mju_mulQuat(quat, np.array([math.cos(half), 0, 0, math.sin(half)]), quat.copy())
        if not root.free:
            model.body_sameframe[top] = mujoco.mjtSameFrame.mjSAMEFRAME_NONE
            mujoco.mj_setConst(model, mujoco.MjData(model))
        mujoco.mj_fwdKinematics(model, data)
    if np.abs(root.translation(model)[0]).max() < 0.5:
        raise InputError(f"it has no free joint, and no slide along {forward[-1]}")


def put_on_floor(model: mujoco.MjModel, data: mujoco.MjData, root: Root) -> bool:
    """Raise or lower the robot until it just touches something fixed. Returns whether it does."""
    upward, start = np.linalg.pinv(root.translation(model))[:, 2], data.qpos.copy()
    stride = _STRIDE * dimensions(model, data, root).max()

    def touches(height: float) -> bool:
        data.qpos = start + height * upward
        mujoco.mj_fwdKinematics(model, data)
        mujoco.mj_collision(model, data)
        links = model.geom_bodyid[data.contact.geom[data.contact.dist < 0]]
        return bool((root.links[links].any(1) & (model.body_treeid[links] < 0).any(1)).any())

    sunk = touches(0)
    heights = np.arange(1, _MOST_STRIDES if upward.any() else 0) * (stride if sunk else -stride)
    beyond = next((height for height in heights if touches(height) != sunk), None)
    if beyond is None:
        touches(0)
        return False
    clear = beyond if sunk else beyond + stride
    for halving in range(1, 16):
        if not touches(clear - stride / 2**halving):
            clear -= stride / 2**halving
    touches(clear)
    return True
