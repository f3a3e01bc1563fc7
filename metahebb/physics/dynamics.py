"""The rigid-body terms of M·qacc + bias = force."""

import numpy as np

from metahebb.physics.kinematics import Pose
from metahebb.physics.links import WORLD, Joint, Segments, Tree
from metahebb.physics.records import take
from metahebb.physics.spatial import Inertia, cross, cross_force, cross_motion, join, symmetric
from metahebb.physics.tracing import Array, zeros


def inertias(segments: Segments, pose: Pose) -> list[Inertia]:
    """Each segment's spatial inertia."""
    result = []
    for joint, rotation in enumerate(pose.rotations[:-1]):
        own = take(segments, joint)
        about_centre = rotation @ own.anisotropic @ rotation.T + np.eye(3) * own.isotropic
        result.append(Inertia.at(own.mass, pose.point(joint, own.centre), about_centre))
    return result


def mass_matrix(tree: Tree, pose: Pose, inertia: list[Inertia], armature: Array) -> Array:
    """The composite rigid body algorithm."""
    matrix, composite = zeros(tree.nv, tree.nv), list(inertia)
    for joint, parent in reversed(list(enumerate(tree.parents))):
        chain = tree.chain(joint)
        for dof in tree.dofs(joint):
            matrix[dof, chain] = pose.axes[chain] @ composite[joint].times(pose.axes[dof])
            matrix[dof, dof] += armature[dof]
        if parent != WORLD:
            composite[parent] = composite[parent].plus(composite[joint])
    return symmetric(matrix)


def bias_force(
    tree: Tree, pose: Pose, inertia: list[Inertia], speeds: Array, velocity: Array, gravity: Array
) -> Array:
    """Gravity and the Coriolis and centrifugal terms, by the recursive Newton-Euler algorithm."""
    acceleration, force = zeros(*velocity.shape), zeros(*velocity.shape)
    acceleration[WORLD, 3:] = -gravity
    for joint, parent in enumerate(tree.parents):
        if tree.joints[joint] is Joint.FREE:
            change = join(zeros(3), cross(speeds[:3], speeds[3:6]))
        else:
            dof = tree.dof(joint)
            change = cross_motion(velocity[parent], pose.axes[dof]) * speeds[dof]
        acceleration[joint] = acceleration[parent] + change
        gyroscopic = cross_force(velocity[joint], inertia[joint].times(velocity[joint]))
        force[joint] = inertia[joint].times(acceleration[joint]) + gyroscopic
    return generalised(tree, pose, force)


def generalised(tree: Tree, pose: Pose, wrenches: Array) -> Array:
    """The force on each degree of freedom, from a wrench on each segment."""
    result, total = zeros(tree.nv), wrenches.copy()
    for joint, parent in reversed(list(enumerate(tree.parents))):
        result[tree.dofs(joint)] = pose.axes[tree.dofs(joint)] @ total[joint]
        total[parent] += total[joint]
    return result
