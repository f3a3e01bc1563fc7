"""The locomotion tasks in MJX, on JAX's default device. Importing it needs the gpu extra."""

import contextlib
import copy
import functools
import io
import warnings
from contextlib import closing
from typing import Any
from unittest import mock

import jax
import jax.numpy as jnp
import mujoco

from metahebb.bodies.schedule import Edits
from metahebb.policy.numerics import default_device, default_numerics
from metahebb.simulators.jax_locomotion import JaxLocomotion
from metahebb.simulators.starts import Start, Starts
from metahebb.spaces import Spaces
from metahebb.system.extras import require
from metahebb.tasks.envs import EnvMaker

with contextlib.redirect_stdout(io.StringIO()):  # it reports the backends that it lacks
    require("mujoco.mjx", 'task.simulator = "mjx"', "gpu")
    from mujoco import mjx
    from mujoco.mjx._src import collision_driver, collision_primitive

# Every episode waits for the slowest solve, so `fast` caps the solver and its line search.
FAST_ITERATIONS = 4, 8
_HOST_BYTES = 2**31
# A step's intermediate arrays, as a multiple of the state that it carries.
_WORKING_COPIES = 12
_UPRIGHT = 1e-5  # radians, within which float32 cannot tell which way a capsule leans


class MjxSimulator(JaxLocomotion[mjx.Model, mjx.Data]):
    name = "mjx"
    uses_workers = False

    def __init__(
        self, make: EnvMaker, spaces: Spaces, width: int, *, rewarded: bool, fresh: bool = False
    ) -> None:
        super().__init__(make, spaces, width, rewarded=rewarded)
        self._fast = make.task.physics == "fast"
        self._put = functools.lru_cache(maxsize=64)(
            lambda edits: _put(self._starts.model(edits), self._fast)
        )
        self._plain = self._put(())
        self._blank = _blank(self._plain)

    @classmethod
    def unsupported(cls, make: EnvMaker, spaces: Spaces, *, rewarded: bool) -> str | None:
        try:
            cls(make, spaces, 1, rewarded=rewarded).close()
        except NotImplementedError as error:
            return str(error)
        if default_device().platform == "cpu":
            warnings.warn("JAX has no GPU, and MJX on a CPU is slower than MuJoCo", stacklevel=1)
        return None

    @classmethod
    def width(cls, make: EnvMaker, episodes: int, policy_numbers: int) -> int:
        """As many as fit in half of the device's memory."""
        with closing(Starts(make)) as starts:
            model = _put(starts.model(()), fast=False)
        held = sum(leaf.size for leaf in jax.tree.leaves((model, _blank(model))))
        memory = (default_device().memory_stats() or {}).get("bytes_limit", _HOST_BYTES)
        fitting = memory // 2 // (4 * (held * _WORKING_COPIES + 4 * policy_numbers))
        return max(1, min(episodes, fitting))

    def _model(self, edits: Edits) -> mjx.Model:
        # Edits change only numbers. Sharing the static part saves a compile for each body.
        leaves = jax.tree.leaves(self._put(edits))
        return jax.tree.unflatten(jax.tree.structure(self._plain), leaves)

    def _at_rest(self, start: Start) -> mjx.Data:
        return self._blank.replace(qpos=start.qpos, qvel=start.qvel, act=start.act)

    def _advance(
        self, physics: mjx.Data, model: mjx.Model, ctrl: jax.Array, live: jax.Array
    ) -> tuple[mjx.Data, dict[str, jax.Array]]:
        def one(
            data: mjx.Data, model: mjx.Model, ctrl: jax.Array
        ) -> tuple[mjx.Data, dict[str, jax.Array]]:
            data = jax.lax.fori_loop(
                0, self._starts.frame_skip, lambda _, d: mjx.step(model, d), data.replace(ctrl=ctrl)
            )
            after = mjx.rne_postconstraint(model, data) if "cfrc_ext" in self._fields else data
            return data, {name: (vars(after._impl) | vars(after))[name] for name in self._fields}

        # MJX takes no collision function but from this table, which it reads as it is traced.
        ours = {(mjx.GeomType.PLANE, mjx.GeomType.CAPSULE): _PlaneCapsule()}
        with mock.patch.dict(collision_driver._COLLISION_FUNC, ours):
            return jax.vmap(one, -1, -1)(physics, model, ctrl)


class _PlaneCapsule:
    """MJX's contacts, with the friction pyramid along the capsule, as MuJoCo has it.

    For a capsule steeper than 60°, such as an Ant's foot, MJX turns it along the world's axes.
    """

    ncon = collision_primitive.plane_capsule.ncon

    def __call__(
        self, model: mjx.Model, data: mjx.Data, key: Any, geoms: jax.Array
    ) -> tuple[jax.Array, jax.Array, jax.Array]:
        distance, position, frame = collision_primitive.plane_capsule(model, data, key, geoms)
        normal, axis = frame[:, 0], jnp.repeat(data.geom_xmat[geoms[:, 1], :, 2], self.ncon, 0)
        across = jnp.cross(normal, axis)
        length = jnp.linalg.norm(across, axis=1, keepdims=True)
        across = jnp.where(length > _UPRIGHT, across / length, frame[:, 2])
        return distance, position, jnp.stack([normal, jnp.cross(across, normal), across], 1)


@default_numerics()
def _blank(model: mjx.Model) -> mjx.Data:
    return mjx.make_data(model, default_device(), "jax")


@default_numerics()
def _put(model: mujoco.MjModel, fast: bool) -> mjx.Model:
    """The model, with the solver settings that MJX needs. It stays on the host until it is used."""
    model = copy.copy(model)
    options, integrators = model.opt, mujoco.mjtIntegrator
    if options.solver == mujoco.mjtSolver.mjSOL_PGS:
        options.solver = mujoco.mjtSolver.mjSOL_NEWTON
    if options.integrator == integrators.mjINT_IMPLICITFAST and (
        options.density or options.viscosity
    ):
        options.integrator = integrators.mjINT_EULER
    if fast:
        options.iterations, options.ls_iterations = FAST_ITERATIONS
    return mjx.put_model(model, default_device(), "jax")
