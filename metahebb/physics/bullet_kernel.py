"""Bullet's step of one robot, compiled, as a JAX function."""

import math
from collections.abc import Iterator, Sequence

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
from jax.custom_batching import custom_vmap
from jax.typing import ArrayLike
from numpy.typing import NDArray

from metahebb.physics.bullet import Multibody, Numbers, Settings
from metahebb.physics.collision import BOX
from metahebb.physics.compiler import KernelError
from metahebb.physics.control import Cells, repeat
from metahebb.physics.folding import Folding
from metahebb.physics.foreign import LANES, ForeignStep, live_lanes
from metahebb.physics.layout import Layout
from metahebb.physics.links import Joint
from metahebb.physics.program import Program
from metahebb.physics.robot import Structure
from metahebb.physics.spatial import join
from metahebb.physics.support import unsupported
from metahebb.physics.tracing import select, zeros

_MOST_TIMESTEPS = 1000


class BulletKernel:
    """PyBullet's `stepSimulation`, for a free robot of hinges, spheres and capsules on a floor.

    Each method is for one robot. Under one `jax.vmap`, `step` takes 16 at a time on a CPU.

    Args:
        examples: MuJoCo models that hold the numbers as Bullet has them after its import. A
            number that differs between any two may differ between robots. A geom's `margin` is
            the height at which its contact begins, and the two frictions multiply. A joint's first
            `user` number, if any, is the length of its axis, which Bullet does not normalise.
        duration: Seconds in a step: a whole number of each model's timesteps.
        sweeps: `numSolverIterations`.
        contact_erp: What `setDefaultContactERP` sets.
    """

    def __init__(
        self, examples: Sequence[mujoco.MjModel], duration: float, sweeps: int, contact_erp: float
    ) -> None:
        if not examples or sweeps < 1:
            raise ValueError("a kernel needs at least one model and one sweep")
        self._settings = Settings(float(duration), int(sweeps), float(contact_erp))
        self._structure = structure = Structure.of(examples[0])
        self._folding = Folding([self._numbers(model) for model in examples])
        tree, links = structure.tree, len(structure.tree.carriers)
        self._layout = Layout(
            {"qpos": (tree.nq,), "qvel": (tree.nv,), "touching": (links,)}
            | {"xpos": (links, 3), "xipos": (links, 3)}
        )
        identity = "bullet", structure, self._folding.identity, self._settings
        self._foreign = ForeignStep.of(self._trace, *identity)
        self._step = custom_vmap(lambda *one: self._many(1, [False] * 3, *one)[0][0])
        self._step.def_vmap(self._many)

    def parameters(self, model: mujoco.MjModel) -> NDArray[np.float32]:
        """What `step` needs to know of one robot."""
        numbers = self._numbers(model)
        if not self._folding.fits(numbers):
            raise KernelError("the model differs from the examples in a number that they all share")
        return self._folding.parameters(numbers)

    def state(self, qpos: ArrayLike, qvel: ArrayLike) -> jax.Array:
        """From MuJoCo's coordinates. All else in it is zero until the first step."""
        state, rows = jnp.zeros(self._layout.size, jnp.float32), self._layout.rows
        return state.at[rows["qpos"]].set(qpos).at[rows["qvel"]].set(qvel)

    def read(self, state: jax.Array, name: str) -> jax.Array:
        """MjData's qpos, qvel, xpos or xipos; or `touching`, 1 for each link on the floor.

        The last three are one timestep old, as in PyBullet.
        """
        return self._layout.read(state, name)

    def step(self, state: ArrayLike, ctrl: ArrayLike, parameters: ArrayLike) -> jax.Array:
        arrays = {
            "state": (state, self._layout.size),
            "ctrl": (ctrl, len(self._structure.driven)),
            "parameters": (parameters, self._folding.size),
        }
        for name, (array, size) in arrays.items():
            if np.shape(array) != (size,):
                raise ValueError(f"{name} has shape {np.shape(array)}, not {(size,)}")
        return self._step(*(jnp.asarray(array, jnp.float32) for array, _ in arrays.values()))

    def _many(self, count: int, batched: list[bool], *arrays: jax.Array) -> tuple[jax.Array, bool]:
        lanes = math.ceil(count / LANES) * LANES
        rows = [jnp.broadcast_to(array, (count, array.shape[-1])) for array in arrays]
        state, ctrl, parameters = (jnp.pad(each.T, ((0, 0), (0, lanes - count))) for each in rows)
        return self._foreign(state, ctrl, parameters, np.arange(lanes) < count)[:, :count].T, True

    def _numbers(self, model: mujoco.MjModel) -> Numbers:
        if reason := unsupported(model) or next(_lacking(model, self._settings), None):
            raise KernelError(reason)
        if Structure.of(model) != self._structure:
            raise KernelError("its bodies differ in their joints, motors or contacts")
        return Numbers.of(model, self._structure, self._settings)

    def _trace(self, program: Program) -> None:
        rows = self._layout.rows
        numbers, live = self._folding.traced(program), live_lanes(program)
        multibody = Multibody(program, self._structure, numbers, self._settings)
        ctrl = Cells.argument(program, "ctrl", len(self._structure.driven)).get()
        stored = Cells.argument(program, "state", self._layout.size)
        given = stored[: rows["qvel"].stop].get()
        state = Cells.holding(program, join(given, zeros(self._layout.size - len(given))))
        for turn in repeat(program, str(_MOST_TIMESTEPS)):
            due = live & (turn.count < numbers.timesteps)
            turn.stop_unless(due)
            qpos, qvel = state[rows["qpos"]].get(), state[rows["qvel"]].get()
            stepped = join(*multibody.timestep(qpos, qvel, ctrl, due))
            state.set(select(due, stepped, state.get()))
        stored.set(state.get())


def _lacking(model: mujoco.MjModel, settings: Settings) -> Iterator[str]:
    """What the kernel has under MuJoCo's equations, but not under Bullet's."""
    structure, timesteps = Structure.of(model), settings.duration / model.opt.timestep
    if structure.tree.joints != (Joint.FREE, *[Joint.HINGE] * (model.njnt - 1)):
        yield "it is not a free robot of hinges"
    if structure.candidates.pairs:
        yield "its links can touch each other"
    if any(model.geom_type[geom] == BOX for _, geom, _ in structure.candidates.tips):
        yield "it has a box"
    for name in "dof_armature", "dof_damping", "dof_frictionloss", "jnt_stiffness", "jnt_margin":
        if getattr(model, name).any():
            yield f"it uses {name}"
    if model.actuator_biastype.any():
        yield "it has a servo"
    if model.neq or model.ntendon or model.na:
        yield "it has an equality, a tendon or an actuator with its own dynamics"
    if structure.in_fluid:
        yield "it is in a fluid"
    if not (math.isclose(timesteps, round(timesteps)) and round(timesteps) <= _MOST_TIMESTEPS):
        yield f"a step is not a whole number of timesteps, up to {_MOST_TIMESTEPS}"
