"""Splits a robot's numbers into constants, which shape the code, and each lane's parameters."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from metahebb.physics.control import Cells
from metahebb.physics.program import Program
from metahebb.physics.records import flatten

# Rotating a model's numbers leaves rounding errors where there should be zeros.
_ZERO = 1e-12


def _single(numbers: object) -> NDArray[np.float32]:
    flat, _ = flatten(numbers)
    return np.where(abs(flat) < _ZERO, 0, flat).astype(np.float32)


def _same(a: NDArray[np.float32], b: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Equal, but perhaps for which way they were rounded."""
    return np.isclose(a, b, rtol=2 * np.finfo(np.float32).eps, atol=_ZERO)


class Folding[N]:
    """A number is a constant if it is the same in all the examples."""

    def __init__(self, examples: Sequence[N]) -> None:
        _, self._rebuild = flatten(examples[0])
        table = np.array([_single(numbers) for numbers in examples])
        self._folded = _same(table, table[0]).all(0)
        self._constants = table[0, self._folded]
        # An array with no rows has no address, so there is always at least one parameter.
        self.size = max(1, int((~self._folded).sum()))
        self.identity = self._folded.tobytes(), self._constants.tobytes()

    def fits(self, numbers: N) -> bool:
        return bool(_same(_single(numbers)[self._folded], self._constants).all())

    def parameters(self, numbers: N) -> NDArray[np.float32]:
        own = _single(numbers)[~self._folded]
        return own if own.size else np.zeros(self.size, np.float32)

    def traced(self, program: Program) -> N:
        """The numbers as the traced equations see them."""
        flat = np.empty(len(self._folded), object)
        flat[self._folded] = self._constants.tolist()
        flat[~self._folded] = Cells.argument(program, "parameters", self.size).get()
        return self._rebuild(flat)
