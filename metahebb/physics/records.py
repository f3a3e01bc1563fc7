"""Records: named tuples, perhaps nested, whose fields are scalars or arrays."""

import math
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from metahebb.physics.tracing import Array

# A field with one scalar for each element: an array, until `take` picks one element's record.
type Column = Any


def flatten[R](record: R) -> tuple[Array, Callable[[Array], R]]:
    """All of a record's scalars in one vector, and the function that makes a record from one."""
    leaves, layout = jax.tree.flatten(record)

    def rebuild(flat: Array) -> R:
        shapes = [np.shape(leaf) for leaf in leaves]
        parts = np.split(flat, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
        fields = [part.reshape(shape)[()] for part, shape in zip(parts, shapes, strict=True)]
        return jax.tree.unflatten(layout, fields)

    return np.concatenate(leaves, axis=None), rebuild


def take[R](columns: R, index: int | list[int] | Array) -> R:
    """From a record whose fields all have a row for each element, those rows."""
    return jax.tree.map(lambda column: column[index], columns)


def stack[R](records: list[R]) -> R:
    return jax.tree.map(lambda *fields: np.array(fields, object), *records)
