"""Symmetric positive definite systems."""

from metahebb.physics.tracing import Array, equals, sqrt, vector, zeros


def _eliminate(matrix: Array, right: Array) -> tuple[Array, Array]:
    """For matrix = LᵀDL: L below the diagonal with D on it, and D⁻¹·L⁻ᵀ·right.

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
    return lower, x


def _substitute(lower: Array, x: Array) -> Array:
    """L⁻¹·x, in place."""
    for k in range(1, len(x)):
        x[k] = x[k] - lower[k, :k] @ x[:k]
    return x


def solve(matrix: Array, right: Array) -> Array:
    """x, for matrix·x = right. Only the lower triangle is read."""
    return _substitute(*_eliminate(matrix, right))


class Whitening:
    """Coordinates in which a mass matrix is the identity, so that an impulse is its own effect.

    An impulse on one branch of a tree stays zero on the others, which M⁻¹·impulse does not.
    """

    def __init__(self, mass: Array) -> None:
        self._lower, _ = _eliminate(mass, zeros(len(mass)))
        self._scales = vector(*(1 / sqrt(pivot) for pivot in self._lower.diagonal()))

    def whiten(self, impulse: Array) -> Array:
        x = impulse.astype(object)
        for k in reversed(range(1, len(x))):
            x[:k] -= self._lower[k, :k] * x[k]
        return x * self._scales

    def speeds(self, whitened: Array) -> Array:
        """M⁻¹·impulse, from `whiten(impulse)`."""
        return _substitute(self._lower, whitened * self._scales)
