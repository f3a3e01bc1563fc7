"""The quadruped in JAX, on Bullet's own equations. It trains; PyBullet scores."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from protocol import DT, SETTLING_STEPS, judge
from robot import BIRTH_HEIGHT, RANGES, model

from metahebb import BulletKernel, JaxEnv

_TARGET = 1000.0  # on the x axis
# The links are the world, the torso, and then each leg's stub, thigh and shin.
_FEET = slice(4, None, 3)
# The stock env follows the mean of 22 parts: the centre of each link, the 8 joints, and the floor.
_PARTS, _JOINTED = 22, np.array([0, 1, 1] * 4)[:, None]
_MIDDLES, _HALF_RANGES = np.radians(RANGES).mean(1), np.ptp(np.radians(RANGES), axis=1) / 2


@functools.cache
def kernel() -> BulletKernel:
    """One for any shins and substeps, since its two examples differ in all of them."""
    examples = model([1] * 4, 4), model([0.3] * 4, 2)
    return BulletKernel(examples, duration=DT, sweeps=5, contact_erp=0.9)


class Parameters(NamedTuple):
    robot: np.ndarray
    grace: int
    stale: bool


class State(NamedTuple):
    physics: jax.Array
    middle: jax.Array  # the mean x and y of the parts
    age: jax.Array
    backward: jax.Array


type Info = dict[str, jax.Array]


class QuadrupedTwin(JaxEnv[Parameters, State]):
    def parameters(
        self,
        front_left: float,
        rear_left: float,
        rear_right: float,
        front_right: float,
        lean: bool,
        substeps: int | None,
        grace: int,
        stale: bool,
    ) -> Parameters:
        if not lean:
            raise NotImplementedError("lean is false")
        robot = model([front_left, rear_left, rear_right, front_right], substeps or 4)
        return Parameters(kernel().parameters(robot), grace, stale)

    def reset(self, parameters: Parameters, key: jax.Array) -> tuple[State, jax.Array, Info]:
        return self.settle(parameters, jax.random.uniform(key, (8,), minval=-0.1, maxval=0.1))

    def settle(self, parameters: Parameters, angles: jax.Array) -> tuple[State, jax.Array, Info]:
        """Drop the robot with its joints at these angles, and leave it for 40 steps."""

        def idle(_: int, last_two: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
            return last_two[1], kernel().step(last_two[1], jnp.zeros(8), parameters.robot)

        qpos = jnp.concatenate([jnp.array([0, 0, BIRTH_HEIGHT, 1, 0, 0, 0]), angles])
        dropped = kernel().state(qpos, jnp.zeros(14))
        before, settled = jax.lax.fori_loop(0, SETTLING_STEPS, idle, (dropped, dropped))
        seen = jnp.where(parameters.stale, _observe(dropped, dropped), _observe(before, settled))
        return State(settled, _middle(settled), jnp.int32(0), jnp.int32(0)), seen, {}

    def step(
        self, parameters: Parameters, state: State, action: jax.Array
    ) -> tuple[State, jax.Array, jax.Array, jax.Array, Info]:
        physics = kernel().step(state.physics, jnp.clip(action, -1, 1), parameters.robot)
        qpos, middle, age = kernel().read(physics, "qpos"), _middle(physics), state.age + 1
        progress = _nearer(state.middle, middle) / DT
        backward, ended = judge(age, parameters.grace, state.backward, progress, qpos[2])
        seen, info = _observe(state.physics, physics), {"x_position": qpos[0]}
        return State(physics, middle, age, backward), seen, progress, ended, info


def _middle(physics: jax.Array) -> jax.Array:
    """PyBullet places the limbs where they were a timestep ago, but not the torso."""
    centres, joints = (kernel().read(physics, name)[2:, :2] for name in ("xipos", "xpos"))
    return (kernel().read(physics, "qpos")[:2] + (centres + _JOINTED * joints).sum(0)) / _PARTS


def _nearer(old: jax.Array, new: jax.Array) -> jax.Array:
    """How much nearer the target is. A difference of the two distances would round to 0.1 mm."""
    (x0, y0), (x1, y1) = old, new
    squares = (x1 - x0) * (2 * _TARGET - x0 - x1) + (y0 - y1) * (y0 + y1)
    return squares / sum(jnp.sqrt((_TARGET - x) ** 2 + y**2) for x, y in (old, new))


def _observe(before: jax.Array, now: jax.Array) -> jax.Array:
    """The stock observation, in which the feet's contacts lag by a step."""
    qpos, qvel = kernel().read(now, "qpos"), kernel().read(now, "qvel")
    (w, x, y, z), (vx, vy, vz), middle = qpos[3:7], qvel[:3], _middle(now)
    roll = jnp.arctan2(2 * (y * z + w * x), 1 - 2 * (x * x + y * y))
    pitch = jnp.arcsin(jnp.clip(2 * (w * y - x * z), -1, 1))
    cos, sin = _unit(1 - 2 * (y * y + z * z), 2 * (x * y + w * z))  # of the yaw
    ahead, aside = _unit(_TARGET - middle[0], -middle[1])
    torso = [qpos[2] - BIRTH_HEIGHT, cos * aside - sin * ahead, cos * ahead + sin * aside]
    torso += [0.3 * (cos * vx + sin * vy), 0.3 * (cos * vy - sin * vx), 0.3 * vz, roll, pitch]
    joints = jnp.stack([(qpos[7:] - _MIDDLES) / _HALF_RANGES, 0.1 * qvel[6:]], axis=1)
    feet = kernel().read(before, "touching")[_FEET]
    return jnp.clip(jnp.concatenate([jnp.stack(torso), joints.ravel(), feet]), -5, 5)


def _unit(x: jax.Array, y: jax.Array) -> tuple[jax.Array, jax.Array]:
    scale = jax.lax.rsqrt(x * x + y * y + 1e-30)
    return x * scale, y * scale
