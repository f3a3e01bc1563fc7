"""How a flat genome divides into named arrays, and how synapses share coefficients."""

import math
from typing import assert_never

import numpy as np
from jaxtyping import Array

from metahebb.config import PolicyConfig


class Layout:
    """The named parts of a genome, in order."""

    def __init__(self) -> None:
        self.shapes: dict[str, tuple[int, ...]] = {}
        self._starts: dict[str, float] = {}

    def add(self, name: str, shape: tuple[int, ...], start: float = 0.0) -> None:
        self.shapes[name] = shape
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


def gene_shapes(
    config: PolicyConfig, name: str, layer: int, shape: tuple[int, int]
) -> dict[str, tuple[int, ...]]:
    """The genes behind one coefficient of one layer."""
    match config.sharing:
        case "synapse":
            return {f"{name}/{layer}": shape}
        case "layer":
            return {f"{name}/{layer}": (1, 1)}
        case "rules":
            return {f"{name}/rules": (config.rules,)}
        case "neuron":
            pre: dict[str, tuple[int, ...]] = {f"{name}/{layer}/pre": (shape[0], 1)}
            post: dict[str, tuple[int, ...]] = {f"{name}/{layer}/post": (1, shape[1])}
            return {"B": pre, "C": post}.get(name, pre | post)
        case other:
            assert_never(other)


def coefficient(
    config: PolicyConfig, genes: dict[str, Array], name: str, layer: int, shape: tuple[int, int]
) -> Array:
    """One coefficient of one layer, as a matrix that broadcasts against its weights.

    Per-neuron genes combine as in Ferigo et al. (2024): A and D are products of the two neurons'
    genes, B and C belong to one side, and any other coefficient is the mean of the two.
    """
    parts = [genes[key] for key in gene_shapes(config, name, layer, shape)]
    if config.sharing == "rules":
        # RandomState's stream is frozen, so a stored genome keeps its meaning.
        order = np.random.RandomState(layer).permutation(math.prod(shape))
        return parts[0][(order % config.rules).reshape(shape)]
    if len(parts) == 1:
        return parts[0]
    return parts[0] * parts[1] if name in ("A", "D") else (parts[0] + parts[1]) / 2
