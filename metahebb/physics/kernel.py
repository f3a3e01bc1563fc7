"""The compiled step of one robot, in any of the bodies that it was compiled for."""

import copy
from collections.abc import Iterable, Sequence

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

from metahebb.physics import outputs as extras
from metahebb.physics.compiler import KernelError
from metahebb.physics.control import Cells, repeat
from metahebb.physics.folding import Folding
from metahebb.physics.foreign import LANES, ForeignStep, live_lanes
from metahebb.physics.forward import Dynamics
from metahebb.physics.integrators import State, timestep
from metahebb.physics.layout import Layout
from metahebb.physics.program import Program
from metahebb.physics.robot import Numbers, Structure
from metahebb.physics.support import unsupported


def compile_kernel(
    models: Iterable[mujoco.MjModel], timesteps: int, outputs: Sequence[str] = ()
) -> Kernel:
    """Compile `mj_step(nstep=timesteps)` followed by `mj_rnePostConstraint`.

    The models share one structure. Numbers that are equal in all of them become constants, and
    the rest become parameters of each lane. `outputs` names the arrays of MjData to keep besides
    qpos and qvel: any of xpos, xipos, cinert, cvel, qfrc_actuator and cfrc_ext.
    """
    for name in outputs:
        if name not in extras.NAMES:
            raise ValueError(f'unknown output "{name}" (valid: {", ".join(extras.NAMES)})')
    structures, numbers = [], []
    for model in models:
        if reason := unsupported(model):
            raise KernelError(reason)
        structures.append(Structure.of(model))
        # A view would keep the whole model alive, with its meshes.
        numbers.append(copy.deepcopy(Numbers.of(model, structures[-1])))
    if not structures or timesteps < 1:
        raise ValueError("a kernel needs at least one model and one timestep")
    if any(structure != structures[0] for structure in structures):
        raise KernelError("its bodies differ in their joints, motors, contacts or integrator")
    return Kernel(structures[0], Folding(numbers), int(timesteps), sorted(set(outputs)))


class Kernel:
    """Arrays have one column for each lane, and a multiple of `LANES` columns."""

    def __init__(
        self, structure: Structure, folding: Folding[Numbers], timesteps: int, outputs: list[str]
    ) -> None:
        self._structure, self._folding = structure, folding
        self._timesteps, self._outputs = timesteps, outputs
        tree = structure.tree
        self._layout = Layout(
            {"qpos": (tree.nq,), "qvel": (tree.nv,), "warm_start": (tree.nv,)}
            | {"act": (len(structure.filtered),)}
            | {name: extras.shape(tree, name) for name in outputs}
        )
        self._step = ForeignStep.of(self._trace, structure, folding.identity, timesteps, outputs)

    def fits(self, model: mujoco.MjModel) -> bool:
        """Whether this model differs from the compiled ones only in the parameters."""
        if unsupported(model) or Structure.of(model) != self._structure:
            return False
        return self._folding.fits(Numbers.of(model, self._structure))

    def parameters(self, model: mujoco.MjModel) -> NDArray[np.float32]:
        """One lane's parameters, for a model that `fits`."""
        return self._folding.parameters(Numbers.of(model, self._structure))

    def state(self, qpos: ArrayLike, qvel: ArrayLike, act: ArrayLike = 0) -> NDArray[np.float32]:
        """One lane's state, with a cold solver and outputs of zero. Further axes are kept."""
        state = np.zeros((self._layout.size, *np.shape(qpos)[1:]), np.float32)
        state[self._layout.rows["qpos"]], state[self._layout.rows["qvel"]] = qpos, qvel
        state[self._layout.rows["act"]] = act
        return state

    def read[A: (np.ndarray, jax.Array)](self, state: A, name: str) -> A:
        """qpos, qvel, act or an output, in MuJoCo's shape followed by the lanes."""
        return self._layout.read(state, name)

    def step[A: (np.ndarray, jax.Array)](
        self, state: A, ctrl: A, parameters: A, live: A
    ) -> jax.Array:
        """The next state of each live lane. The other lanes may come back holding anything."""
        lanes = live.shape[0] if live.ndim == 1 else 0
        if lanes == 0 or lanes % LANES:
            raise ValueError(f"live has shape {live.shape}, not a multiple of {LANES} lanes")
        arrays = {
            "state": (state, self._layout.size),
            "ctrl": (ctrl, len(self._structure.driven)),
            "parameters": (parameters, self._folding.size),
        }
        for name, (array, rows) in arrays.items():
            if array.shape != (rows, lanes):
                raise ValueError(f"{name} has shape {array.shape}, not {(rows, lanes)}")
        floats = [jnp.asarray(array, jnp.float32) for array, _ in arrays.values()]
        return self._step(floats[0], floats[1], floats[2], jnp.asarray(live, bool))

    def _trace(self, program: Program) -> None:
        numbers = self._folding.traced(program)
        dynamics = Dynamics(program, self._structure, numbers, live_lanes(program))
        ctrl = Cells.argument(program, "ctrl", len(self._structure.driven)).get()
        stored = Cells.argument(program, "state", self._layout.size)
        rows = self._layout.rows
        # The rows of the arguments are far apart, and would evict each other from the cache.
        state = State(*(Cells.holding(program, stored[rows[name]].get()) for name in State._fields))
        for _ in repeat(program, str(self._timesteps)):
            last = timestep(dynamics, state, ctrl)
        for name, cells in state._asdict().items():
            stored[rows[name]].set(cells.get())
        for name in self._outputs:
            stored[rows[name]].set(extras.output(dynamics, last, name).ravel())
