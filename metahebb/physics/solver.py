"""The accelerations at which M·qacc = smooth force + constraint force, by Newton's method.

They minimise a convex cost that is quadratic wherever no row changes its *zone*: clipped below,
linear, or clipped above. So a step that leaves every row in its zone has landed on the answer.
"""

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
FULL_STEPS = 7
MOST_STEPS = 30
_BISECTIONS = 10


class Solver:
    """One problem. Each group of rows has cells in which its latest demands are noted.

    Rounding error is in proportion to a step's length and to the contacts' hardness. So lanes with
    hard contacts take `refinements` further steps, which need every step to be solved for as a
    change. Where no lane does, it is cheaper to solve for qacc outright.
    """

    def __init__(
        self,
        program: Program,
        mass: Array,
        force: Array,
        joints: list[Rows],
        contacts: list[Buffer[ContactRows]],
        refinements: Scalar,
    ) -> None:
        self._program, self._mass, self._force = program, mass, force
        self._joints = [(rows, Cells.holding(program, [0.0])) for rows in joints]
        self._contacts, self._refinements = contacts, refinements
        self._outright = equals(refinements, 0)

    def solve(self, qacc: Cells, live: Condition) -> None:
        """`qacc` holds a guess before, and the answer after."""
        program = self._program
        steps_in_zones = Cells.holding(program, [0.0])
        for turn in repeat(program, str(MOST_STEPS)):
            steps = where(self._note_demands(qacc.get()), 0.0, steps_in_zones.get()[0])
            unsolved = live & (steps < self._refinements + 1)
            turn.stop_unless(unsolved)
            steps_in_zones.set([steps + 1])
            start = zeros(len(self._force)) if self._outright else qacc.get()
            goal = Cells.holding(program, start + self._newton_step(start))
            with when(program, turn.count > FULL_STEPS - 1):
                goal.set(self._line_search(qacc.get(), goal.get()))
            qacc.set(select(unsolved, goal.get(), qacc.get()))

    def contact_forces(self, qacc: Array) -> Iterator[tuple[int, ContactRows, Array]]:
        """At the answer: for each contact, the index of its buffer and the force on its rows."""
        # A hard contact's force would magnify even the rounding of qacc, so that is made up too.
        rounding = zeros(len(qacc))
        if not self._outright:
            self._note_demands(qacc)
            rounding = self._newton_step(qacc)
        for index, buffer in enumerate(self._contacts):
            for contact, noted in buffer:
                rows = contact.rows
                demand = rows.demand(qacc) if self._outright else noted.get()
                yield index, contact, rows.clip(demand - rows.acceleration(rounding) * rows.gain)

    def _contact_rows(self) -> Iterator[tuple[Rows, Cells]]:
        for buffer in self._contacts:
            for contact, noted in buffer:
                yield contact.rows, noted

    def _rows(self) -> Iterator[tuple[Rows, Cells]]:
        yield from self._joints
        yield from self._contact_rows()

    def _note_demands(self, qacc: Array) -> Condition:
        """Whether any row's zone has changed."""
        changes = Cells.holding(self._program, [0.0])
        for rows, noted in self._rows():
            demand, changed = rows.demand(qacc), changes.get()[0]
            for new, old in zip(demand, noted.get(), strict=True):
                for bound in rows.low, rows.high:
                    changed = where((new > bound) ^ (old > bound), 1.0, changed)
            changes.set([changed])
            noted.set(demand)
        return changes.get()[0] > 0

    def _linearised(self, rows: Rows, demand: Array) -> tuple[Array, Array]:
        """In their noted zones, the rows' force on the joints is push - stiffness·step."""
        linear = [(force > rows.low) ^ (force > rows.high) for force in demand]
        gains, forces = vector(*(where(on, rows.gain, 0.0) for on in linear)), rows.clip(demand)
        if self._outright:
            clipped = vector(*(where(force > rows.high, rows.high, rows.low) for force in demand))
            forces = vector(*map(where, linear, rows.target * rows.gain, clipped, strict=True))
        dofs, size = np.flatnonzero(nonzero(rows.jacobian).any(0)), len(self._force)
        jacobian, stiffness = rows.jacobian[:, dofs], zeros(size, size)
        at_point = symmetric(rows.edges.T * gains @ rows.edges)
        stiffness[np.ix_(dofs, dofs)] = jacobian.T @ at_point @ jacobian
        return stiffness, forces @ rows.edges @ rows.jacobian

    def _newton_step(self, start: Array) -> Array:
        """From `start` to the answer, if every row stayed in its noted zone."""
        hessian, force = self._mass.copy(), self._force - self._mass @ start
        for rows, noted in self._joints:
            stiffness, push = self._linearised(rows, noted.get())
            hessian, force = hessian + stiffness, force + push
        touched = np.zeros(hessian.shape, bool)
        for buffer in self._contacts:
            dofs = nonzero(buffer.sample.rows.jacobian).any(0)
            touched |= np.tril(np.outer(dofs, dofs))
        entries, total = (Cells.holding(self._program, x) for x in (hessian[touched], force))
        for rows, noted in self._contact_rows():
            stiffness, push = self._linearised(rows, noted.get())
            entries.add(stiffness[touched])
            total.add(push)
        hessian[touched] = entries.get()
        return solve(hessian, total.get())

    def _line_search(self, start: Array, goal: Array) -> Array:
        """The point just past the lowest cost between the two, by bisection on the slope.

        Going past it carries the row that stopped the descent into its new zone.
        """
        step = goal - start
        momentum = self._mass @ step
        initial, curvature = momentum @ start - self._force @ step, momentum @ step
        bracket = Cells.holding(self._program, [0.0, 1.0])
        for _ in repeat(self._program, str(_BISECTIONS)):
            low, high = bracket.get()
            middle = 0.5 * (low + high)
            slope = Cells.holding(self._program, [initial + curvature * middle])
            qacc = start + step * middle
            for rows, _ in self._rows():
                slope.add([-(rows.clip(rows.demand(qacc)) @ rows.acceleration(step))])
            bracket.set(select(slope.get()[0] > 0, vector(low, middle), vector(middle, high)))
        return goal - step * (1 - bracket.get()[1])
