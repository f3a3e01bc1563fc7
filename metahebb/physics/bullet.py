"""One timestep of a Bullet multibody on a level floor, with PyBullet's defaults."""

from typing import NamedTuple

import mujoco
import numpy as np

from metahebb.physics import dynamics, kinematics
from metahebb.physics.collision import Contact, Geoms, colliders, tip_pairs
from metahebb.physics.constraints import beyond
from metahebb.physics.control import Buffer, Cells
from metahebb.physics.forces import Motors, motor_force
from metahebb.physics.impulses import ImpulseSolver, Row, Touch
from metahebb.physics.integrators import displaced
from metahebb.physics.kinematics import Pose
from metahebb.physics.linear import Whitening
from metahebb.physics.links import Links, RestPose, Segments
from metahebb.physics.outputs import placed
from metahebb.physics.program import Program
from metahebb.physics.records import Column, take
from metahebb.physics.robot import Structure
from metahebb.physics.spatial import cross, join, motion_at
from metahebb.physics.tracing import Array, Condition, clip, sqrt, vector, where, zeros

_DRAG = 0.04
_LIMIT_ERP = 0.2
# A joint that is further beyond its limit is held there, but not pushed back.
_DEEP = 0.04
_SLOP = 1e-5
_MOST_SPEED = 100.0
# The normal, then the two tangents.
_DIRECTIONS = np.array([[0.0, 0.0, 1.0], [0.0, -1.0, 0.0], [1.0, 0.0, 0.0]], object)


class Settings(NamedTuple):
    """What a MuJoCo model has no place for."""

    duration: float  # of a step, which is a whole number of timesteps
    sweeps: int
    contact_erp: float  # the share of a contact's depth that one timestep removes


class Surfaces(NamedTuple):
    friction: Column
    margin: Column


class Numbers(NamedTuple):
    """What may differ between lanes."""

    timestep: float
    timesteps: float
    gravity: Array
    qpos0: Array
    axis_lengths: Array  # of each degree of freedom
    ranges: Array
    links: Links
    segments: Segments
    geoms: Geoms
    motors: Motors
    surfaces: Surfaces

    @classmethod
    def of(cls, model: mujoco.MjModel, structure: Structure, settings: Settings) -> Numbers:
        tree, tips = structure.tree, tip_pairs(structure.candidates)
        rest = RestPose.of(model, tree)
        links = Links.of(model, tree, rest)
        lengths = model.jnt_user[model.dof_jntid, :1].sum(1)
        return cls(
            model.opt.timestep,
            float(round(settings.duration / model.opt.timestep)),
            model.opt.gravity,
            model.qpos0,
            np.where(lengths > 0, lengths, 1),
            model.jnt_range,
            links,
            Segments.of(tree, rest, links),
            Geoms.of(model, structure.candidates, links),
            Motors.of(model),
            Surfaces(model.geom_friction[tips, 0].prod(1), model.geom_margin[tips].sum(1)),
        )


class Stepped(NamedTuple):
    """As in PyBullet, all but the first two are from before the robot moved."""

    qpos: Array
    qvel: Array
    touching: Array  # 1 for each link within its margin of the floor
    xpos: Array
    xipos: Array


class Multibody:
    """Made outside the loop over timesteps, so that its tables are filled only once."""

    def __init__(
        self, program: Program, structure: Structure, numbers: Numbers, settings: Settings
    ) -> None:
        self._program, self._structure, self._numbers = program, structure, numbers
        self._tree, self._settings = structure.tree, settings
        surfaces = numbers.surfaces  # given for pairs too, of which there are none
        self._colliders = colliders(
            program, self._tree, structure.candidates, numbers.geoms, surfaces, surfaces
        )

    def _pose(self, qpos: Array) -> Pose:
        """Bullet turns a link by its joint's angle, but spins it by speed × the axis as given."""
        numbers = self._numbers
        pose = kinematics.forward_kinematics(self._tree, numbers.segments, numbers.qpos0, qpos)
        return pose._replace(axes=pose.axes * numbers.axis_lengths[:, None])

    def timestep(self, qpos: Array, qvel: Array, ctrl: Array, live: Condition) -> Stepped:
        tree, numbers, h = self._tree, self._numbers, self._numbers.timestep
        pose = self._pose(qpos)
        speeds = kinematics.to_world(tree, pose, qvel)
        velocity = kinematics.velocities(tree, pose, speeds)
        inertia = dynamics.inertias(numbers.segments, pose)
        force, _ = motor_force(tree, self._structure.driven, numbers.motors, qpos, qvel, ctrl)
        force -= dynamics.bias_force(tree, pose, inertia, speeds, velocity, numbers.gravity)
        force -= self._drag(pose, velocity)
        whitening = Whitening(dynamics.mass_matrix(tree, pose, inertia, zeros(tree.nv)))
        speeds = _bounded(speeds + whitening.speeds(whitening.whiten(force * h)))

        limits = [self._limit(whitening, joint, qpos, speeds) for joint in self._limit_order()]
        contacts: list[Buffer[Touch]] = []
        touching = Cells.holding(self._program, zeros(len(tree.carriers)))
        for collider in self._colliders:
            contacts.append(Buffer(self._program, collider.capacity))
            for contact, surface in collider.contacts(pose, live):
                contacts[-1].append(self._touch(whitening, pose, speeds, contact, surface), notes=3)
                for link in collider.links:
                    flag, own = touching[link : link + 1], abs(contact.links[1] - link) < 0.5
                    flag.set([where((contact.depth > 0) & own, 1.0, flag.get()[0])])

        change = ImpulseSolver(self._program, tree.nv, limits, contacts).solve(
            self._settings.sweeps
        )
        qvel = kinematics.from_world(tree, pose, _bounded(speeds + whitening.speeds(change)))
        points = numbers.links.position, numbers.links.centre
        xpos, xipos = ((pose.origin + placed(tree, pose, each)).ravel() for each in points)
        return Stepped(displaced(tree, qpos, qvel * h), qvel, touching.get(), xpos, xipos)

    def _drag(self, pose: Pose, velocity: Array) -> Array:
        """Each link loses its momentum at a rate of 0.04·(1 + its speed); likewise its spin."""
        wrenches = zeros(*velocity.shape)
        for index, segment in list(enumerate(self._tree.carriers))[1:]:
            link = take(self._numbers.links, index)
            centre = pose.point(segment, link.centre)
            spin, drift = np.split(motion_at(velocity[segment], centre), 2)
            inertia = link.principal_axes * link.principal_inertia @ link.principal_axes.T
            rotation = pose.rotations[segment]
            torque = rotation @ (inertia @ (spin @ rotation)) * (_DRAG * (1 + sqrt(spin @ spin)))
            force = drift * (link.mass * _DRAG * (1 + sqrt(drift @ drift)))
            wrenches[segment] += join(torque + cross(centre, force), force)
        return dynamics.generalised(self._tree, pose, wrenches)

    def _limit_order(self) -> list[int]:
        """Bullet lists the limits, then a motor for each hinge, and sorts them all by island."""
        listed = [*self._structure.limited, *[None] * (len(self._tree.joints) - 1)]
        return [joint for joint in _quicksorted(listed) if joint is not None]

    def _limit(self, whitening: Whitening, joint: int, qpos: Array, speeds: Array) -> Row:
        tree, numbers = self._tree, self._numbers
        sign, depth = beyond(qpos[tree.coordinate(joint)], *numbers.ranges[joint])
        recovery = where(depth < _DEEP, depth * (_LIMIT_ERP / numbers.timestep), 0.0)
        jacobian = zeros(tree.nv)
        jacobian[tree.dof(joint)] = sign
        return Row.of(whitening, jacobian, recovery - sign * speeds[tree.dof(joint)], depth > 0)

    def _touch(
        self, whitening: Whitening, pose: Pose, speeds: Array, contact: Contact, surface: Surfaces
    ) -> Touch:
        depth = contact.depth - surface.margin
        lowest = contact.point - vector(0.0, 0.0, 0.5 * depth)
        jacobian = kinematics.point_jacobian(pose, contact.signs, lowest, _DIRECTIONS)
        # A point above the floor may come down as far as the floor.
        share = where(depth > _SLOP, self._settings.contact_erp, 1.0)
        goals = vector((depth - _SLOP) * share / self._numbers.timestep, 0.0, 0.0)
        normal, along, across = (
            Row.of(whitening, row, goal - row @ speeds, contact.depth > 0)
            for row, goal in zip(jacobian, goals, strict=True)
        )
        return Touch(normal, (along, across), surface.friction)


def _bounded(speeds: Array) -> Array:
    return vector(*(clip(speed, -_MOST_SPEED, _MOST_SPEED) for speed in speeds))


def _quicksorted[T](items: list[T]) -> list[T]:
    """What Hoare's quicksort makes of items whose keys are all equal."""
    half, items = len(items) // 2, items[::-1]
    if not half:
        return items
    return [*_quicksorted(items[:half]), *items[half:-half], *_quicksorted(items[-half:])]
