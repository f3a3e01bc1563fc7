"""What an action of 0, and of ±1, means for each type of actuator."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from metahebb.errors import InputError

_Input, _Gain, _Drive = mujoco.mjtCtrlInput, mujoco.mjtGain, mujoco.mjtTrn
_INPUTS = (_Input.mjINPUT_POS.value, _Input.mjINPUT_VEL.value, _Input.mjINPUT_FF.value)
_KINDS = ("position", "velocity", "force")
# What an action of 1 asks of a joint, in radians and in radians a second.
_SWING, _SPEED = 0.6, 10.0


class Controls(NamedTuple):
    """ctrl = centre + reach·action. MuJoCo then clips it to any `ctrlrange`."""

    centre: np.ndarray
    reach: np.ndarray
    kinds: tuple[str, ...]
    names: tuple[str, ...]

    @staticmethod
    def of(model: mujoco.MjModel, data: mujoco.MjData, weight: float, height: float) -> Controls:
        """`data` has the standing pose, with any keyframe's controls."""
        mujoco.mj_transmission(model, data)
        rows = []
        for motor in range(model.nactuator):
            name = model.actuator(motor).name or str(motor)
            for offset, kind in enumerate(_kinds(model, motor)):
                control = model.actuator_ctrladr[motor] + offset
                centre, reach = _natural(model, data, motor, kind, weight, height)
                if kind == "position" and data.ctrl.any():
                    centre = data.ctrl[control]  # it may lean against gravity
                if model.actuator_ctrllimited[control]:
                    low, high = model.actuator_ctrlrange[control]
                    if kind == "other" or (kind != "position" and not low < 0 < high):
                        centre = (low + high) / 2
                    centre = np.clip(centre, low, high)
                    span = max(centre - low, high - centre)
                    reach = min(reach, span) if kind == "position" else span
                if not 0 < reach < math.inf:
                    raise InputError(
                        f'nothing says what the actuator "{name}" takes; give it a ctrlrange'
                    )
                rows.append((centre, reach, kind, name))
        centres, reaches, kinds, names = zip(*rows, strict=True)
        return Controls(np.array(centres), np.array(reaches), kinds, names)


def _kinds(model: mujoco.MjModel, motor: int) -> list[str]:
    """What each of its controls sets."""
    gain, count = _Gain(model.actuator_gaintype[motor]), model.actuator_ctrlnum[motor]
    if gain == _Gain.mjGAIN_PID:
        inputs = model.actuator_ctrlspec[motor]
        return [kind for kind, bit in zip(_KINDS, _INPUTS, strict=True) if inputs & bit]
    if gain != _Gain.mjGAIN_FIXED or model.actuator_plugin[motor] >= 0:
        return ["other"] * count
    affine = model.actuator_biastype[motor] == mujoco.mjtBias.mjBIAS_AFFINE.value
    _, stiffness, damping = -model.actuator_biasprm[motor, :3] * affine
    if model.actuator_dyntype[motor] == mujoco.mjtDyn.mjDYN_INTEGRATOR.value:
        return ["velocity" if stiffness > 0 else "other"]
    return ["position" if stiffness > 0 else "velocity" if damping > 0 else "force"]


def _natural(
    model: mujoco.MjModel, data: mujoco.MjData, motor: int, kind: str, weight: float, height: float
) -> tuple[float, float]:
    """The centre and the reach of a control that has no range."""
    output, pid = (
        model.actuator_outadr[motor],
        model.actuator_gaintype[motor] == _Gain.mjGAIN_PID.value,
    )
    gain, bias = model.actuator_gainprm[motor, 0], model.actuator_biasprm[motor]
    if kind == "other" or not (gain or pid):
        return 0.0, math.inf
    entries = slice(start := data.moment_rowadr[output], start + data.moment_rownnz[output])
    joints = model.dof_jntid[data.moment_colind[entries]]
    # A slide's stroke is that of a leg, as long as the robot is high, that turns by a radian.
    strokes = np.where(model.jnt_type[joints] == mujoco.mjtJoint.mjJNT_SLIDE.value, height / 2, 1)
    lever = float(np.abs(data.actuator_moment[entries]) @ strokes)
    if kind == "position":
        length = data.actuator_length[output]
        centre, per_length = (
            (length, 1) if pid else (-(bias[0] + bias[1] * length) / gain, bias[1] / gain)
        )
        return centre, _SWING * lever * abs(per_length)
    if kind == "velocity":
        integrates = model.actuator_dyntype[motor] == mujoco.mjtDyn.mjDYN_INTEGRATOR.value
        return 0.0, _SPEED * lever * (1 if pid else abs(bias[1 if integrates else 2] / gain))
    return 0.0, _strength(model, motor, lever, weight * height / 2) / (1 if pid else abs(gain))


def _strength(model: mujoco.MjModel, motor: int, lever: float, torque: float) -> float:
    """The actuator's greatest force; if it has none, that which gives this torque."""
    if model.actuator_forcelimited[motor]:
        return float(np.abs(model.actuator_forcerange[motor]).max())
    joint = model.actuator_trnid[motor, 0]
    if model.actuator_trntype[motor] == _Drive.mjTRN_JOINT.value and model.jnt_actfrclimited[joint]:
        gear = abs(model.actuator_gear[model.actuator_outadr[motor], 0])
        return float(np.abs(model.jnt_actfrcrange[joint]).max() / gear) if gear else math.inf
    return torque / lever if lever else math.inf
