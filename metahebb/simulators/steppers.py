"""Two ways to step many MuJoCo simulations, both bit for bit as Gymnasium does."""

import mujoco
import mujoco.batch
import numpy as np

STATE = mujoco.mjtState.mjSTATE_INTEGRATION


class BatchStepper:
    """One call into MuJoCo for all lanes. It cannot compute contact forces.

    `arrays` holds the named fields, and `warnings` the count of each warning, one row a lane.
    """

    def __init__(self, model: mujoco.MjModel, width: int, skip: int, fields: list[str]) -> None:
        sleeps = bool(model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_SLEEP)
        self._batch = mujoco.batch.Batch(model, width, nthread=1, persistent=sleeps)
        self._models, self._skip = [model] * width, skip
        self._ctrl = self._batch.bind("ctrl")
        self.arrays = {name: self._batch.bind(name) for name in fields}
        self.warnings = self._batch.warning[:, :, 1]

    def set_model(self, lane: int, model: mujoco.MjModel) -> None:
        if self._models[lane] is not model:
            self._models[lane] = model
            self._batch.set_models(self._models)

    def set_state(self, lane: int, state: np.ndarray) -> None:
        if self._batch.persistent or any(self.warnings[lane].tolist()):  # else the row is all
            self._batch.reset([lane], stage=mujoco.mjtStage.mjSTAGE_NONE.value)
        self._batch.state[lane] = state

    def step(self, lanes: np.ndarray, actions: np.ndarray) -> None:
        self._ctrl[:] = actions
        try:
            self._batch.step(lanes, self._skip)
        except mujoco.batch.SimulationError as error:
            self.warnings[error.ids] = 1


class LoopStepper:
    """One MjData a lane, for tasks that need contact forces."""

    def __init__(self, model: mujoco.MjModel, width: int, skip: int, fields: list[str]) -> None:
        self._models, self._skip = [model] * width, skip
        self._data = [mujoco.MjData(model) for _ in range(width)]
        first = self._data[0]
        self.arrays = {name: np.zeros((width, *getattr(first, name).shape)) for name in fields}
        self.warnings = np.zeros((width, len(first.warning)), np.int32)
        # Taking a view costs more than copying through it.
        self._copies = [
            [(self.arrays[name][lane], getattr(data, name)) for name in fields]
            + [(self.warnings[lane], data.warning.number)]
            for lane, data in enumerate(self._data)
        ]
        self._ctrl = [data.ctrl for data in self._data]

    def set_model(self, lane: int, model: mujoco.MjModel) -> None:
        self._models[lane] = model

    def set_state(self, lane: int, state: np.ndarray) -> None:
        mujoco.mj_resetData(self._models[lane], self._data[lane])
        mujoco.mj_setState(self._models[lane], self._data[lane], state, STATE)
        self.warnings[lane] = 0

    def step(self, lanes: np.ndarray, actions: np.ndarray) -> None:
        for lane in lanes.tolist():
            model, data = self._models[lane], self._data[lane]
            self._ctrl[lane][...] = actions[lane]
            try:
                mujoco.mj_step(model, data, self._skip)
                mujoco.mj_rnePostConstraint(model, data)
            except mujoco.FatalError:
                self.warnings[lane] = 1
                continue
            for row, view in self._copies[lane]:
                row[...] = view


def make_stepper(
    model: mujoco.MjModel, width: int, skip: int, fields: list[str]
) -> BatchStepper | LoopStepper:
    return (LoopStepper if "cfrc_ext" in fields else BatchStepper)(model, width, skip, fields)
