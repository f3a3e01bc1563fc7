"""MuJoCo's soft constraints: joint limits, friction loss, and contacts with friction pyramids.

Every row of every constraint obeys one law,

    force = clip(gain·(target - acceleration), low, high)

where MuJoCo calls the gain D and the target aref. See "Computation" in its documentation.
"""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from metahebb.physics.collision import Contact
from metahebb.physics.kinematics import Pose, point_jacobian
from metahebb.physics.links import Tree
from metahebb.physics.records import Column, take
from metahebb.physics.tracing import Array, Scalar, clip, equals, vector, where


class Softness(NamedTuple):
    """What solref and solimp come to."""

    stiffness: Column
    damping: Column
    impedance: Column  # at first touch
    rise: Column  # of the impedance, over its width
    per_width: Column
    midpoint: Column
    curvature: Array  # of the rise, before and after the midpoint
    mass: Column  # the inertia that a row meets at qpos0: 1 / diagA

    @classmethod
    def of(cls, model: mujoco.MjModel, solref: Array, solimp: Array, invweight: Array) -> Softness:
        first, last, midpoint = solimp[:, [0, 1, 3]].clip(mujoco.mjMINIMP, mujoco.mjMAXIMP).T
        time, ratio = np.maximum(solref[:, 0], 2 * model.opt.timestep), solref[:, 1]
        direct = solref[:, 0] <= 0
        stiffness = np.where(direct, -solref[:, 0], np.where(direct, 1, time * ratio) ** -2.0)
        damping = np.where(direct, -ratio, 2 / time)
        curvature = 1 / np.stack([midpoint, 1 - midpoint], axis=1)
        mass = 1 / np.maximum(invweight, mujoco.mjMINVAL)
        per_width = 1 / np.maximum(solimp[:, 2], mujoco.mjMINVAL)
        rise = last - first
        return cls(
            stiffness / last**2, damping / last, first, rise, per_width, midpoint, curvature, mass
        )

    def gain_and_target(self, depth: Scalar, speed: Array) -> tuple[Scalar, Array]:
        x = clip(depth * self.per_width, 0.0, 1.0)
        before, after = self.curvature[0] * x * x, 1 - self.curvature[1] * (1 - x) * (1 - x)
        impedance = self.impedance + self.rise * where(x < self.midpoint, before, after)
        target = self.stiffness * impedance * depth - speed * self.damping
        return self.mass * impedance / (1 - impedance), target


class Rows(NamedTuple):
    """Rows that share a gain. `edges` combines the few rows of `jacobian` into each one's own."""

    jacobian: Array
    edges: Array
    gain: Scalar  # zero in the lanes where the constraint is absent
    target: Array
    low: Scalar = 0.0
    high: Scalar = math.inf

    def acceleration(self, qacc: Array) -> Array:
        return self.edges @ (self.jacobian @ qacc)

    def demand(self, qacc: Array) -> Array:
        """Each row's force, before it is clipped."""
        return (self.target - self.acceleration(qacc)) * self.gain

    def clip(self, demand: Array) -> Array:
        return vector(*(clip(force, self.low, self.high) for force in demand))


class Limits(NamedTuple):
    """For each limited joint."""

    low: Column  # with the margin
    high: Column
    softness: Softness

    @classmethod
    def of(cls, model: mujoco.MjModel) -> Limits:
        joints = np.flatnonzero(model.jnt_limited)
        (low, high), margin = model.jnt_range[joints].T, model.jnt_margin[joints]
        invweight = model.dof_invweight0[model.jnt_dofadr[joints]]
        softness = Softness.of(model, model.jnt_solref[joints], model.jnt_solimp[joints], invweight)
        return cls(low + margin, high - margin, softness)


def beyond(position: Scalar, low: Scalar, high: Scalar) -> tuple[Scalar, Scalar]:
    """The way in which the nearer limit pushes, and how far the position is past it."""
    below, above = low - position, position - high
    return where(below > above, 1.0, -1.0), where(below > above, below, above)


def limit_rows(
    tree: Tree, limited: tuple[int, ...], limits: Limits, qpos: Array, qvel: Array
) -> list[Rows]:
    rows = []
    for index, joint in enumerate(limited):
        limit, position, dof = take(limits, index), qpos[tree.coordinate(joint)], tree.dof(joint)
        sign, depth = beyond(position, limit.low, limit.high)
        gain, target = limit.softness.gain_and_target(depth, vector(sign * qvel[dof]))
        rows.append(Rows(_unit(tree, dof), vector(sign)[None], where(depth > 0, gain, 0.0), target))
    return rows


class FrictionLoss(NamedTuple):
    """For each degree of freedom that has it."""

    loss: Column
    softness: Softness

    @classmethod
    def of(cls, model: mujoco.MjModel) -> FrictionLoss:
        dofs = np.flatnonzero(model.dof_frictionloss)
        solref, solimp = model.dof_solref[dofs], model.dof_solimp[dofs]
        softness = Softness.of(model, solref, solimp, model.dof_invweight0[dofs])
        return cls(model.dof_frictionloss[dofs], softness)


def friction_rows(
    tree: Tree, rubbing: tuple[int, ...], friction: FrictionLoss, qvel: Array
) -> list[Rows]:
    rows = []
    for index, dof in enumerate(rubbing):
        loss, softness = take(friction, index)
        gain, target = softness.gain_and_target(0.0, qvel[[dof]])
        rows.append(Rows(_unit(tree, dof), vector(1.0)[None], gain, target, -loss, loss))
    return rows


def _unit(tree: Tree, dof: int) -> Array:
    return np.eye(tree.nv, dtype=object)[[dof]]


class Surfaces(NamedTuple):
    """For each pair of geoms. One with no friction is a pyramid whose four edges coincide."""

    friction: Column
    softness: Softness

    @classmethod
    def of(cls, model: mujoco.MjModel, pairs: Array) -> Surfaces:
        geoms, friction, compliance = _mixed(model, pairs)
        solref, solimp = model.geom_solref[geoms], model.geom_solimp[geoms].mean(1)
        direct = (solref[..., :1] <= 0).any(1)
        solref = np.where(direct, solref.min(1), solref.mean(1))
        invweight = model.body_invweight0[model.geom_bodyid[pairs], 0].sum(1) * compliance
        return cls(friction, Softness.of(model, solref, solimp, invweight))


def _mixed(model: mujoco.MjModel, pairs: Array) -> tuple[Array, Array, Array]:
    """The geoms that set each contact's terms, its friction, and how much each edge gives."""
    # The geom of higher priority decides alone, as if it met a copy of itself.
    priority = model.geom_priority[pairs]
    geoms = np.where(priority < priority[:, ::-1], pairs[:, ::-1], pairs)
    rough = model.geom_condim[geoms].max(1) > 1
    friction = np.maximum(model.geom_friction[geoms, 0].max(1), mujoco.mjMINMU) * rough
    pyramid = 2 * friction**2 * (1 + friction**2) / model.opt.impratio
    return geoms, friction, np.where(rough, pyramid, 4)


def hardness(model: mujoco.MjModel, pairs: Array) -> float:
    """The largest gain of any contact, over the mass that it meets.

    A Newton step loses about this factor to rounding. It is 5 by default, and grows as 1/friction².
    """
    geoms, _, compliance = _mixed(model, pairs)
    impedance = np.minimum(model.geom_solimp[geoms, :2].mean(1).max(1), mujoco.mjMAXIMP)
    return float(np.max(impedance / (1 - impedance) / compliance, initial=0))


class ContactRows(NamedTuple):
    rows: Rows
    directions: Array  # of each row's force
    point: Array
    links: Array


def contact_rows(pose: Pose, speeds: Array, contact: Contact, surface: Surfaces) -> ContactRows:
    normal, along, across = contact.frame
    if equals(surface.friction, 0):
        basis, edges, copies = normal[None], vector(1.0)[None], 4
    else:
        along, across = along * surface.friction, across * surface.friction
        edges = np.array([normal + along, normal - along, normal + across, normal - across])
        basis, copies = np.eye(3, dtype=object), 1
    jacobian = point_jacobian(pose, contact.signs, contact.point, basis)
    gain, target = surface.softness.gain_and_target(contact.depth, edges @ (jacobian @ speeds))
    rows = Rows(jacobian, edges, where(contact.depth > 0, copies * gain, 0.0), target)
    return ContactRows(rows, edges @ basis, contact.point, contact.links)
