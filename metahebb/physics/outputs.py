"""The arrays of MjData that observations and rewards read, besides qpos and qvel."""

import numpy as np

from metahebb.physics.control import Cells
from metahebb.physics.forward import Dynamics, Evaluation
from metahebb.physics.kinematics import Pose
from metahebb.physics.links import WORLD, Links, Tree
from metahebb.physics.spatial import Inertia, motion_at, wrench
from metahebb.physics.tracing import Array, equals, vector, where, zeros

_PER_LINK = {"xpos": 3, "xipos": 3, "cinert": 10, "cvel": 6, "cfrc_ext": 6}
NAMES = (*_PER_LINK, "qfrc_actuator")


def shape(tree: Tree, name: str) -> tuple[int, ...]:
    return (len(tree.carriers), _PER_LINK[name]) if name in _PER_LINK else (tree.nv,)


def output(dynamics: Dynamics, last: Evaluation, name: str) -> Array:
    tree, links, pose = dynamics.structure.tree, dynamics.numbers.links, last.pose
    match name:
        case "xpos":
            return pose.origin + placed(tree, pose, links.position)
        case "xipos":
            return pose.origin + placed(tree, pose, links.centre)
        case "cinert":
            return _inertias(tree, links, pose)
        case "cvel":
            pairs = zip(tree.carriers, _tree_centres(tree, links, pose), strict=True)
            return np.array([motion_at(last.velocity[segment], at) for segment, at in pairs])
        case "cfrc_ext":
            return _contact_forces(dynamics, last)
        case "qfrc_actuator":
            return last.qfrc_actuator
    raise ValueError(f'the kernel has no output "{name}"')


def placed(tree: Tree, pose: Pose, points: Array) -> Array:
    return np.array([pose.point(*each) for each in zip(tree.carriers, points, strict=True)])


def _tree_centres(tree: Tree, links: Links, pose: Pose) -> Array:
    """For each link, the point to which MuJoCo refers its spatial quantities."""
    centres = placed(tree, pose, links.centre)
    for root in set(tree.roots):
        own = np.equal(tree.roots, root)
        mass = links.mass[own].sum()
        if not equals(mass, 0):
            centres[own] = links.mass[own] @ centres[own] * (1 / mass)
    return centres


def _inertias(tree: Tree, links: Links, pose: Pose) -> Array:
    arms = placed(tree, pose, links.centre) - _tree_centres(tree, links, pose)
    result = zeros(*shape(tree, "cinert"))
    for link, segment in list(enumerate(tree.carriers))[1:]:
        axes = pose.rotations[segment] @ links.principal_axes[link]
        about_centre = axes * links.principal_inertia[link] @ axes.T
        mass, moment, rotational = Inertia.at(links.mass[link], arms[link], about_centre)
        result[link] = vector(*rotational[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]], *moment, mass)
    return result


def _contact_forces(dynamics: Dynamics, last: Evaluation) -> Array:
    tree = dynamics.structure.tree
    moving = [link for link, segment in enumerate(tree.carriers) if segment != WORLD]
    centre = _tree_centres(tree, dynamics.numbers.links, last.pose)[moving[0]]
    totals = [Cells.holding(dynamics.program, zeros(6)) for _ in tree.carriers]
    for index, contact, forces in last.solver.contact_forces(last.qacc):
        on_second = wrench(contact.point - centre, forces @ contact.directions)
        for link in dynamics.colliders[index].links:
            first, second = (where(abs(each - link) < 0.5, 1.0, 0.0) for each in contact.links)
            totals[link].add(on_second * (second - first))
    return np.array([total.get() for total in totals])
