"""Rotations and spatial algebra (Featherstone, Rigid Body Dynamics Algorithms, 2008).

A spatial vector is (angular, linear), in the world's axes.
"""

from typing import NamedTuple

import numpy as np

from metahebb.physics.tracing import Array, Scalar, sin_cos, sqrt, vector


def cross(a: Array, b: Array) -> Array:
    return vector(a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def join(*vectors: Array) -> Array:
    return np.concatenate(vectors, dtype=object)


def symmetric(matrix: Array) -> Array:
    """Mirrors the lower triangle, which makes the arithmetic for the upper one dead code."""
    return np.where(np.tri(len(matrix), dtype=bool), matrix, matrix.T)


def rotation_matrix(quaternion: Array) -> Array:
    """The quaternion need not have unit length. Any further axes are carried along."""
    w, x, y, z = quaternion
    scale = 2 / (w * w + x * x + y * y + z * z)
    sx, sy, sz = scale * x, scale * y, scale * z
    return np.array(
        [
            [1 - sy * y - sz * z, sx * y - sz * w, sx * z + sy * w],
            [sx * y + sz * w, 1 - sx * x - sz * z, sy * z - sx * w],
            [sx * z - sy * w, sy * z + sx * w, 1 - sx * x - sy * y],
        ]
    )


def turned(quaternion: Array, rotation: Array) -> Array:
    """The unit quaternion after a further rotation vector, given in the turned axes."""
    angle = sqrt(rotation @ rotation + 1e-30)
    sin, cos = sin_cos(0.5 * angle)
    w, u, v = quaternion[0], quaternion[1:], rotation * (sin / angle)
    product = vector(w * cos - u @ v, *(v * w + u * cos + cross(u, v)))
    return product * (1 / sqrt(product @ product))


def wrench(point: Array, force: Array) -> Array:
    return join(cross(point, force), force)


def motion_at(motion: Array, point: Array) -> Array:
    """The same motion, as seen at this point."""
    return join(motion[:3], motion[3:] + cross(motion[:3], point))


def cross_motion(velocity: Array, motion: Array) -> Array:
    spin, drift = velocity[:3], velocity[3:]
    return join(cross(spin, motion[:3]), cross(spin, motion[3:]) + cross(drift, motion[:3]))


def cross_force(velocity: Array, force: Array) -> Array:
    spin, drift = velocity[:3], velocity[3:]
    return join(cross(spin, force[:3]) + cross(drift, force[3:]), cross(spin, force[3:]))


class Inertia(NamedTuple):
    """A spatial inertia about the origin."""

    mass: Scalar
    moment: Array  # mass × centre
    rotational: Array

    @classmethod
    def at(cls, mass: Scalar, centre: Array, about_centre: Array) -> Inertia:
        moment = centre * mass
        outer = np.outer(moment, centre)
        shift = -outer
        np.fill_diagonal(shift, [outer[k - 1, k - 1] + outer[k - 2, k - 2] for k in range(3)])
        return cls(mass, moment, symmetric(about_centre + shift))

    def plus(self, other: Inertia) -> Inertia:
        rotational = self.rotational + other.rotational
        return Inertia(self.mass + other.mass, self.moment + other.moment, rotational)

    def times(self, motion: Array) -> Array:
        spin, drift = motion[:3], motion[3:]
        angular = self.rotational @ spin + cross(self.moment, drift)
        return join(angular, drift * self.mass - cross(self.moment, spin))
