"""Sums of joints: what a fixed tendon measures, and the equalities that tie such sums together."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from metahebb.physics.constraints import Rows, Softness
from metahebb.physics.links import Tree
from metahebb.physics.records import Column, take
from metahebb.physics.tracing import Array, vector, where, zeros

type Terms = list[tuple[int, float]]  # joints, each with its coefficient
type Joints = tuple[tuple[int, ...], ...]  # those of each of several sums


def terms(model: mujoco.MjModel, index: int, *, tendon: bool) -> Terms:
    """Of a fixed tendon, or of a joint by itself."""
    if not tendon:
        return [(int(index), 1.0)]
    wraps = slice(start := model.tendon_adr[index], start + model.tendon_num[index])
    return list(zip(model.wrap_objid[wraps].tolist(), model.wrap_prm[wraps].tolist(), strict=True))


def driven_sums(model: mujoco.MjModel) -> list[Terms]:
    """For each motor, the sum that it pulls on."""
    tendons = (model.actuator_trntype == mujoco.mjtTrn.mjTRN_TENDON.value).tolist()
    rows = zip(model.actuator_trnid[:, 0], tendons, strict=True)
    return [terms(model, index, tendon=tendon) for index, tendon in rows]


def joints_of(sums: list[Terms]) -> Joints:
    return tuple(tuple(joint for joint, _ in each) for each in sums)


def padded(sums: list[Terms]) -> tuple[Array, Array]:
    """The joints and the coefficients, with a row for each sum."""
    shape = len(sums), max(map(len, sums), default=1)
    joints, coefficients = np.zeros(shape, int), np.zeros(shape)
    for row, each in enumerate(sums):
        joints[row, : len(each)], coefficients[row, : len(each)] = zip(*each, strict=True)
    return joints, coefficients


def _sides(model: mujoco.MjModel) -> list[list[tuple[int, bool, float]]]:
    """For each equality: its one or two objects, whether they are tendons, and their factors."""
    if model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_EQUALITY:
        return []
    tendons = (model.eq_type == mujoco.mjtEq.mjEQ_TENDON.value).tolist()
    rows = zip(model.eq_obj1id, model.eq_obj2id, tendons, model.eq_data[:, 1], strict=True)
    return [[(a, tendon, 1.0), (b, tendon, -slope)][: 1 + (b >= 0)] for a, b, tendon, slope in rows]


def tied_sums(model: mujoco.MjModel) -> list[Terms]:
    """For each equality, the sum that it holds constant."""
    return [
        [
            (joint, factor * coefficient)
            for index, tendon, factor in sides
            for joint, coefficient in terms(model, index, tendon=tendon)
        ]
        for sides in _sides(model)
    ]


class Ties(NamedTuple):
    """coefficients·qpos = level."""

    coefficients: Array
    level: Column
    softness: Softness

    @classmethod
    def of(cls, model: mujoco.MjModel) -> Ties:
        joints, coefficients = padded(tied_sums(model))
        count, of_joints = len(joints), model.dof_invweight0[model.jnt_dofadr]
        invweight = [
            sum((model.tendon_invweight0 if tendon else of_joints)[i] for i, tendon, _ in sides)
            for sides in _sides(model)
        ]
        at_rest = np.vecdot(coefficients, model.qpos0[model.jnt_qposadr[joints]])
        solref, solimp = model.eq_solref[:count], model.eq_solimp[:count]
        softness = Softness.of(model, solref, solimp, np.array(invweight))
        return cls(coefficients, at_rest + model.eq_data[:count, 0], softness)


def tie_rows(tree: Tree, tied: Joints, ties: Ties, qpos: Array, qvel: Array) -> list[Rows]:
    rows = []
    for index, joints in enumerate(tied):
        tie, jacobian = take(ties, index), zeros(1, tree.nv)
        error = -tie.level
        for joint, coefficient in zip(joints, tie.coefficients, strict=False):
            jacobian[0, tree.dof(joint)] += coefficient
            error += coefficient * qpos[tree.coordinate(joint)]
        # It pushes as a limit would, from whichever side the sum has strayed to.
        sign = vector(where(error > 0, -1.0, 1.0))
        gain, target = tie.softness.gain_and_target(abs(error), sign * (jacobian @ qvel))
        rows.append(Rows(jacobian, vector(1.0)[None], gain, sign * target, -math.inf))
    return rows
