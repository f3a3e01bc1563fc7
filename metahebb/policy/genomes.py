"""How a flat genome divides into named arrays, and how synapses share coefficients."""

import math
import operator
from collections.abc import Callable, Mapping
from numbers import Integral
from typing import NamedTuple, assert_never

import numpy as np
from jaxtyping import Array

from metahebb.config import PolicyConfig
from metahebb.errors import InputError
from metahebb.policy.plasticity import Coefficient, Layer


class Layout:
    """The named parts of a genome, in order."""

    def __init__(self) -> None:
        self.shapes: dict[str, tuple[int, ...]] = {}
        self._starts: dict[str, float] = {}

    def add(self, name: str, shape: tuple[int, ...], start: float = 0.0) -> None:
        if self.shapes.setdefault(name, shape) != shape:
            raise InputError(
                f'"{name}" cannot have both the shapes {self.shapes[name]} and {shape}'
            )
        self._starts[name] = start

    @property
    def size(self) -> int:
        return sum(map(math.prod, self.shapes.values()))

    def start(self) -> np.ndarray:
        """The genome at which a search begins."""
        sizes = [math.prod(shape) for shape in self.shapes.values()]
        return np.repeat(np.array(list(self._starts.values()), np.float32), sizes)

    def split[A: (np.ndarray, Array)](self, genome: A) -> dict[str, A]:
        parts, offset = {}, 0
        for name, shape in self.shapes.items():
            parts[name] = genome[offset : offset + math.prod(shape)].reshape(shape)
            offset += math.prod(shape)
        return parts


class Source(NamedTuple):
    """The genes behind one coefficient of one layer, and what makes the coefficient of them."""

    shapes: Mapping[str, tuple[int, ...]]
    start: float
    combine: Callable[..., Array] = lambda genes: genes


def source(
    config: PolicyConfig, name: str, given: float | Coefficient, index: int, layer: Layer
) -> Source:
    """For a plain number, `config.sharing` decides. The result broadcasts against the weights.

    Per-neuron genes combine as in Ferigo et al. (2024): A and D are products of the two
    neurons' genes, B and C belong to one side, and any other coefficient is the mean of the two.
    """
    key, matrix = f"{name}/{index}", (layer.pre, layer.post)
    if isinstance(given, Coefficient):
        shape = given.shape(layer) if callable(given.shape) else given.shape
        if not isinstance(shape, tuple) or not all(
            isinstance(n, Integral) and n > 0 for n in shape
        ):
            raise InputError(f'the shape of "{name}" should be a tuple of sizes, not {shape!r:.60}')
        return Source({f"{name}/shared" if given.shared else key: shape}, given.start)
    match config.sharing:
        case "synapse":
            return Source({key: matrix}, given)
        case "layer":
            return Source({key: (1, 1)}, given)
        case "rules":

            def deal(genes: Array) -> Array:
                # RandomState's stream is frozen, so a stored genome keeps its meaning.
                order = np.random.RandomState(index).permutation(math.prod(matrix))
                return genes[(order % config.rules).reshape(matrix)]

            return Source({f"{name}/rules": (config.rules,)}, given, deal)
        case "neuron":
            pre, post = {f"{key}/pre": (layer.pre, 1)}, {f"{key}/post": (1, layer.post)}
            if name in ("B", "C"):
                return Source(pre if name == "B" else post, given)
            if name in ("A", "D"):
                return Source({**pre, **post}, given, operator.mul)
            return Source({**pre, **post}, given, lambda a, b: (a + b) / 2)
        case other:
            assert_never(other)
