"""A robot's tree of joints and the links that they carry, read from a MuJoCo model.

A *link* is what MuJoCo calls a body. A *segment* is all that one joint moves rigidly: any number of
links, or none where a link has several joints. Each segment has its own frame, with the origin at
the joint and z along its axis. Arrays with a row for each segment end with one for the world, so
that -1 can name it.
"""

import enum
import functools
from typing import NamedTuple

import mujoco
import numpy as np

from metahebb.physics.records import Column
from metahebb.physics.spatial import rotation_matrix
from metahebb.physics.tracing import Array

WORLD = -1


class Joint(enum.IntEnum):
    FREE = mujoco.mjtJoint.mjJNT_FREE.value
    SLIDE = mujoco.mjtJoint.mjJNT_SLIDE.value
    HINGE = mujoco.mjtJoint.mjJNT_HINGE.value


class Tree(NamedTuple):
    """What no edit changes. Only the first joint can be free."""

    joints: tuple[Joint, ...]
    parents: tuple[int, ...]  # of each segment
    carriers: tuple[int, ...]  # the segment of each link
    roots: tuple[int, ...]  # for each link, its ancestor that is a child of the world

    @classmethod
    def of(cls, model: mujoco.MjModel) -> Tree:
        parents: list[int] = []
        carriers = [WORLD]
        for parent, joints in zip(model.body_parentid[1:], model.body_jntnum[1:], strict=True):
            carrier = carriers[parent]
            for _ in range(joints):
                parents.append(carrier)
                carrier = len(parents) - 1
            carriers.append(carrier)
        kinds = tuple(map(Joint, model.jnt_type.tolist()))
        return cls(kinds, tuple(parents), tuple(carriers), tuple(model.body_rootid.tolist()))

    @property
    def floating(self) -> bool:
        return self.joints[0] is Joint.FREE

    @property
    def nv(self) -> int:
        return len(self.joints) + 5 * self.floating

    @property
    def nq(self) -> int:
        return self.nv + self.floating

    def dof(self, joint: int) -> int:
        """The place in qvel of a hinge or slide."""
        return joint + 5 * self.floating

    def coordinate(self, joint: int) -> int:
        """The place in qpos of a hinge or slide."""
        return joint + 6 * self.floating

    def dofs(self, joint: int) -> range:
        return range(6) if self.joints[joint] is Joint.FREE else range(d := self.dof(joint), d + 1)

    def chain(self, segment: int) -> list[int]:
        """The degrees of freedom that move this segment."""
        return [] if segment == WORLD else [*self.chain(self.parents[segment]), *self.dofs(segment)]


class Links(NamedTuple):
    """Each link, in its segment's frame."""

    position: Array
    rotation: Array
    centre: Array  # of mass
    principal_axes: Array
    principal_inertia: Array
    mass: Column

    @classmethod
    def of(cls, model: mujoco.MjModel, tree: Tree, rest: RestPose) -> Links:
        carriers = list(tree.carriers)
        inverse = rest.frames[carriers].mT
        position = np.matvec(inverse, rest.link_positions - rest.anchors[carriers])
        rotation = inverse @ rest.link_rotations
        centre = position + np.matvec(rotation, model.body_ipos)
        axes = rotation @ rotation_matrices(model.body_iquat)
        return cls(position, rotation, centre, axes, model.body_inertia, model.body_mass)


class Segments(NamedTuple):
    """Each segment's place in its parent's frame at qpos0, and its inertia in its own."""

    offset: Array
    rotation: Array
    mass: Column
    centre: Array
    # The inertia about the centre is `isotropic`·1 + `anisotropic`. Only the second part has to be
    # rotated, and for a capsule it has one entry.
    isotropic: Column
    anisotropic: Array

    @classmethod
    def of(cls, tree: Tree, rest: RestPose, links: Links) -> Segments:
        parents = list(tree.parents)
        inverse = rest.frames[parents].mT
        offset = np.matvec(inverse, rest.anchors[:-1] - rest.anchors[parents])
        carried = np.equal.outer(range(len(parents)), tree.carriers).astype(float)
        mass = carried @ links.mass
        centre = (carried * links.mass) @ links.centre / np.where(mass > 0, mass, 1)[:, None]
        arm = links.centre - centre[list(tree.carriers)]
        shift = np.vecdot(arm, arm)[:, None, None] * np.eye(3) - arm[:, None] * arm[..., None]
        own = links.principal_axes * links.principal_inertia[:, None] @ links.principal_axes.mT
        each = own + links.mass[:, None, None] * shift
        inertia = (carried @ each.reshape(-1, 9)).reshape(-1, 3, 3)
        isotropic = np.sort(inertia.diagonal(axis1=1, axis2=2))[:, 1]
        anisotropic = inertia - isotropic[:, None, None] * np.eye(3)
        return cls(offset, inverse @ rest.frames[:-1], mass, centre, isotropic, anisotropic)


class RestPose(NamedTuple):
    """Where links and segments are in the world at qpos0, with a free root at the origin."""

    link_positions: Array
    link_rotations: Array
    anchors: Array
    frames: Array

    @classmethod
    def of(cls, model: mujoco.MjModel, tree: Tree) -> RestPose:
        positions, rotations = model.body_pos.copy(), rotation_matrices(model.body_quat)
        owners = model.jnt_bodyid
        if tree.floating:
            positions[owners[0]], rotations[owners[0]] = 0, np.eye(3)
        for link, parent in enumerate(model.body_parentid.tolist()):
            positions[link] = positions[parent] + rotations[parent] @ positions[link]
            rotations[link] = rotations[parent] @ rotations[link]
        anchors = np.zeros((model.njnt + 1, 3))
        anchors[:-1] = positions[owners] + np.matvec(rotations[owners], model.jnt_pos)
        if tree.floating:
            anchors[0] = 0
        axes = np.matvec(rotations[owners], model.jnt_axis)
        return cls(positions, rotations, anchors, _frames(tree, axes.tobytes()))


def rotation_matrices(quaternions: Array) -> Array:
    return np.ascontiguousarray(rotation_matrix(quaternions.T).transpose(2, 0, 1))


@functools.lru_cache(maxsize=16)
def _frames(tree: Tree, joint_axes: bytes) -> Array:
    """Frames whose x follows a neighbour's axis, so that most rotations between them permute."""
    axes = np.frombuffer(joint_axes).reshape(-1, 3)
    frames = np.tile(np.eye(3), (len(axes) + 1, 1, 1))
    for joint, (z, parent) in enumerate(zip(axes, tree.parents, strict=True)):
        if tree.joints[joint] is not Joint.FREE:
            hints = [*axes[np.equal(tree.parents, joint)], *frames[parent].T]
            x = next(hint - (hint @ z) * z for hint in hints if abs(hint @ z) < 0.9)
            x /= np.linalg.norm(x)
            frames[joint] = np.stack([x, np.cross(z, x), z], axis=1)
    return frames
