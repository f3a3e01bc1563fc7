"""Drag in a fluid, which MuJoCo finds for the box that has each link's mass and inertia."""

from typing import NamedTuple

import mujoco
import numpy as np

from metahebb.physics.dynamics import generalised
from metahebb.physics.kinematics import Pose, moves
from metahebb.physics.links import WORLD, Links, Tree
from metahebb.physics.spatial import join, symmetric, wrench
from metahebb.physics.tracing import Array, zeros


class Fluid(NamedTuple):
    """About and along each link's principal axes, drag = -(viscous + quadratic·|speed|)·speed."""

    viscous: Array
    quadratic: Array
    wind: Array

    @classmethod
    def of(cls, model: mujoco.MjModel) -> Fluid:
        mass, inertia = model.body_mass[:, None], model.body_inertia
        spread = np.maximum(inertia.sum(1, keepdims=True) - 2 * inertia, mujoco.mjMINVAL)
        box = np.sqrt(6 * spread / np.where(mass < mujoco.mjMINVAL, np.inf, mass))
        diameter, a, b = box.mean(1, keepdims=True), box[:, [1, 2, 0]], box[:, [2, 0, 1]]
        viscous = np.pi * np.hstack([diameter**3, 3 * diameter]).repeat(3, axis=1)
        quadratic = np.hstack([box * (a**4 + b**4) / 64, a * b / 2])
        return cls(model.opt.viscosity * viscous, model.opt.density * quadratic, model.opt.wind)


def fluid_force(
    tree: Tree, links: Links, fluid: Fluid, pose: Pose, velocity: Array
) -> tuple[Array, Array]:
    """qfrc_fluid, and the matrix of damping that it amounts to: minus its derivative by qvel."""
    wrenches, damping = zeros(*velocity.shape), zeros(tree.nv, tree.nv)
    for link, segment in enumerate(tree.carriers):
        if segment == WORLD:
            continue
        centre = pose.point(segment, links.centre[link])
        axes = (pose.rotations[segment] @ links.principal_axes[link]).T
        units = np.array([*(join(a, zeros(3)) for a in axes), *(wrench(centre, a) for a in axes)])
        speed = units @ (velocity[segment] - join(zeros(3), fluid.wind))
        quadratic = fluid.quadratic[link] * abs(speed)
        wrenches[segment] -= (fluid.viscous[link] + quadratic) * speed @ units
        jacobian = units @ pose.axes.T * moves(tree, segment)
        damping += jacobian.T * (fluid.viscous[link] + 2 * quadratic) @ jacobian
    return generalised(tree, pose, wrenches), symmetric(damping)
