"""Symmetric positive definite systems."""

from metahebb.physics.tracing import Array, equals


def solve(matrix: Array, right: Array) -> Array:
    """x, for matrix·x = right, by an LᵀDL factorisation of the lower triangle.

    Going from the last row to the first eliminates a tree's leaves before its root, so the zeros
    between its branches stay zero (Featherstone, 2008, section 6.5).
    """
    lower, x = matrix.astype(object), right.astype(object)
    for k in reversed(range(len(x))):
        inverse = 1 / lower[k, k]
        coupled = [i for i in range(k) if not equals(lower[k, i], 0)]
        row = lower[k].copy()
        for count, i in enumerate(coupled, 1):
            lower[k, i] = row[i] * inverse
            lower[i, coupled[:count]] -= row[coupled[:count]] * lower[k, i]
            x[i] = x[i] - lower[k, i] * x[k]
        x[k] = x[k] * inverse
    for k in range(1, len(x)):
        x[k] = x[k] - lower[k, :k] @ x[:k]
    return x
