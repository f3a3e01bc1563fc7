"""Forces at the joints: springs, dampers and motors."""

from typing import NamedTuple

import mujoco
import numpy as np

from metahebb.physics.couplings import Joints, driven_sums, padded
from metahebb.physics.links import Tree
from metahebb.physics.records import Column, take
from metahebb.physics.tracing import Array, Scalar, clip, vector, where, zeros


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
    """force = gain·input + bias·(1, length, speed), which covers motors and servos."""

    gears: Array  # on each of its joints, of which a tendon has several
    gain: Column
    bias: Array
    input_range: Array
    force_range: Array
    joint_ranges: Array  # each bounds the sum of all motors on one of those joints

    @classmethod
    def of(cls, model: mujoco.MjModel) -> Motors:
        affine = model.actuator_biastype == mujoco.mjtBias.mjBIAS_AFFINE.value
        joints, coefficients = padded(driven_sums(model))
        direct = model.actuator_actnum == 0
        return cls(
            model.actuator_gear[:, :1] * coefficients,
            model.actuator_gainprm[:, 0],
            model.actuator_biasprm[:, :3] * affine[:, None],
            _bounds(model.actuator_ctrllimited.astype(bool) & direct, model.actuator_ctrlrange),
            _bounds(model.actuator_forcelimited, model.actuator_forcerange),
            _bounds(model.jnt_actfrclimited, model.jnt_actfrcrange)[joints],
        )


def motor_force(
    tree: Tree, driven: Joints, motors: Motors, qpos: Array, qvel: Array, inputs: Array
) -> tuple[Array, Array]:
    """qfrc_actuator, and the damping that it amounts to: minus its derivative by qvel.

    A motor's input is its control or, if it has a filter, its activation.
    """
    force, damping, bounds = zeros(tree.nv), zeros(tree.nv), {}
    for index, joints in enumerate(driven):
        motor, dofs = take(motors, index), list(map(tree.dof, joints))
        gears = motor.gears[: len(joints)]
        length, speed = gears @ qpos[list(map(tree.coordinate, joints))], gears @ qvel[dofs]
        push = motor.gain * clip(inputs[index], *motor.input_range)
        push += motor.bias[0] + motor.bias[1] * length + motor.bias[2] * speed
        push, slope = _saturate(push, -motor.bias[2], *motor.force_range)
        for dof, gear, joint_range in zip(dofs, gears, motor.joint_ranges, strict=False):
            force[dof] += gear * push
            damping[dof] += slope * (gear * gear)
            bounds[dof] = joint_range
    for dof, (low, high) in bounds.items():
        force[dof], damping[dof] = _saturate(force[dof], damping[dof], low, high)
    return force, damping


class Filters(NamedTuple):
    """For each motor whose activation lags behind its control."""

    ctrl_range: Array
    share: Array  # of the difference, that a timestep makes up

    @classmethod
    def of(cls, model: mujoco.MjModel) -> Filters:
        own = np.flatnonzero(model.actuator_actnum)
        ratio = model.opt.timestep / np.maximum(model.actuator_dynprm[own, 0], mujoco.mjMINVAL)
        exact = model.actuator_dyntype[own] == mujoco.mjtDyn.mjDYN_FILTEREXACT.value
        ranges = _bounds(model.actuator_ctrllimited, model.actuator_ctrlrange)
        return cls(ranges[own], np.where(exact, -np.expm1(-ratio), ratio))

    def advance(self, act: Array, ctrl: Array) -> Array:
        goals = vector(*map(clip, ctrl, *self.ctrl_range.T, strict=True))
        return act + (goals - act) * self.share


def _saturate(force: Scalar, slope: Scalar, low: Scalar, high: Scalar) -> tuple[Scalar, Scalar]:
    return clip(force, low, high), where((force < high) & (-force < -low), slope, 0.0)
