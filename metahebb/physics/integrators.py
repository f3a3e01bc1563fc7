"""One timestep of each of MuJoCo's integrators."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from metahebb.physics.control import Cells, Table
from metahebb.physics.forward import Dynamics, Evaluation
from metahebb.physics.kinematics import from_world
from metahebb.physics.linear import solve
from metahebb.physics.links import Tree
from metahebb.physics.robot import Integrator
from metahebb.physics.spatial import cross, join, turned
from metahebb.physics.tracing import Array, polynomial, zeros


class State(NamedTuple):
    qpos: Cells
    qvel: Cells
    act: Cells
    warm_start: Cells


def timestep(dynamics: Dynamics, state: State, ctrl: Array) -> Evaluation:
    """Advances the state. Returns the last evaluation, whose values MuJoCo leaves in MjData."""
    inputs, filtered = ctrl.copy(), list(dynamics.structure.filtered)
    inputs[filtered] = act = state.act.get()
    state.act.set(dynamics.numbers.filters.advance(act, ctrl[filtered]))
    match dynamics.structure.integrator:
        case Integrator.RK4:
            return _runge_kutta(dynamics, state, inputs)
        case Integrator.EULER:
            return _euler(
                dynamics, state, inputs, lambda _: np.diag(dynamics.numbers.passive.damping)
            )
        case Integrator.IMPLICITFAST:
            return _euler(dynamics, state, inputs, lambda evaluation: evaluation.damping)


def displaced(tree: Tree, qpos: Array, by: Array) -> Array:
    """qpos after a displacement of each degree of freedom."""
    if not tree.floating:
        return qpos + by
    return join(qpos[:3] + by[:3], turned(qpos[3:7], by[3:6]), qpos[7:] + by[6:])


def _euler(
    dynamics: Dynamics, state: State, inputs: Array, implicit: Callable[[Evaluation], Array]
) -> Evaluation:
    """Semi-implicit Euler, with damping D taken at the new velocity: (M + h·D)·a = M·qacc."""
    tree, h = dynamics.structure.tree, dynamics.numbers.timestep
    now = dynamics.evaluate(state.qpos.get(), state.qvel.get(), inputs, state.warm_start)
    damping = implicit(now) * h
    acceleration = now.qacc - solve(now.mass + damping, damping @ now.qacc)
    qvel = state.qvel.get() + from_world(tree, now.pose, acceleration) * h
    state.qvel.set(qvel)
    state.qpos.set(displaced(tree, state.qpos.get(), qvel * h))
    return now


# For each stage: its weight in the sum, then the shares of its own rates and of that sum in the
# next state.
_STAGES = np.array([[1 / 6, 1 / 2, 0], [1 / 3, 1 / 2, 0], [1 / 3, 1, 0], [1 / 6, 0, 1]])


def _runge_kutta(dynamics: Dynamics, state: State, inputs: Array) -> Evaluation:
    program, tree, h = dynamics.program, dynamics.structure.tree, dynamics.numbers.timestep
    qpos, qvel = state.qpos.get(), state.qvel.get()
    total, rotation = Cells.holding(program, zeros(2 * tree.nv)), Cells.holding(program, zeros(3))
    for weight, own_share, total_share in Table(program, _STAGES):
        now = dynamics.evaluate(state.qpos.get(), state.qvel.get(), inputs, state.warm_start)
        rates = join(state.qvel.get(), from_world(tree, now.pose, now.qacc))
        if tree.floating:
            rates[3:6] = _rotation_rate(rotation.get(), rates[3:6])
        summed = total.get() + rates * weight
        change = rates * (own_share * h) + summed * (total_share * h)
        total.set(summed)
        state.qpos.set(displaced(tree, qpos, change[: tree.nv]))
        state.qvel.set(qvel + change[tree.nv :])
        if tree.floating:
            rotation.set(change[3:6])
    return now


def _rotation_rate(rotation: Array, spin: Array) -> Array:
    """The rate of a rotation vector, which keeps the method fourth-order (Munthe-Kaas, 1999)."""
    # The series of (1 - θ/2·cot(θ/2)) / θ², good to single precision up to a radian a timestep.
    second = polynomial(rotation @ rotation, [1 / 12, 1 / 720, 1 / 30240, 1 / 1209600])
    first = cross(rotation, spin)
    return spin + first * 0.5 + cross(rotation, first) * second
