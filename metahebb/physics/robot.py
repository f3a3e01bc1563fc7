"""All that the kernel knows of a model: its structure, and its numbers."""

import enum
from typing import NamedTuple

import mujoco
import numpy as np

from metahebb.physics.collision import Candidates, Geoms, tip_pairs
from metahebb.physics.constraints import FrictionLoss, Limits, Surfaces, hardness
from metahebb.physics.couplings import Joints, Ties, driven_sums, joints_of, tied_sums
from metahebb.physics.fluid import Fluid
from metahebb.physics.forces import Filters, Motors, Passive
from metahebb.physics.links import Links, RestPose, Segments, Tree
from metahebb.physics.tracing import Array

# Beyond this hardness, rounding in the solver outweighs that in the state.
_HARD = 100


class Integrator(enum.IntEnum):
    EULER = mujoco.mjtIntegrator.mjINT_EULER.value
    RK4 = mujoco.mjtIntegrator.mjINT_RK4.value
    IMPLICITFAST = mujoco.mjtIntegrator.mjINT_IMPLICITFAST.value


class Structure(NamedTuple):
    """What shapes the code, and so must be the same in every lane."""

    tree: Tree
    candidates: Candidates
    driven: Joints  # by each motor
    filtered: tuple[int, ...]  # motors
    tied: Joints  # by each equality
    limited: tuple[int, ...]  # joints
    rubbing: tuple[int, ...]  # the degrees of freedom with friction loss
    integrator: Integrator
    in_fluid: bool

    @classmethod
    def of(cls, model: mujoco.MjModel) -> Structure:
        return cls(
            Tree.of(model),
            Candidates.of(model),
            joints_of(driven_sums(model)),
            tuple(np.flatnonzero(model.actuator_actnum).tolist()),
            joints_of(tied_sums(model)),
            tuple(np.flatnonzero(model.jnt_limited).tolist()),
            tuple(np.flatnonzero(model.dof_frictionloss).tolist()),
            Integrator(model.opt.integrator),
            model.opt.density > 0 or model.opt.viscosity > 0,
        )


class Numbers(NamedTuple):
    """What may differ between lanes. Whatever does not depend on the state is worked out here."""

    timestep: float
    gravity: Array
    qpos0: Array
    armature: Array
    links: Links
    segments: Segments
    geoms: Geoms
    passive: Passive
    motors: Motors
    filters: Filters
    ties: Ties
    fluid: Fluid | None
    limits: Limits
    friction_loss: FrictionLoss
    tip_surfaces: Surfaces
    pair_surfaces: Surfaces
    refinements: float  # further Newton steps that only remove rounding error

    @classmethod
    def of(cls, model: mujoco.MjModel, structure: Structure) -> Numbers:
        tree, candidates = structure.tree, structure.candidates
        rest = RestPose.of(model, tree)
        links = Links.of(model, tree, rest)
        tips, pairs = tip_pairs(candidates), np.array(candidates.pairs, int).reshape(-1, 2)
        return cls(
            model.opt.timestep,
            model.opt.gravity,
            model.qpos0,
            model.dof_armature,
            links,
            Segments.of(tree, rest, links),
            Geoms.of(model, candidates, links),
            Passive.of(model),
            Motors.of(model),
            Filters.of(model),
            Ties.of(model),
            Fluid.of(model) if structure.in_fluid else None,
            Limits.of(model),
            FrictionLoss.of(model),
            Surfaces.of(model, tips),
            Surfaces.of(model, pairs),
            float(hardness(model, np.vstack([tips, pairs])) > _HARD),
        )
