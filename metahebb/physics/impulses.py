"""Bullet's solver: a fixed number of Gauss-Seidel sweeps over the impulses of hard constraints.

A few sweeps do not converge, so the order of the rows is a part of the physics.
"""

from typing import NamedTuple

import numpy as np

from metahebb.physics.control import Buffer, Cells, repeat, when
from metahebb.physics.linear import Whitening
from metahebb.physics.program import Program
from metahebb.physics.tracing import (
    Array,
    Condition,
    Scalar,
    at_least,
    clip,
    sqrt,
    vector,
    where,
    zeros,
)

_MOST_LIMIT_IMPULSE = 100.0


class Row(NamedTuple):
    """One direction in which an impulse can act."""

    whitened: Array
    target: Scalar  # the change that it wants in its speed
    mass: Scalar  # the inertia that it meets; zero in the lanes where it is absent

    @classmethod
    def of(cls, whitening: Whitening, jacobian: Array, target: Scalar, present: Condition) -> Row:
        whitened = whitening.whiten(jacobian)
        return cls(whitened, target, where(present, 1 / (whitened @ whitened), 0.0))


class Touch(NamedTuple):
    """A contact. Its three notes in a buffer are the impulses so far."""

    normal: Row
    tangents: tuple[Row, Row]
    friction: Scalar


class ImpulseSolver:
    def __init__(
        self, program: Program, dofs: int, limits: list[Row], contacts: list[Buffer[Touch]]
    ) -> None:
        self._program, self._contacts = program, contacts
        self._change = Cells.holding(program, zeros(dofs))
        self._limits = [(row, Cells.holding(program, [0.0])) for row in limits]

    def solve(self, sweeps: int) -> Array:
        """The whitened change in velocity."""
        program = self._program
        direction = Cells.holding(program, [-1.0])
        for _ in repeat(program, str(sweeps)):
            (sign,) = direction.get()
            for due, limits in (sign < 0, self._limits[::-1]), (sign > 0, self._limits):
                with when(program, due):
                    for row, impulse in limits:
                        self._push(row, impulse, _MOST_LIMIT_IMPULSE)
            direction.set([-sign])
            for buffer in self._contacts:
                for touch, impulses in buffer:
                    self._push(touch.normal, impulses[:1], np.inf)
            for buffer in self._contacts:
                for touch, impulses in buffer:
                    self._rub(touch, impulses[:1].get()[0], impulses[1:])
        return self._change.get()

    def _wanted(self, row: Row) -> Scalar:
        return (row.target - row.whitened @ self._change.get()) * row.mass

    def _push(self, row: Row, impulse: Cells, most: float) -> None:
        (old,) = impulse.get()
        new = clip(old + self._wanted(row), 0.0, most)
        impulse.set([new])
        self._change.add(row.whitened * (new - old))

    def _rub(self, touch: Touch, pressure: Scalar, impulses: Cells) -> None:
        """Both tangents at once, scaled back into the cone of friction."""
        old = impulses.get()
        new = old + vector(*map(self._wanted, touch.tangents))
        share = touch.friction * pressure / sqrt(at_least(new @ new, 1e-24))
        new = new * where(share < 1, share, 1.0)
        impulses.set(new)
        self._change.add((new - old) @ np.array([row.whitened for row in touch.tangents]))
