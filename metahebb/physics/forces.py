"""Forces at the joints: springs, dampers and motors."""

from typing import NamedTuple

import mujoco
import numpy as np

from metahebb.physics.links import Tree
from metahebb.physics.records import Column, take
from metahebb.physics.tracing import Array, Scalar, clip, where, zeros


def _bounds(limited: Array, bounds: Array) -> Array:
    return np.where(limited[:, None], bounds, [-np.inf, np.inf])


class Passive(NamedTuple):
    stiffness: Array  # of each joint
    rest: Array
    damping: Array  # of each degree of freedom

    @classmethod
    def of(cls, model: mujoco.MjModel) -> Passive:
        return cls(model.jnt_stiffness, model.qpos_spring[model.jnt_qposadr], model.dof_damping)


def passive_force(tree: Tree, passive: Passive, qpos: Array, speeds: Array) -> Array:
    force = -passive.damping * speeds
    for joint in range(tree.floating, len(tree.joints)):
        stretch = qpos[tree.coordinate(joint)] - passive.rest[joint]
        force[tree.dof(joint)] -= passive.stiffness[joint] * stretch
    return force


class Motors(NamedTuple):
    """force = gain·ctrl + bias·(1, length, speed), which covers motors and servos."""

    gear: Column
    gain: Column
    bias: Array
    ctrl_range: Array
    force_range: Array
    joint_range: Array  # bounds the sum of all motors on this one's joint

    @classmethod
    def of(cls, model: mujoco.MjModel) -> Motors:
        affine = model.actuator_biastype == mujoco.mjtBias.mjBIAS_AFFINE.value
        return cls(
            model.actuator_gear[:, 0],
            model.actuator_gainprm[:, 0],
            model.actuator_biasprm[:, :3] * affine[:, None],
            _bounds(model.actuator_ctrllimited, model.actuator_ctrlrange),
            _bounds(model.actuator_forcelimited, model.actuator_forcerange),
            _bounds(model.jnt_actfrclimited, model.jnt_actfrcrange)[model.actuator_trnid[:, 0]],
        )


def motor_force(
    tree: Tree, driven: tuple[int, ...], motors: Motors, qpos: Array, qvel: Array, ctrl: Array
) -> tuple[Array, Array]:
    """qfrc_actuator, and the damping that it amounts to: minus its derivative by qvel."""
    force, damping = zeros(tree.nv), zeros(tree.nv)
    for index, joint in enumerate(driven):
        motor, dof = take(motors, index), tree.dof(joint)
        length, speed = motor.gear * qpos[tree.coordinate(joint)], motor.gear * qvel[dof]
        push = motor.gain * clip(ctrl[index], *motor.ctrl_range)
        push += motor.bias[0] + motor.bias[1] * length + motor.bias[2] * speed
        slope = -motor.bias[2] * motor.gear * motor.gear
        push, slope = _saturate(push, slope, *motor.force_range)
        force[dof] += motor.gear * push
        damping[dof] += slope
    for dof, bounds in dict(zip(map(tree.dof, driven), motors.joint_range, strict=True)).items():
        force[dof], damping[dof] = _saturate(force[dof], damping[dof], *bounds)
    return force, damping


def _saturate(force: Scalar, slope: Scalar, low: Scalar, high: Scalar) -> tuple[Scalar, Scalar]:
    return clip(force, low, high), where((force < high) & (-force < -low), slope, 0.0)
