"""A kernel's state is one array. This says which of its rows hold what."""

import math

import jax
import numpy as np


class Layout:
    def __init__(self, shapes: dict[str, tuple[int, ...]]) -> None:
        self._shapes, self.size = shapes, 0
        self.rows: dict[str, slice] = {}
        for name, shape in shapes.items():
            self.rows[name] = slice(self.size, self.size + math.prod(shape))
            self.size += math.prod(shape)

    def read[A: (np.ndarray, jax.Array)](self, state: A, name: str) -> A:
        """In its own shape, followed by any lanes."""
        return state[self.rows[name]].reshape(*self._shapes[name], *state.shape[1:])
