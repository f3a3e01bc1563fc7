"""The quadruped's numbers, as Bullet has them once it has imported its model.

The importer takes the density of water, drops the armature and damping, and gives a limb the
inertia of its bounding box. MuJoCo's model only holds the result; it never steps.
"""

import math
from collections.abc import Sequence

import mujoco
import numpy as np
from protocol import DT

BIRTH_HEIGHT = 0.75
# The order of the legs, as their corners' signs of x and y.
CORNERS = ((1, 1), (-1, 1), (-1, -1), (1, -1))
# In degrees: each leg's hip, then its ankle.
RANGES = np.array([span for x, _ in CORNERS for span in ((-40, 40), sorted((30 * x, 100 * x)))])

_DENSITY, _TORSO_RADIUS, _LIMB_RADIUS, _TORQUE = 1000, 0.25, 0.08, 250
_BOX_MARGIN = 0.04
# Contact begins at this share of the distance from a link's centre to a corner of its box.
_CONTACT_SHARE = 0.02


def model(shins: Sequence[float], substeps: int) -> mujoco.MjModel:
    """`shins` has a factor on each leg's."""
    spec = mujoco.MjSpec()
    spec.option.timestep, spec.option.gravity, spec.nuser_jnt = DT / substeps, (0, 0, -9.8), 1
    spec.default.geom.conaffinity, spec.default.geom.friction[0] = 0, 1.5
    floor = spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
    floor.conaffinity, floor.friction[0] = 1, 0.8
    torso = spec.worldbody.add_body(pos=(0, 0, BIRTH_HEIGHT))
    torso.add_freejoint()
    margin = _CONTACT_SHARE * math.sqrt(3) * _TORSO_RADIUS
    torso.add_geom(size=(_TORSO_RADIUS, 0, 0), density=_DENSITY, margin=margin)
    for leg, ((x, y), shin) in enumerate(zip(CORNERS, shins, strict=True)):
        span = np.array([0.2 * x, 0.2 * y, 0])
        thigh = _limb(_limb(torso, np.zeros(3), span), span, span)
        foot = _limb(thigh, span, 2 * shin * span)
        for index, link, axis in (2 * leg, thigh, (0, 0, 1)), (2 * leg + 1, foot, (-x * y, 1, 0)):
            name, length = f"joint{index}", math.hypot(*axis)
            link.add_joint(name=name, axis=axis, range=RANGES[index], userdata=[length])
            spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT).gear[0] = _TORQUE
    return spec.compile()


def _limb(parent: mujoco.MjsBody, start: np.ndarray, span: np.ndarray) -> mujoco.MjsBody:
    mass = _DENSITY * math.pi * _LIMB_RADIUS**2 * (math.hypot(*span) + 4 / 3 * _LIMB_RADIUS)
    box = abs(span) + 2 * (_LIMB_RADIUS + _BOX_MARGIN)
    link = parent.add_body(pos=start, ipos=span / 2, mass=mass, explicitinertial=True)
    link.inertia = mass / 12 * (box @ box - box**2)
    link.add_geom(
        type=mujoco.mjtGeom.mjGEOM_CAPSULE,
        size=(_LIMB_RADIUS, 0, 0),
        fromto=(0, 0, 0, *span),
        margin=_CONTACT_SHARE * math.hypot(*box) / 2,
    )
    return link
