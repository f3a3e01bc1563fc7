"""Read from a model's file all that the task needs to know of its robot."""

import copy
import functools
import hashlib
import math
from pathlib import Path
from typing import NamedTuple

import mujoco
import numpy as np

from metahebb.errors import InputError
from metahebb.system.model_files import model_files
from metahebb.tasks.models import read_model
from metahebb.tasks.shapes import extent
from metahebb.tasks.walking import stance
from metahebb.tasks.walking.controls import Controls
from metahebb.tasks.walking.root import Root
from metahebb.tasks.walking.scene import Scene, arrange
from metahebb.tasks.walking.terms import Trunk

# A robot has fallen below this share of its standing height, or beyond this tilt in degrees.
LOWEST, STEEPEST = 0.65, 60.0
_SETTLING_SECONDS = 1.0
_AT_REST = 0.5  # the fastest that a joint may then move
_EARTH = 9.81


class Robot(NamedTuple):
    """It is shared: copy its model before changing it."""

    scene: Scene
    root: Root
    forward: str
    keyframe: int | None
    settled: bool
    grounded: bool
    trunk: Trunk  # with the standing pose
    act: np.ndarray
    controls: Controls
    size: np.ndarray


def read_robot(
    path: Path, link: str | None, forward: str | None, keyframe: str | int | bool, scenery: bool
) -> Robot:
    digest = hashlib.sha1(usedforsecurity=False)
    for file in sorted(model_files(path) | {path}):
        digest.update(file.read_bytes())
    return _read(path, digest.digest(), link, forward, keyframe, scenery)


# Planning a run builds a dozen envs, and a robot with meshes takes a second to read.
@functools.lru_cache(maxsize=2, typed=True)
def _read(
    path: Path,
    digest: bytes,
    link: str | None,
    forward: str | None,
    keyframe: str | int | bool,
    scenery: bool,
) -> Robot:
    spec = read_model(str(path))
    try:
        return _stand(arrange(spec, link, scenery), link, forward, keyframe)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def _stand(scene: Scene, link: str | None, forward: str | None, wanted: str | int | bool) -> Robot:
    model = scene.model
    root, keyframe = Root.of(model, link), stance.find_keyframe(model, wanted)
    data = stance.posed(model, root, keyframe)
    forward = forward or stance.find_forward(model, data, root)
    stance.face_x(model, data, root, forward)
    grounded = stance.put_on_floor(model, data, root)
    if root.can_fall(model) and not grounded:
        raise InputError(
            "none of its geoms can touch the floor, so it would fall for ever; "
            "check their contype and conaffinity"
        )
    floor = extent(model, data, root.geoms(model))[0, 2]
    size, trunk = stance.dimensions(model, data, root), Trunk.of(model, data, root, floor)
    weight = _EARTH * model.body_mass[root.links].sum()
    controls = Controls.of(model, data, weight, max(trunk.height, size.max() / 4))
    _hold(model, data, controls)
    if rested := _settled(model, data, trunk):
        data, trunk = rested, Trunk.of(model, rested, root, floor)
        size = stance.dimensions(model, data, root)
    act = data.act.copy()
    return Robot(scene, root, forward, keyframe, bool(rested), grounded, trunk, act, controls, size)


def _hold(model: mujoco.MjModel, data: mujoco.MjData, controls: Controls) -> None:
    """Set the controls of action 0, and each actuator's state to where those leave it."""
    data.ctrl, dynamics = controls.centre, mujoco.mjtDyn
    for motor in np.flatnonzero(model.actuator_actnum == 1):
        kind, state = dynamics(model.actuator_dyntype[motor]), model.actuator_actadr[motor]
        if kind in (dynamics.mjDYN_FILTER, dynamics.mjDYN_FILTEREXACT):
            data.act[state] = data.ctrl[model.actuator_ctrladr[motor]]
        elif kind == dynamics.mjDYN_INTEGRATOR and model.actuator_biasprm[motor, 1]:
            data.act[state] = data.actuator_length[model.actuator_outadr[motor]]


def _settled(model: mujoco.MjModel, placed: mujoco.MjData, trunk: Trunk) -> mujoco.MjData | None:
    """Where it comes to rest under action 0; None if it falls, as one without servos may."""
    data = copy.copy(placed)
    for _ in range(math.ceil(_SETTLING_SECONDS / model.opt.timestep)):
        mujoco.mj_step(model, data)
        height, upright = trunk.posture(data.qpos)
        if height < LOWEST * trunk.height or upright < math.cos(math.radians(STEEPEST / 3)):
            return None
    if data.warning.number.any() or np.abs(data.qvel).max() > _AT_REST:
        return None
    mujoco.mj_fwdKinematics(model, data)
    return data
