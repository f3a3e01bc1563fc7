"""Forward dynamics: every stage in order, as in mj_forward."""

from typing import NamedTuple

import numpy as np

from metahebb.physics import dynamics, kinematics
from metahebb.physics.collision import colliders
from metahebb.physics.constraints import ContactRows, contact_rows, friction_rows, limit_rows
from metahebb.physics.control import Buffer, Cells
from metahebb.physics.couplings import tie_rows
from metahebb.physics.fluid import fluid_force
from metahebb.physics.forces import motor_force, passive_force
from metahebb.physics.program import Program
from metahebb.physics.robot import Numbers, Structure
from metahebb.physics.solver import Solver
from metahebb.physics.tracing import Array, Condition


class Evaluation(NamedTuple):
    """The dynamics at one state. A free joint's rotation is in the world's axes throughout."""

    pose: kinematics.Pose
    velocity: Array  # of each segment
    mass: Array
    damping: Array  # minus the derivative by qvel of the passive and motor forces
    qfrc_actuator: Array
    solver: Solver
    qacc: Array


class Dynamics:
    """Made outside the loop over timesteps, so that its tables are filled only once."""

    def __init__(
        self, program: Program, structure: Structure, numbers: Numbers, live: Condition
    ) -> None:
        self.program, self.structure, self.numbers, self._live = program, structure, numbers, live
        self.colliders = colliders(
            program,
            structure.tree,
            structure.candidates,
            numbers.geoms,
            numbers.tip_surfaces,
            numbers.pair_surfaces,
        )

    def evaluate(self, qpos: Array, qvel: Array, inputs: Array, warm_start: Cells) -> Evaluation:
        structure, numbers, tree = self.structure, self.numbers, self.structure.tree
        pose = kinematics.forward_kinematics(tree, numbers.segments, numbers.qpos0, qpos)
        speeds = kinematics.to_world(tree, pose, qvel)
        contacts = self._contacts(pose, speeds)
        velocity = kinematics.velocities(tree, pose, speeds)
        inertia = dynamics.inertias(numbers.segments, pose)
        bias = dynamics.bias_force(tree, pose, inertia, speeds, velocity, numbers.gravity)
        mass = dynamics.mass_matrix(tree, pose, inertia, numbers.armature)

        driving, braking = motor_force(tree, structure.driven, numbers.motors, qpos, qvel, inputs)
        force = driving + passive_force(tree, numbers.passive, qpos, speeds) - bias
        damping = np.diag(numbers.passive.damping + braking)
        if numbers.fluid is not None:
            drag, viscous = fluid_force(tree, numbers.links, numbers.fluid, pose, velocity)
            force, damping = force + drag, damping + viscous

        joints = limit_rows(tree, structure.limited, numbers.limits, qpos, qvel)
        joints += friction_rows(tree, structure.rubbing, numbers.friction_loss, qvel)
        joints += tie_rows(tree, structure.tied, numbers.ties, qpos, qvel)
        solver = Solver(self.program, mass, force, joints, contacts, numbers.refinements)
        solver.solve(warm_start, self._live)
        return Evaluation(pose, velocity, mass, damping, driving, solver, warm_start.get())

    def _contacts(self, pose: kinematics.Pose, speeds: Array) -> list[Buffer[ContactRows]]:
        buffers: list[Buffer[ContactRows]] = []
        for collider in self.colliders:
            buffers.append(Buffer(self.program, collider.capacity))
            for contact, surface in collider.contacts(pose, self._live):
                found = contact_rows(pose, speeds, contact, surface)
                buffers[-1].append(found, notes=len(found.rows.edges))
        return buffers
