"""Where each segment is and how it moves, given qpos and qvel.

Positions are measured from an origin that travels with the robot's root, so that single precision
is as good a kilometre from the start as at it.

MuJoCo gives a free joint's angular velocity in the root's own axes. Here it is in the world's,
which makes that joint's axes constants. `to_world` and `from_world` convert.
"""

from typing import NamedTuple

import numpy as np

from metahebb.physics.links import Joint, Segments, Tree
from metahebb.physics.spatial import cross, join, rotation_matrix, wrench
from metahebb.physics.tracing import Array, sin_cos, zeros


class Pose(NamedTuple):
    origin: Array  # in the world
    positions: Array  # of each segment's frame, and last the world's, from the origin
    rotations: Array
    axes: Array  # for each degree of freedom, the spatial velocity that a unit of its speed gives

    def point(self, segment: int, local: Array) -> Array:
        return self.positions[segment] + self.rotations[segment] @ local


def forward_kinematics(tree: Tree, segments: Segments, qpos0: Array, qpos: Array) -> Pose:
    count = len(tree.joints)
    steps, rotations = zeros(count, 3), zeros(count + 1, 3, 3) + np.eye(3)
    for joint, (kind, parent) in enumerate(zip(tree.joints, tree.parents, strict=True)):
        if kind is Joint.FREE:
            steps[joint], rotations[joint] = qpos[:3], rotation_matrix(qpos[3:7])
            continue
        moved = qpos[tree.coordinate(joint)] - qpos0[tree.coordinate(joint)]
        steps[joint] = rotations[parent] @ segments.offset[joint]
        x, y, z = (rotations[parent] @ segments.rotation[joint]).T
        if kind is Joint.SLIDE:
            steps[joint] += z * moved
        else:
            sin, cos = sin_cos(moved)
            x, y = x * cos + y * sin, y * cos - x * sin
        rotations[joint] = np.stack([x, y, z], axis=1)

    root, positions = _root(tree), zeros(count + 1, 3)
    for joint in range(root, -1, -1):
        positions[joint - 1] = positions[joint] - steps[joint]
    for joint in range(root + 1, count):
        positions[joint] = positions[tree.parents[joint]] + steps[joint]

    axes = zeros(tree.nv, 6)
    for joint, kind in enumerate(tree.joints):
        z = rotations[joint][:, 2]
        match kind:
            case Joint.FREE:
                axes[:6] = np.roll(np.eye(6), 3, axis=1)
            case Joint.SLIDE:
                axes[tree.dof(joint)] = join(zeros(3), z)
            case Joint.HINGE:
                axes[tree.dof(joint)] = join(z, cross(positions[joint], z))
    return Pose(-positions[-1], positions, rotations, axes)


def _root(tree: Tree) -> int:
    """The segment at the origin: the first after any slides that carry the whole robot."""
    joint = 0
    while tree.joints[joint] is Joint.SLIDE and tree.parents.count(joint) == 1:
        joint += 1
    return joint


def to_world(tree: Tree, pose: Pose, rates: Array) -> Array:
    return join(rates[:3], pose.rotations[0] @ rates[3:6], rates[6:]) if tree.floating else rates


def from_world(tree: Tree, pose: Pose, rates: Array) -> Array:
    return join(rates[:3], rates[3:6] @ pose.rotations[0], rates[6:]) if tree.floating else rates


def velocities(tree: Tree, pose: Pose, speeds: Array) -> Array:
    """Each segment's spatial velocity at the origin, from `to_world(qvel)`."""
    result = zeros(len(tree.joints) + 1, 6)
    for joint, parent in enumerate(tree.parents):
        dofs = tree.dofs(joint)
        result[joint] = result[parent] + speeds[dofs] @ pose.axes[dofs]
    return result


def moves(tree: Tree, segment: int) -> Array:
    """For each degree of freedom, 1 if it moves this segment and 0 if not."""
    return np.isin(range(tree.nv), tree.chain(segment)).astype(float)


def point_jacobian(pose: Pose, signs: Array, point: Array, directions: Array) -> Array:
    """The speed of a point along each direction, for a unit of each degree of freedom's speed.

    `signs` is a segment's `moves`, or the difference of two for their relative speed.
    """
    return np.array([pose.axes @ wrench(point, direction) * signs for direction in directions])
