"""The accelerations at which M·qacc = smooth force + constraint force, by Newton's method.

They minimise a convex cost that is quadratic wherever no row changes its *zone*: clipped below,
linear, or clipped above. So a step that leaves every row in its zone has landed on the answer.
"""

import math
from collections.abc import Iterator

import numpy as np

from metahebb.physics.constraints import ContactRows, Rows
from metahebb.physics.control import Buffer, Cells, repeat, when
from metahebb.physics.linear import solve
from metahebb.physics.program import Program
from metahebb.physics.spatial import symmetric
from metahebb.physics.tracing import (
    Array,
    Condition,
    Scalar,
    equals,
    nonzero,
    select,
    vector,
    where,
    zeros,
)

# Full steps nearly always end within this many, but can cycle. Later ones search along their line.
FULL_STEPS = 5
MOST_STEPS = 30
_BISECTIONS = 10


class Constraints:
    """All rows, each group with cells in which the solver notes their zones."""

    def __init__(
        self, program: Program, joints: list[Rows], contacts: list[Buffer[ContactRows]]
    ) -> None:
        self.joints = [(rows, Cells.holding(program, [0.0])) for rows in joints]
        self.contacts = contacts

    def __iter__(self) -> Iterator[tuple[Rows, Cells]]:
        yield from self.joints
        yield from self.of_contacts()

    def of_contacts(self) -> Iterator[tuple[Rows, Cells]]:
        for buffer in self.contacts:
            for contact, zones in buffer:
                yield contact.rows, zones


def constrained_acceleration(
    program: Program,
    mass: Array,
    force: Array,
    constraints: Constraints,
    qacc: Cells,
    live: Condition,
) -> None:
    """`qacc` holds a guess before, and the answer after."""
    for turn in repeat(program, str(MOST_STEPS)):
        changed = _note_zones(program, constraints, qacc.get())
        unsolved = live & (changed | (turn.count < 1))
        turn.stop_unless(unsolved)
        goal = Cells.holding(program, _newton(program, mass, force, constraints))
        with when(program, turn.count > FULL_STEPS - 1):
            goal.set(_line_search(program, mass, force, constraints, qacc.get(), goal.get()))
        qacc.set(select(unsolved, goal.get(), qacc.get()))


def _note_zones(program: Program, constraints: Constraints, qacc: Array) -> Condition:
    """Whether any row's zone has changed. The zones are 0, 1 and 2, from low to high."""
    changes = Cells.holding(program, [0.0])
    for rows, noted in constraints:
        demand = rows.demand(qacc)
        zones = vector(*(where(f > rows.low, where(f > rows.high, 2.0, 1.0), 0.0) for f in demand))
        difference = zones - noted.get()
        changes.add([difference @ difference])
        noted.set(zones)
    return changes.get()[0] > 0


def _linearised(rows: Rows, zones: Array) -> tuple[Array, Array]:
    """In these zones, the rows' force on the joints is push - stiffness·qacc."""
    if equals(rows.high, math.inf):
        gains = zones * rows.gain
        pushes = gains * rows.target + (1 - zones) * rows.low
    else:
        gains = zones * (2 - zones) * rows.gain
        pushes = gains * rows.target + vector(
            *(where(zone < 1, rows.low, where(zone > 1, rows.high, 0.0)) for zone in zones)
        )
    dofs = np.flatnonzero(nonzero(rows.jacobian).any(0))
    jacobian, size = rows.jacobian[:, dofs], rows.jacobian.shape[1]
    stiffness = zeros(size, size)
    stiffness[np.ix_(dofs, dofs)] = (
        jacobian.T @ symmetric(rows.edges.T * gains @ rows.edges) @ jacobian
    )
    return stiffness, pushes @ rows.edges @ rows.jacobian


def _newton(program: Program, mass: Array, force: Array, constraints: Constraints) -> Array:
    """The answer if every row stayed in its noted zone."""
    hessian = mass.copy()
    for rows, zones in constraints.joints:
        stiffness, push = _linearised(rows, zones.get())
        hessian, force = hessian + stiffness, force + push
    touched = np.zeros(mass.shape, bool)
    for buffer in constraints.contacts:
        dofs = nonzero(buffer.sample.rows.jacobian).any(0)
        touched |= np.tril(np.outer(dofs, dofs))
    entries, total = Cells.holding(program, hessian[touched]), Cells.holding(program, force)
    for rows, zones in constraints.of_contacts():
        stiffness, push = _linearised(rows, zones.get())
        entries.add(stiffness[touched])
        total.add(push)
    hessian[touched] = entries.get()
    return solve(hessian, total.get())


def _line_search(
    program: Program, mass: Array, force: Array, constraints: Constraints, start: Array, goal: Array
) -> Array:
    """The point just past the lowest cost between `start` and `goal`, by bisection on the slope.

    Going past it carries the row that stopped the descent into its new zone.
    """
    step = goal - start
    momentum = mass @ step
    initial, curvature = momentum @ start - force @ step, momentum @ step
    bracket = Cells.holding(program, [0.0, 1.0])
    for _ in repeat(program, str(_BISECTIONS)):
        low, high = bracket.get()
        middle: Scalar = 0.5 * (low + high)
        slope, qacc = Cells.holding(program, [initial + curvature * middle]), start + step * middle
        for rows, _ in constraints:
            slope.add([-(rows.force(qacc) @ (rows.edges @ (rows.jacobian @ step)))])
        bracket.set(select(slope.get()[0] > 0, vector(low, middle), vector(middle, high)))
    return goal - step * (1 - bracket.get()[1])
