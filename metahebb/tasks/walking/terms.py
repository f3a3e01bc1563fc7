"""Observation, reward and health of a walking robot, as pure functions like Locomotion's."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NamedTuple

import mujoco
import numpy as np

from metahebb.tasks.walking.root import HINGE, Root

type Array = Any  # from NumPy or from JAX, whose operators agree
type Arrays = Mapping[str, Array]


class Trunk(NamedTuple):
    """Where the trunk is, from qpos alone, as against the pose in which the robot stands."""

    stance: np.ndarray
    translation: np.ndarray
    address: int | None  # of the free joint's quaternion, or of the root's hinge
    axis: np.ndarray | None  # of that hinge
    arm: np.ndarray  # from the root's pivot to the trunk's centre of mass
    height: float  # of that centre

    @staticmethod
    def of(model: mujoco.MjModel, data: mujoco.MjData, root: Root, floor: float) -> Trunk:
        last, centre = root.joints[-1], data.xipos[root.trunk]
        hinged, address = model.jnt_type[last] == HINGE, int(model.jnt_qposadr[last])
        return Trunk(
            data.qpos.copy(),
            root.translation(model),
            address + 3 if root.free else address if hinged else None,
            data.xaxis[last].copy() if hinged else None,
            centre - data.xanchor[last],
            float(centre[2] - floor),
        )

    def moved(self, qpos: Array, axis: int) -> Array:
        """How far the root has gone along one of the world's axes."""
        shares = self.translation[axis]
        parts = (shares[i] * (qpos[..., i] - self.stance[i]) for i in np.flatnonzero(shares))
        return sum(parts, 0 * qpos[..., 0])

    def turn(self, qpos: Array, xp: ModuleType) -> list[Array]:
        """The quaternion by which it has turned."""
        if self.address is None:
            return [1.0, 0.0, 0.0, 0.0]
        if self.axis is not None:
            half = (qpos[..., self.address] - self.stance[self.address]) / 2
            return [xp.cos(half), *(share * xp.sin(half) for share in self.axis)]
        w, x, y, z = (qpos[..., self.address + index] for index in range(4))
        a, b, c, d = self.stance[self.address : self.address + 4]
        return [
            w * a + x * b + y * c + z * d,
            x * a - w * b - y * d + z * c,
            y * a - w * c - z * b + x * d,
            z * a - w * d - x * c + y * b,
        ]

    def posture(self, qpos: Array, xp: ModuleType = np) -> tuple[Array, Array]:
        """Its height above the floor, and the cosine of its tilt."""
        w, x, y, z = self.turn(qpos, xp)
        up = 2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)
        swung = sum(part * length for part, length in zip(up, self.arm, strict=True)) - self.arm[2]
        return self.height + self.moved(qpos, 2) + swung, up[2]


@dataclass(frozen=True, eq=False)
class Walking:
    trunk: Trunk
    positions: np.ndarray  # the entries of qpos that are observed
    speeds: np.ndarray  # and of qvel
    centre: np.ndarray
    reach: np.ndarray
    min_height: float
    max_tilt: float  # in degrees
    dt: float
    alive_bonus = 0.0

    def fields(self, rewarded: bool) -> list[str]:
        return ["qpos", "qvel"]

    def controls(self, action: Array) -> Array:
        return self.centre + self.reach * action

    def observation(self, arrays: Arrays, xp: ModuleType = np) -> Array:
        parts = [arrays["qpos"][..., self.positions], arrays["qvel"][..., self.speeds]]
        return xp.concatenate(parts, axis=-1)

    def healthy(self, arrays: Arrays, xp: ModuleType = np) -> Array:
        height, upright = self.trunk.posture(arrays["qpos"], xp)
        least = math.cos(math.radians(self.max_tilt)) if self.max_tilt < 180 else -math.inf
        return (height >= self.min_height) & (upright >= least)

    def terminated(self, healthy: Array) -> Array:
        return ~healthy

    def position(self, arrays: Arrays) -> Array:
        return self.trunk.moved(arrays["qpos"], 0)

    def landmarks(self, arrays: Arrays) -> Array:
        return self.position(arrays)[..., None]

    def reward(
        self, arrays: Arrays, before: Array, action: Array, healthy: Array, xp: ModuleType = np
    ) -> Array:
        return (self.position(arrays) - before[..., 0]) / self.dt
