"""The six v5 locomotion tasks in MJX, on JAX's default device. Importing it needs the gpu extra."""

import contextlib
import copy
import functools
import io
import warnings
from contextlib import closing

import jax
import mujoco

from metahebb.bodies.schedule import Edits
from metahebb.simulators.jax_locomotion import JaxLocomotion
from metahebb.simulators.starts import Start, Starts
from metahebb.spaces import Spaces
from metahebb.system.extras import require
from metahebb.tasks.envs import EnvMaker

with contextlib.redirect_stdout(io.StringIO()):  # it reports the backends that it lacks
    require("mujoco.mjx", 'task.simulator = "mjx"', "gpu")
    from mujoco import mjx

# Every episode waits for the slowest solve, so `fast` caps the solver and its line search.
FAST_ITERATIONS = 4, 8
_HOST_BYTES = 2**31
# A step's intermediate arrays, as a multiple of the state that it carries.
_WORKING_COPIES = 12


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
        self._blank = mjx.make_data(self._plain)

    @classmethod
    def unsupported(cls, make: EnvMaker, spaces: Spaces, *, rewarded: bool) -> str | None:
        try:
            cls(make, spaces, 1, rewarded=rewarded).close()
        except NotImplementedError as error:
            return str(error)
        if jax.default_backend() == "cpu":
            warnings.warn("JAX has no GPU, and MJX on a CPU is slower than MuJoCo", stacklevel=1)
        return None

    @classmethod
    def width(cls, make: EnvMaker, episodes: int, policy_numbers: int) -> int:
        """As many as fit in half of the device's memory."""
        with closing(Starts(make)) as starts:
            model = _put(starts.model(()), fast=False)
        held = sum(leaf.size for leaf in jax.tree.leaves((model, mjx.make_data(model))))
        memory = (jax.devices()[0].memory_stats() or {}).get("bytes_limit", _HOST_BYTES)
        fitting = memory // 2 // (4 * (held * _WORKING_COPIES + 4 * policy_numbers))
        return max(1, min(episodes, fitting))

    def _model(self, edits: Edits) -> mjx.Model:
        # Edits change only numbers. Sharing the static part saves a compile for each body.
        leaves = jax.tree.leaves(self._put(edits))
        return jax.tree.unflatten(jax.tree.structure(self._plain), leaves)

    def _at_rest(self, start: Start) -> mjx.Data:
        return self._blank.replace(qpos=start.qpos, qvel=start.qvel)

    def _advance(
        self, physics: mjx.Data, model: mjx.Model, action: jax.Array, live: jax.Array
    ) -> tuple[mjx.Data, dict[str, jax.Array]]:
        def one(
            data: mjx.Data, model: mjx.Model, ctrl: jax.Array
        ) -> tuple[mjx.Data, dict[str, jax.Array]]:
            data = jax.lax.fori_loop(
                0, self._starts.frame_skip, lambda _, d: mjx.step(model, d), data.replace(ctrl=ctrl)
            )
            after = mjx.rne_postconstraint(model, data) if "cfrc_ext" in self._fields else data
            return data, {name: (vars(after._impl) | vars(after))[name] for name in self._fields}

        return jax.vmap(one, -1, -1)(physics, model, action)


def _put(model: mujoco.MjModel, fast: bool) -> mjx.Model:
    """The model, with the solver settings that MJX needs."""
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
    return mjx.put_model(model)
